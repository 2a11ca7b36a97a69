package io.rockpool.poolers;

import static io.rockpool.poolers.Fronts.assertServes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.PoolRegistry;
import io.rockpool.poolers.Customer.Kind;
import io.rockpool.testkit.Tenant;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** Every transaction has its tenant, however it begins and ends. */
class TransactionsBehindPoolersTest extends BehindPoolers {
  /** When Pgpool-II balances, half of a failed text is committed for the bare driver too. */
  static Stream<Arguments> frontsAndShapes() {
    return Front.typical()
        .flatMap(
            front ->
                Stream.of(Shape.values())
                    .filter(
                        it -> front != Front.PGPOOL_BALANCED || it != Shape.ERROR_IN_AUTO_COMMIT)
                    .map(shape -> Arguments.of(front, shape)));
  }

  @ParameterizedTest
  @MethodSource("frontsAndShapes")
  void eachTransactionRunsAsItsTenant(Front front, Shape shape) throws Exception {
    List<Customer> customers =
        List.of(
            Kind.SCHEMA.customer(1),
            Kind.SCHEMA.customer(2),
            Kind.ROW.customer(1),
            Kind.ROLE.customer(1));

    assertServes(pools, fronts.url(front), customers, shape);
  }

  /** A text of several statements is then one message, and nothing can follow its COMMIT. */
  @Test
  void theDriversSimpleQueriesAreRefusedByName() throws Exception {
    var url = fronts.url(Front.PGBOUNCER_TRANSACTION).withParameter("preferQueryMode", "simple");
    PoolRegistry trusting = registries.build(it -> it.trustedParameters("preferQueryMode"));

    assertThatThrownBy(() -> trusting.connect(url.withSchema("t1")))
        .hasMessageContainingAll("search_path", "preferQueryMode");
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void checkingAConnectionDoesNotEndIt(Front front) throws Exception {
    DataSource tenant = pools.dataSource(Kind.ROW.customer(1).in(fronts.url(front)));
    for (int i = 0; i < 3; i++) {
      try (Connection connection = tenant.getConnection()) {
        assertThat(connection.isValid(5)).isTrue();
      }
      registries.skip(Duration.ofSeconds(1));
    }

    assertThat(pools.stats().totals().discards()).isZero();
  }

  @Test
  void aCopyRunsAsItsTenantInATransactionAndIsRefusedOutsideOne() throws Exception {
    String copy = "copy (select current_setting('app.tenant')) to stdout";
    var url = Kind.ROW.customer(1).in(fronts.url(Front.PGBOUNCER_TRANSACTION));
    try (Connection connection = pools.dataSource(url).getConnection()) {
      CopyManager copies = connection.unwrap(PGConnection.class).getCopyAPI();
      StringWriter rows = new StringWriter();
      connection.setAutoCommit(false);
      copies.copyOut(copy, rows);
      connection.setAutoCommit(true);

      assertThat(rows).hasToString("t1\n");
      assertThatThrownBy(() -> copies.copyOut(copy, rows))
          .hasStackTraceContaining("Call setAutoCommit(false)");
    }
  }

  /** PgBouncer before 1.21 leaves a named statement on the backend, for any client to run. */
  @Test
  void anotherClientsNamedStatementsAreNeverRunForOurs(@TempDir Path directory) throws Exception {
    Front.Running running = Front.PGBOUNCER_TRANSACTION.starter.start(directory, Shop.login);
    try (AutoCloseable unused = running.pooler()) {
      prepareOnEveryBackend(running.login(), Front.BACKENDS);

      assertServes(pools, Fronts.url(running.login()), Customer.inTurn(), Shape.AUTO_COMMIT);
    }
  }

  /** Each level of the recursion holds one backend, and gives it the driver's first names. */
  private static void prepareOnEveryBackend(Tenant front, int backends) throws Exception {
    if (backends == 0) {
      return;
    }
    try (Connection other = DriverManager.getConnection(front.jdbcUrl() + "&prepareThreshold=1")) {
      other.setAutoCommit(false);
      for (int i = 0; i < 5; i++) {
        try (PreparedStatement statement = other.prepareStatement("select 'foreign " + i + "'")) {
          statement.execute();
        }
      }
      prepareOnEveryBackend(front, backends - 1);
      other.commit();
    }
  }
}
