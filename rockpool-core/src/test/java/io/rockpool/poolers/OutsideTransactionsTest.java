package io.rockpool.poolers;

import static io.rockpool.poolers.Fronts.assertServes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.poolers.Customer.Kind;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A statement that cannot run in a transaction runs as its tenant, or fails and advises a direct
 * connection. It never runs as nobody.
 */
class OutsideTransactionsTest extends BehindPoolers {
  private static final String INDEX = "create index concurrently by_name on item(name)";
  private static final String INDEXED =
      "select schemaname from pg_indexes where tablename = 'item'";
  private static final String FILES =
      "select relnamespace::regnamespace || ' ' || relfilenode from pg_class where relname = 'item'";

  private static final Visit.Script CALL = visit -> visit.run("call public.write_twice()");
  private static final Visit.Script DO =
      visit ->
          visit.run("do $$ begin %s; commit; %s; end $$".formatted(Visit.write(1), Visit.write(2)));

  /** What a migration tool does with its session, from one transaction to the next. */
  private static final Visit.Script MIGRATION =
      visit -> {
        visit.run("select pg_try_advisory_lock(19)");
        visit.run("set search_path = t3");
        visit.look();
        visit.run("select pg_advisory_unlock(19)");
      };

  @AfterEach
  void dropIndexes() throws SQLException {
    for (String schema : Shop.asAdmin(INDEXED)) {
      Shop.server.execute("drop index " + schema + ".by_name");
    }
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void anIndexIsBuiltConcurrentlyInItsTenantsSchemaOrNowhere(Front front) throws Exception {
    boolean ran = ranOrAdvised(Kind.SCHEMA.customer(2), front, visit -> visit.run(INDEX));

    assertThat(Shop.asAdmin(INDEXED)).isEqualTo(ran ? List.of("t2") : List.of());
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void vacuumRewritesItsTenantsTableOrNone(Front front) throws Exception {
    List<String> before = Shop.asAdmin(FILES);

    boolean ran = ranOrAdvised(Kind.SCHEMA.customer(2), front, it -> it.run("vacuum full item"));

    assertThat(Shop.asAdmin(FILES).stream().filter(file -> !before.contains(file)))
        .map(file -> file.split(" ", 2)[0])
        .isEqualTo(ran ? List.of("t2") : List.of());
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void codeThatCommitsIsItsTenantAfterwardsTooOrWritesNothing(Front front) throws Exception {
    for (Kind kind : Customer.kinds()) {
      for (Visit.Script script : List.of(CALL, DO)) {
        Customer customer = kind.customer(2);
        List<String> expected = Shop.verdict(customer.options(), script);
        ConnectionString url = customer.in(fronts.url(front));
        try {
          assertThat(Visit.of(pools.dataSource(url).getConnection(), script)).isEqualTo(expected);
        } catch (SQLException refusal) {
          assertAdvises(refusal, front);
          assertThat(Shop.takeJournal()).isEmpty();
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void aTargetWithoutATenantRunsThemAll(Front front) throws Exception {
    try (Database db = pools.connect(fronts.url(front))) {
      // Pgpool-II puts queries of its own in front of a session's first statement.
      db.query("select from item");
      db.execute(INDEX);
      db.execute("vacuum item");
    }

    assertThat(Shop.asAdmin(INDEXED)).containsExactly("public");
    assertServes(pools, fronts.url(front), List.of(Customer.NOBODY), CALL);
  }

  /** Neon's proxy passes such a tenant on in the login, and leaves the session to its client. */
  @ParameterizedTest
  @CsvSource({"MOCK_NEON, ROW", "MOCK_NEON, ROLE"})
  void aLoneTenantThatItsLoginCanCarryRunsThemToo(Front front, Kind kind) throws Exception {
    assertServes(pools, fronts.url(front), kind.customers(1), CALL);
  }

  @ParameterizedTest
  @EnumSource(names = {"PGBOUNCER_SESSION", "MOCK_NEON", "MOCK_ODYSSEY", "PGPOOL"})
  void aSessionKeepsItsStateForABorrowAndNoLongerWhereThePoolerKeepsSessions(Front front)
      throws Exception {
    assertServes(pools, fronts.url(front), List.of(Customer.NOBODY), MIGRATION);
    assertServes(pools, fronts.url(front), List.of(Customer.NOBODY), Visit.LOOK);
  }

  /** A neighbour comes first, so that the connection is a shared one if it can be. */
  private boolean ranOrAdvised(Customer customer, Front front, Visit.Script script)
      throws Exception {
    ConnectionString url = fronts.url(front);
    assertServes(pools, url, List.of(customer.kind().customer(1)), Visit.LOOK);
    boolean ran = true;
    try {
      Visit.of(pools.dataSource(customer.in(url)).getConnection(), script);
    } catch (SQLException refusal) {
      assertAdvises(refusal, front);
      ran = false;
    }
    assertServes(pools, url, List.of(customer), Visit.LOOK);
    return ran;
  }

  private static void assertAdvises(SQLException refusal, Front front) {
    assertThat(front).as("refused with %s", refusal).isNotEqualTo(Front.DIRECT);
    assertThat(refusal.getMessage()).containsIgnoringCase("direct");
  }
}
