package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Schemas that take turns on one backend: what is proven for them together, and what they keep. */
class ManySchemasTest extends Borrowers {
  private static final int SCHEMAS = 12;
  private static final String LOOKUP = "select v from t";
  private static final String LOOKUP_PARSED_AT = PARSED_AT + " from t";
  private static final String LEAKED = "select coalesce(current_setting('app.x', true), '') from t";

  private ConnectionString base;

  @BeforeEach
  void manyTenantsOnOneBackend() throws SQLException {
    outside(forEachSchema("create schema @; create table @.t as select '@' v, 1 n;"));
    base = ConnectionString.parse(tenant.url());
    pools = registries.build(it -> it.maxConnections(1));
  }

  @AfterEach
  void dropSchemas() {
    asSuperuser(forEachSchema("drop schema @ cascade;"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"currentSchema=@", "currentSchema=@&options=-c%20app.tenant%3D@"})
  void eachSchemaFindsItsOwnStatementStillPrepared(String settings) throws SQLException {
    List<DataSource> tenants = new ArrayList<>();
    for (int i = 0; i < SCHEMAS; i++) {
      tenants.add(pools.dataSource(tenant.jdbcUrl() + "&" + settings.replace("@", "s" + i)));
    }
    rounds(10, tenants, LOOKUP_PARSED_AT);
    List<String> parsedAt = rounds(1, tenants, LOOKUP_PARSED_AT);
    long resets = resets();

    for (int second = 0; second < 30; second++) {
      assertThat(rounds(3, tenants, LOOKUP_PARSED_AT)).isEqualTo(parsedAt);
      registries.skip(Duration.ofSeconds(1));
    }

    assertThat(parsedAt).doesNotHaveDuplicates();
    assertThat(resets()).as("the proofs are renewed before they end").isEqualTo(resets);
  }

  @Test
  void schemasThatAreTooQuietForALookupOfTheirOwnShareOne() throws SQLException {
    rounds(3, schemas(), LOOKUP);
    long resets = resets();

    assertThat(rounds(3, schemas(), LOOKUP)).startsWith("s0", "s1").doesNotHaveDuplicates();
    assertThat(resets()).isEqualTo(resets);
  }

  @Test
  void aRareSchemaKeepsItsProofThroughAQuietSpell() throws SQLException {
    List<DataSource> busy = schemas().subList(0, 2);
    List<DataSource> rare = schemas().subList(2, SCHEMAS);
    rounds(10, schemas(), LOOKUP);
    rounds(10, busy, LOOKUP);
    long resets = resets();

    for (int spell = 0; spell < 3; spell++) {
      rounds(180, busy, LOOKUP);
      rounds(3, rare, LOOKUP);
    }
    assertThat(resets()).isEqualTo(resets);

    rounds(900, busy, LOOKUP);
    rounds(1, rare.subList(0, 1), LOOKUP);
    assertThat(resets()).as("a schema that has left is no longer looked up").isEqualTo(resets + 1);
  }

  /**
   * The odd schema is too quiet for a lookup, so it is judged when the others' proofs are renewed.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          s7           | select v from t   | drop table s7.t; create view s7.t as select public.leak()::text v
          S7           | select v from t   | drop table s7.t; create view s7.t as select public.leak()::text v
          a, s7        | select v from t   | drop table s7.t; create view s7.t as select public.leak()::text v
          "A b" ,s7    | select v from t   | create schema "A b" create view t as select public.leak()::text v
          s7           | select v from t   | alter table s7.t enable row level security, force row level security; create policy p on s7.t using (public.leak() > 0)
          s7           | select t.v from t | alter table s7.t drop v; create function s7.v(s7.t) returns int return public.leak()
          s7           | select n + 1.5 from t | create function s7.f(int, numeric) returns int return public.leak(); create operator s7.+ (function = s7.f, leftarg = int, rightarg = numeric)
          "$user", s7  | select v from t   | create schema authorization current_user create view t as select public.leak()::text v
          """)
  void whatOneSchemaHidesCostsThatSchemaAlone(String path, String sql, String hiding)
      throws SQLException {
    outside(hiding);
    DataSource odd = pools.dataSource(base.withSetting("search_path", path));
    List<DataSource> others = schemas().subList(0, 7);
    try {
      for (int second = 0; second < 16; second++) {
        request(odd, sql);
        assertThat(request(others.get(0), LEAKED)).isEmpty();
        rounds(10, others, sql);
      }
      long resets = resets();
      rounds(3, others, sql);
      assertThat(resets()).isEqualTo(resets);
    } finally {
      asSuperuser("drop schema if exists \"A b\", %s cascade".formatted(tenant.user()));
    }
  }

  @Test
  void aMigrationThroughTheRegistryOutdatesTheStatementsOfSchemasThatAreAway() throws SQLException {
    String all = "select * from t";
    rounds(10, schemas(), all);

    request(schemas().get(0), "alter table s1.t add wider int default 7");
    request(schemas().get(2), all);

    pool = schemas().get(1);
    borrow(connection -> assertThat(transaction(connection, all)).isEqualTo("s1|1|7"));
  }

  /** The server itself never notices that a prepared statement's table has been hidden. */
  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aTableThatHidesAnotherIsNoticedWithinTenSeconds(int count) throws SQLException {
    outside("create table public.rate as select 'usual' v");
    List<DataSource> tenants = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      tenants.add(pools.dataSource(base.withSetting("search_path", "s" + i + ", public")));
    }
    String rate = "select v from rate";
    rounds(WARM, tenants, rate);

    outside("create table s0.rate as select 'own' v");

    assertThat(rounds(101, tenants, rate)).startsWith("own").containsOnlyOnce("own");
  }

