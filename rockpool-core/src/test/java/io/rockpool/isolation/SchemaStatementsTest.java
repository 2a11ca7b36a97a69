package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The statements that a shared backend keeps prepared for the tenants that are away. */
class SchemaStatementsTest extends Neighbours {
  private static final String LOOKUP = "select current_schema, 'private'";

  @BeforeEach
  void logStatements() throws SQLException {
    ServerLog.turnOn();
  }

  @ParameterizedTest
  @ValueSource(strings = {"search_path=@", "app.tenant=@"})
  void noTenantCanListAnothersStatements(String setting) throws SQLException {
    List<String> tenants = targets(setting);
    assertKept(tenants);

    assertThat(pooled(tenants.get(0), sql("select statement from pg_prepared_statements")))
        .doesNotContain("private");
  }

  @Test
  void theSchemasThatAreAwayKeepNoMoreThanEightTimesTheStatementsOfTheDriversCache()
      throws SQLException {
    pools =
        registries.build(
            it -> it.maxConnections(1).trustedParameters("preparedStatementCacheQueries"));
    List<String> tooMany = schemas(10, "&preparedStatementCacheQueries=1");
    assertKept(tooMany.subList(0, 9));

    warm(tooMany, sql(LOOKUP));
    ServerLog log = ServerLog.fromNow();
    rounds(1, tooMany, sql(LOOKUP), Duration.ZERO);

    assertThat(log.lines())
        .filteredOn(line -> line.contains(" parse ") && line.endsWith(LOOKUP))
        .hasSize(10);
  }

  @Test
  void theResetThatABackendKeepsPreparedIsTheSameForEverySchema() throws SQLException {
    warm(schemas(3, ""), sql("show search_path"));
    ServerLog log = ServerLog.fromNow();

    rounds(1, schemas(50, ""), sql("show search_path"), Duration.ZERO);

    assertThat(log.lines())
        .filteredOn(line -> line.contains("set_config"))
        .hasSizeGreaterThanOrEqualTo(50)
        .noneMatch(line -> line.contains(" parse "));
  }

  private void assertKept(List<String> tenants) throws SQLException {
    warm(tenants, sql(LOOKUP));
    ServerLog log = ServerLog.fromNow();
    rounds(2, tenants, sql(LOOKUP), Duration.ZERO);
    log.assertKept(LOOKUP);
  }

  private static List<String> schemas(int count, String parameters) {
    return IntStream.range(0, count)
        .mapToObj(i -> target("search_path=s" + i) + parameters)
        .toList();
  }
}
