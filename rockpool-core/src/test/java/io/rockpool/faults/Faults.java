package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** What the tests of faults share. */
final class Faults {
  private Faults() {}

  static Throwable failure(ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    assertThat(thrown).isInstanceOf(SQLException.class);
    return thrown;
  }

  /** The error that ends another thread's call. */
  static Throwable failureOf(Future<?> call) {
    Throwable thrown = catchThrowable(() -> call.get(20, SECONDS));
    assertThat(thrown)
        .isInstanceOf(ExecutionException.class)
        .hasCauseInstanceOf(SQLException.class);
    return thrown.getCause();
  }

  static Throwable fails(String state, ThrowingCallable call) {
    return withState(state, failure(call));
  }

  static Throwable fails(String state, Future<?> call) {
    return withState(state, failureOf(call));
  }

  private static Throwable withState(String state, Throwable error) {
    assertThat(((SQLException) error).getSQLState()).as("%s", error).isEqualTo(state);
    return error;
  }

  /** Returns once one of the tenant's backends is in {@code pg_sleep}. */
  static void awaitQuery(PostgresServer server, Tenant tenant) {
    String sleeping =
        "select count(*) from pg_stat_activity where wait_event = 'PgSleep' and usename = '%s'"
            .formatted(tenant.user());
    eventually(() -> assertThat(server.value(Long.class, sleeping)).isPositive());
  }

  /** Until the result is closed, logins to the tenant's database hang after authentication. */
  static Connection holdLogins(PostgresServer server, Tenant tenant) throws SQLException {
    Connection admin = server.admin();
    admin.setAutoCommit(false);
    try (Statement statement = admin.createStatement()) {
      statement.execute("alter database %1$s rename to %1$s_held".formatted(tenant.database()));
    }
    return admin;
  }

  static void awaitStuckLogins(PostgresServer server, long atLeast) {
    String stuck = "select count(*) from pg_locks where locktype = 'object' and not granted";
    eventually(() -> assertThat(server.value(Long.class, stuck)).isGreaterThanOrEqualTo(atLeast));
  }

  /** The tenant's URL with these hosts in place of its own. */
  static String hosts(Tenant tenant, String... addresses) {
    return tenant.url().replace(tenant.address(), String.join(",", addresses));
  }

  /** Our connections to one server. */
  static int usage(PoolRegistry pools, String address) {
    return pools.stats().perServer().stream()
        .filter(server -> server.address().equals(address))
        .mapToInt(server -> server.usage().total())
        .sum();
  }

  /** Skips the test on a JDK that has none. */
  static ThreadFactory virtualThreads() throws ReflectiveOperationException {
    assumeTrue(Runtime.version().feature() >= 21, "needs virtual threads");
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    return (ThreadFactory)
        Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
  }
}
