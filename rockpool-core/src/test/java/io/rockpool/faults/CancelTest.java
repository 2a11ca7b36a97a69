package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failure;
import static io.rockpool.faults.Faults.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cancel that hit a BEGIN would make the statement behind it commit by itself. */
@Timeout(60)
class CancelTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay relay = Relay.to(server);

  private final Tenant tenant = server.newTenant();
  private final String item = tenant.user() + ".item";
  private final PoolRegistry pools = registries.build();
  private Database db;

  @BeforeEach
  void createTable() throws SQLException {
    try (Connection owner = tenant.open()) {
      owner.createStatement().execute("create table item (id int)");
    }
    // Only a connection's first borrower sends the driver's own BEGIN, which is a message apart.
    db = pools.connect(tenant.via(relay).url());
  }

  @Test
  void noCancelIsSentWhileABeginIsOnItsWay() throws Exception {
    relay.freeze();
    Future<Integer> work =
        inThread(() -> db.inTransaction(tx -> tx.execute("insert into item values (1)")));
    awaitThreadIn("test-caller", "processResults");

    db.close();
    relay.thaw();

    failureOf(work);
    assertThat(relay.accepted()).as("connections, a cancel being one").isEqualTo(1);
    assertNothingIsCommitted();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBorrowersCancelOrTimeoutWaitsForTheBeginAndThenWorks(boolean timeout) throws Exception {
    try (Connection connection = db.getConnection()) {
      connection.setAutoCommit(false);
      Statement statement = connection.createStatement();
      statement.setQueryTimeout(timeout ? 1 : 0);
      relay.freeze();
      Future<Boolean> work = inThread(() -> statement.execute("select pg_sleep(60)"));
      awaitThreadIn("test-caller", "processResults");
      if (!timeout) {
        Future<Boolean> unused = inThread(() -> cancel(statement));
      }
      awaitThreadIn(timeout ? "rockpool-" : "test-caller", "sendQueryCancel");
      assertThat(relay.accepted()).as("connections, a cancel being one").isEqualTo(1);

      relay.thaw();

      fails("57014", work);
    }
  }

  @Test
  void aLaterBorrowersStatementNeverOutlivesItsCancelledBegin() throws Exception {
    Random delays = new Random(1);
    for (int round = 0; round < 60; round++) {
      db.execute("table item");
      db.execute("table item");
      try (Connection connection = db.getConnection()) {
        connection.setAutoCommit(false);
        Statement statement = connection.createStatement();
        Future<?> work =
            inThread(() -> catchThrowable(() -> statement.execute("insert into item values (1)")));
        LockSupport.parkNanos(delays.nextInt(300_000));
        statement.cancel();
        work.get();
      }
    }
    db.close();
    pools.close();

    assertNothingIsCommitted();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void aFirstStatementThatIsStillBeingSentCanBeCancelled(int earlierBorrowers) throws Exception {
    for (int i = 0; i < earlierBorrowers; i++) {
      db.execute("table item");
    }
    try (Connection admin = server.admin();
        Connection connection = db.getConnection()) {
      admin.setAutoCommit(false);
      admin.createStatement().execute("lock " + item);
      connection.setAutoCommit(false);
      PreparedStatement statement =
          connection.prepareStatement("insert into item values (1); select length(?)");
      // More than the sockets hold, so the driver never gets to read the answer to its BEGIN.
      statement.setBytes(1, new byte[32 << 20]);
      Future<Boolean> work = inThread(statement::execute);
      awaitBlockedOn(item);

      statement.cancel();

      fails("57014", work);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCancelThatHitsTheResetSkipsTheStatementAndEndsTheConnection(boolean autoCommit)
      throws Exception {
    try (Connection owner = tenant.open()) {
      owner
          .createStatement()
          .execute(
              """
              create function litter() returns text language plpgsql as $$ begin
                create temp table scratch ();
                return pg_my_temp_schema()::regnamespace || '.scratch';
              end $$""");
    }
    db.execute("table item");
    String scratch = (String) db.queryOne("select litter()").orElseThrow().get("litter");
    try (Connection admin = server.admin();
        Connection connection = db.getConnection()) {
      // The reset has to drop that table, so this lock holds it up.
      admin.setAutoCommit(false);
      admin.createStatement().execute("lock " + scratch);
      connection.setAutoCommit(autoCommit);
      Statement statement = connection.createStatement();
      Future<Boolean> work = inThread(() -> statement.execute("insert into item values (1)"));
      awaitBlockedOn(scratch);

      statement.cancel();

      fails("57014", work);
      assertThat(connection.isClosed()).isTrue();
    }
    assertNothingIsCommitted();
    assertThat(db.query("table item")).as("the next borrower's answer").isEmpty();
  }

  @Test
  void aBorrowerThatIsBeingCutOffCanSendNothingAheadOfTheCancel() throws Exception {
    Statement statement = db.getConnection().createStatement();
    relay.stall();
    Future<Boolean> closing =
        inThread(
            () -> {
              pools.close();
              return true;
            });
    eventually(() -> assertThat(relay.accepted()).as("the cancel has dialled").isGreaterThan(1));

    failure(() -> statement.execute("insert into item values (1)"));

    closing.get();
    assertNothingIsCommitted();
  }

  private void assertNothingIsCommitted() {
    eventually(() -> assertThat(server.sessions(tenant)).isZero());
    assertThat(server.value(Long.class, "select count(*) from " + item)).isZero();
  }

  private static boolean cancel(Statement statement) throws SQLException {
    statement.cancel();
    return true;
  }

  /** Returns once the table has two locks: the one that is held, and the one that waits for it. */
  private static void awaitBlockedOn(String table) {
    String locks = "select count(*) from pg_locks where relation = '%s'::regclass".formatted(table);
    eventually(() -> assertThat(server.value(Long.class, locks)).isEqualTo(2));
  }

  private static void awaitThreadIn(String name, String method) {
    eventually(
        () ->
            assertThat(
                    Thread.getAllStackTraces().entrySet().stream()
                        .filter(thread -> thread.getKey().getName().startsWith(name))
                        .flatMap(thread -> Arrays.stream(thread.getValue())))
                .anyMatch(frame -> frame.getMethodName().equals(method)));
  }
}