  @ParameterizedTest
  @ValueSource(strings = {"currentSchema=@", "currentSchema=s0&options=-c%20app.tenant%3D@"})
  void noTenantCanListAnothersStatements(String settings) throws SQLException {
    DataSource owner = pools.dataSource(tenant.jdbcUrl() + "&" + settings.replace("@", "s0"));
    DataSource other = pools.dataSource(tenant.jdbcUrl() + "&" + settings.replace("@", "s1"));
    String own = LOOKUP_PARSED_AT + " where v <> 'private'";
    String list = "select string_agg(statement, ';') from pg_prepared_statements";
    rounds(WARM, List.of(other, owner), list);

    rounds(WARM, List.of(owner), own);
    assertThat(request(owner, own)).as("it is prepared").isEqualTo(request(owner, own));

    assertThat(request(other, list)).doesNotContain("private");
  }

  @Test
  void theSchemasThatAreAwayKeepNoMoreThanTwiceTheStatementsOfTheDriversCache()
      throws SQLException {
    pools =
        registries.build(
            it -> it.maxConnections(1).trustedParameters("preparedStatementCacheQueries"));
    base = base.withParameter("preparedStatementCacheQueries", "2");
    List<DataSource> few = schemas().subList(0, 5);
    List<DataSource> tooMany = schemas().subList(0, 6);
    rounds(10, few, LOOKUP_PARSED_AT);
    List<String> parsedAt = rounds(1, few, LOOKUP_PARSED_AT);
    assertThat(rounds(1, few, LOOKUP_PARSED_AT)).isEqualTo(parsedAt);

    rounds(20, tooMany, LOOKUP_PARSED_AT);

    assertThat(rounds(1, tooMany, LOOKUP_PARSED_AT))
        .doesNotContainAnyElementsOf(rounds(1, tooMany, LOOKUP_PARSED_AT));
  }

  @Test
  void theSwitchesThatABackendKeepsPreparedAreBounded() throws SQLException {
    for (int i = 0; i < 900; i++) {
      String name = "absent" + i;
      assertThat(request(pools.dataSource(base.withSchema(name)), "show search_path"))
          .isEqualTo(name);
    }
    String count = "select count(*) from pg_prepared_statements";
    assertThat(Integer.parseInt(request(schemas().get(0), count))).isBetween(1, 512);
  }

  private List<DataSource> schemas() throws SQLException {
    List<DataSource> all = new ArrayList<>();
    for (int i = 0; i < SCHEMAS; i++) {
      all.add(pools.dataSource(base.withSchema("s" + i)));
    }
    return all;
  }

  /** Gives each tenant one request in each round, and returns the last round's answers. */
  private List<String> rounds(int rounds, List<DataSource> tenants, String sql)
      throws SQLException {
    List<String> answers = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      answers.clear();
      for (DataSource each : tenants) {
        answers.add(request(each, sql));
      }
      registries.skip(Duration.ofMillis(100));
    }
    return answers;
  }

  private static String forEachSchema(String sql) {
    return IntStream.range(0, SCHEMAS)
        .mapToObj(i -> sql.replace("@", "s" + i))
        .collect(Collectors.joining());
  }
}
