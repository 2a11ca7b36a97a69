package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ResetReason;
import io.rockpool.SessionReset;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** The statistics count each full reset that the server sees, under its reason. */
class ResetReasonsTest extends Neighbours {
  private static final Request READ = sql("select 1");

  private static final Map<ResetReason, Request> CAUSES =
      new EnumMap<>(
          Map.of(
              ResetReason.SETTING, sql("set work_mem = '5MB'"),
              ResetReason.DDL, sql("create table made ()"),
              ResetReason.UNWRAP, c -> "" + c.unwrap(PGConnection.class).getBackendPID(),
              ResetReason.ERROR, ResetReasonsTest::missATable,
              ResetReason.OTHER_SQL, sql("do 'begin end'")));

  private final List<String> tenants = rowTenants();

  @BeforeEach
  void logStatements() throws SQLException {
    ServerLog.turnOn();
  }

  @ParameterizedTest
  @EnumSource
  void eachFullResetIsCountedUnderItsReason(SessionReset mode) throws SQLException {
    share(mode);
    for (Map.Entry<ResetReason, Request> cause : CAUSES.entrySet()) {
      assertThat(fullResetsAfter(cause.getValue()))
          .isEqualTo(
              mode == SessionReset.ALWAYS
                  ? Map.of(ResetReason.ALWAYS, 3L)
                  : Map.of(cause.getKey(), 1L));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"AUTO", "NEVER"})
  void aLightResetIsNotCounted(SessionReset mode) throws SQLException {
    outside("create table item (id int); create function one() returns int return 1");
    share(mode);

    assertThat(fullResetsAfter(sql("set app.x = 'a'", "insert into item values (one())")))
        .isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"AUTO", "NEVER"})
  void aFunctionThatPreparesStatementsIsTheDatabasesReason(SessionReset mode) throws SQLException {
    outside(
        "create function odd() returns void language plpgsql as 'begin prepare p as select 1; end'");
    share(mode);

    // Under NEVER, only the two changes of target are reset.
    assertThat(fullResetsAfter(sql("select odd()")))
        .isEqualTo(Map.of(ResetReason.DATABASE, mode == SessionReset.NEVER ? 2L : 3L));
  }

  private void share(SessionReset mode) throws SQLException {
    pools = registries.build(builder -> builder.maxConnections(1).sessionReset(mode));
    rounds(2, tenants, READ, Duration.ZERO);
  }

  /** Serves c with the request, then a and c again, and checks the count against the server's. */
  private Map<ResetReason, Long> fullResetsAfter(Request request) throws SQLException {
    Map<ResetReason, Long> before = pools.stats().totals().resetsByReason();
    long total = pools.stats().totals().resets();
    ServerLog log = ServerLog.fromNow();

    pooled(tenants.get(2), request);
    pooled(tenants.get(0), READ);
    pooled(tenants.get(2), READ);

    assertThat(log.lines())
        .filteredOn(line -> line.contains(" execute ") && line.endsWith("DEALLOCATE ALL"))
        .hasSize((int) (pools.stats().totals().resets() - total));
    Map<ResetReason, Long> counted = new EnumMap<>(ResetReason.class);
    counted.putAll(pools.stats().totals().resetsByReason());
    counted.replaceAll((reason, count) -> count - before.getOrDefault(reason, 0L));
    counted.values().removeIf(count -> count == 0);
    return counted;
  }

  private static String missATable(Connection connection) {
    assertThatThrownBy(() -> run(connection, "select from missing"))
        .hasFieldOrPropertyWithValue("SQLState", "42P01");
    return "";
  }
}
