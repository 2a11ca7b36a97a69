package io.rockpool.poolers;

import static io.rockpool.Support.inThreads;
import static io.rockpool.poolers.Fronts.assertServes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionReport;
import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.SessionReset;
import io.rockpool.poolers.Customer.Kind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Schema, row and role tenants get their own data behind every pooler, with nothing configured. */
class TenantsBehindPoolersTest extends BehindPoolers {
  private static final Visit.Script READ_AND_WRITE =
      visit -> {
        visit.look();
        visit.run(Visit.write(1));
        visit.connection.setAutoCommit(false);
        visit.look();
        visit.run(Visit.write(2));
        visit.connection.commit();
      };

  /** It does what calls for the full reset, and yet leaves nothing of its own on a backend. */
  private static final Visit.Script UNTIDY =
      visit -> {
        visit.connection.setAutoCommit(false);
        visit.run("set local work_mem = '7MB'");
        visit.run("create temp table litter() on commit drop");
        visit.look();
        visit.connection.commit();
      };

  static Stream<Arguments> everyFrontAndKind() {
    return Front.all()
        .flatMap(front -> Customer.kinds().stream().map(kind -> Arguments.of(front, kind)));
  }

  @ParameterizedTest
  @MethodSource("everyFrontAndKind")
  void tenantsTakeTurnsAndEachReadsAndWritesItsOwn(Front front, Kind kind) throws Exception {
    for (int round = 0; round < 2; round++) {
      assertServes(pools, fronts.url(front), kind.customers(3), READ_AND_WRITE);
    }
    assertServes(pools, fronts.url(front), List.of(Customer.NOBODY), READ_AND_WRITE);
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aTenantHoldsAfterAReset(Front front) throws Exception {
    PoolRegistry resetting =
        registries.build(it -> it.sessionReset(SessionReset.ALWAYS).shareAcrossRoles(true));
    for (Customer customer : Customer.inTurn()) {
      assertServes(resetting, fronts.url(front), List.of(customer), UNTIDY);
      assertServes(resetting, fronts.url(front), List.of(customer), Visit.LOOK);
    }
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void concurrentTenantsNeverSeeEachOther(Front front) throws Exception {
    PoolRegistry bounded = registries.build(it -> it.maxConnections(6));
    ConnectionString url = fronts.url(front);
    List<Customer> customers = Customer.inTurn();
    Map<Customer, String> expected = new HashMap<>();
    for (Customer customer : customers) {
      expected.put(customer, Shop.verdict(customer.options(), Visit.LOOK).get(0));
    }

    inThreads(
        Front.BACKENDS,
        thread -> {
          for (int i = 0; i < 20; i++) {
            Customer customer = customers.get((i / 2 + thread) % customers.size());
            try (Database db = bounded.connect(customer.in(url))) {
              var rows =
                  i % 2 == 0 ? db.query(Visit.READ) : db.inTransaction(tx -> tx.query(Visit.READ));
              assertThat(rows).containsExactly(Map.of("concat_ws", expected.get(customer)));
            }
          }
        });
  }

  /**
   * In this mode each statement of a pipeline commits by itself, and local settings end with it.
   */
  @Test
  void tenantsReadTheirOwnBehindPgpoolInRawMode() throws Exception {
    assertServes(pools, fronts.url(Front.PGPOOL_RAW), Customer.inTurn(), Visit.LOOK);
    assertServes(
        pools, fronts.url(Front.PGPOOL_RAW), Customer.inTurn(), Shape.READ_ONLY_TRANSACTIONS);
  }

  @ParameterizedTest
  @MethodSource(TRANSACTION_POOLERS)
  void nothingIsOnABackendBetweenTheTransactionsOfABorrow(Front front) throws Exception {
    for (Customer customer : Customer.inTurn()) {
      try (Connection connection =
          pools.dataSource(customer.in(fronts.url(front))).getConnection()) {
        connection.createStatement().execute(Visit.READ);
        fronts.assertNoLeftovers();
      }
    }
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void prismasStringWorksAsItIs(Front front) throws Exception {
    for (String schema : List.of("public", "t1", "t2", "public")) {
      String url =
          "%s?schema=%s&pgbouncer=true&%s"
              .formatted(fronts.login(front).url(), schema, Fronts.PATIENCE);

      assertThat(Visit.of(pools.dataSource(url).getConnection(), READ_AND_WRITE))
          .isEqualTo(Shop.verdict("-c search_path=" + schema, READ_AND_WRITE));
    }
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void theConnectionTestPassesATenantThatWorks(Front front) throws Exception {
    for (Kind kind : Customer.kinds()) {
      assertThat(pools.test(kind.customer(1).in(fronts.url(front))))
          .as("%s", kind)
          .isInstanceOf(ConnectionReport.Success.class);
    }
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aRoleThatDoesNotExistFailsTheConnectionTestAndEveryRequest(Front front) throws Exception {
    ConnectionString url = fronts.url(front).withRole("stranger");

    assertThat(pools.test(url)).isInstanceOf(ConnectionReport.Failure.class);
    assertThatThrownBy(() -> Visit.of(pools.dataSource(url).getConnection(), READ_AND_WRITE))
        .isInstanceOf(SQLException.class);
    assertThat(Shop.takeJournal()).isEmpty();
    assertServes(pools, fronts.url(front), Kind.ROLE.customers(1), Visit.LOOK);
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void aTenantsNameStaysText(Front front) throws Exception {
    for (String name : List.of("a'; reset all; --", "back\\slash, \"é\" $$")) {
      ConnectionString url = fronts.url(front).withSetting("app.tenant", name);
      try (Database db = pools.connect(url.withSchema(name))) {
        assertThat(
                db.query(
                    "select current_setting('app.tenant') as tenant,"
                        + " parse_ident(current_setting('search_path')) = array[?::text] as path",
                    name))
            .containsExactly(Map.of("tenant", name, "path", true));
      }
    }
  }
}
