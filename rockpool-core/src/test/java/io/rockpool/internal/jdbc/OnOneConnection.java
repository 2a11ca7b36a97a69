package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A handle on a pool of one, so that each borrower gets the connection of the one before. */
@Timeout(60)
abstract class OnOneConnection {
  static final PostgresServer SERVER = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();

  Tenant tenant;
  PoolRegistry pools;
  Database db;

  @BeforeEach
  void connect() throws SQLException {
    tenant = SERVER.newTenant();
    pools = registries.build(builder -> builder.poolSize(1));
    db = pools.connect(tenant.url());
    db.execute("create table item (id int primary key)");
  }

  @AfterEach
  void closeHandle() {
    db.close();
  }

  /** How many rows another session sees. */
  long committedItems() {
    return SERVER.value(Long.class, "select count(*) from " + tenant.user() + ".item");
  }

  /** How many of the tenant's sessions meet the condition. */
  long sessionsWhere(String condition) {
    return SERVER.value(
        Long.class,
        "select count(*) from pg_stat_activity where usename = '%s' and %s"
            .formatted(tenant.user(), condition));
  }

  /** Waits, since a discarded connection's backend may take a moment to go. */
  void awaitSessions(long count, String condition) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .until(() -> sessionsWhere(condition) == count);
  }

  void awaitSleeping(long count) {
    awaitSessions(count, "wait_event = 'PgSleep'");
  }

  /** The only value of a query. */
  Object value(String sql, Object... parameters) throws SQLException {
    return db.queryOne(sql, parameters).orElseThrow().values().iterator().next();
  }

  static Object value(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      assertThat(rows.next()).isTrue();
      return rows.getObject(1);
    }
  }

  static void run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** A result on its first row. Its statement is left for the connection to close. */
  static ResultSet firstRow(Connection connection, String sql) throws SQLException {
    ResultSet rows = connection.createStatement().executeQuery(sql);
    assertThat(rows.next()).isTrue();
    return rows;
  }

  static <T> Future<T> inAnotherThread(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  static void assertFails(String sqlState, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).as("%s", e).isEqualTo(sqlState));
  }
}
