package io.rockpool.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * What a tunnel must do with any SSH server. All SSH traffic passes a relay, which counts sessions.
 */
@Timeout(60)
abstract class TunnelContract {
  static final PostgresServer server = PostgresServer.shared();

  final Tenant tenant = server.newTenant();
  PoolRegistry pools =
      PoolRegistry.builder()
          .acquireTimeout(Duration.ofSeconds(20))
          .closeTimeout(Duration.ZERO)
          .build();
  Relay relay;

  /** Starts a server if need be, and returns its port. */
  abstract int start() throws Exception;

  /** Settings that work, through the relay. */
  abstract SshTunnel.Builder tunnel() throws Exception;

  @BeforeEach
  void startRelay() throws Exception {
    relay = Relay.to(start());
  }

  @AfterEach
  void closingTheRegistryLeavesNoSessionAndNoThread() {
    pools.close();
    try {
      eventually(() -> assertThat(relay.open()).isZero());
      eventually(
          () ->
              assertThat(Thread.getAllStackTraces().keySet())
                  .noneMatch(thread -> thread.getName().contains("SshClient")));
    } finally {
      relay.close();
    }
  }

  @Test
  void connectionsShareOneSessionWhichEndsWithTheLast() throws Exception {
    Tenant other = server.newTenant();
    List<Future<Connection>> opening = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      DataSource source = pools.dataSource(via(i % 2 == 0 ? tenant : other, tunnel()));
      opening.add(inThread(source::getConnection));
    }
    List<Connection> connections = new ArrayList<>();
    for (Future<Connection> each : opening) {
      connections.add(each.get());
    }
    assertThat(server.sessions(tenant, other)).isEqualTo(6);
    assertThat(relay.accepted()).isEqualTo(1);
    for (Connection each : connections) {
      each.close();
    }
    assertThat(server.pids(tenant)).contains(request(via(tenant, tunnel())));

    pools.drain(via(tenant, tunnel()), Duration.ofSeconds(20)).close();

    assertThat(server.sessions(tenant, other)).isZero();
    eventually(() -> assertThat(relay.open()).isZero());
  }

  @Test
  void aSessionThatIsCutIsRebuilt() throws Exception {
    int first = request(via(tenant, tunnel()));

    relay.cut();
    eventually(() -> assertThat(server.sessions(tenant)).isZero());
    Thread.sleep(600);

    assertThat(request(via(tenant, tunnel()))).isNotEqualTo(first);
    assertThat(relay.accepted()).isEqualTo(2);
  }

  @Test
  void valuesLargerThanTheWindowPassInBothDirections() throws Exception {
    String large = "0123456789".repeat(300_000);
    try (Database db = pools.connect(via(tenant, tunnel()))) {
      assertThat(
              db.queryOne("select ?::text as echo", large).orElseThrow().get("echo").equals(large))
          .isTrue();
    }
  }

  @Test
  void aCancelUsesTheSameSessionAndAReadTimeoutEndsTheBackend() throws Exception {
    try (Connection connection = pools.dataSource(via(tenant, tunnel())).getConnection();
        Statement statement = connection.createStatement()) {
      Future<Boolean> query = inThread(() -> statement.execute("select pg_sleep(60)"));
      eventually(
          () ->
              assertThat(
                      server.value(
                          Long.class,
                          "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"))
                  .isOne());

      statement.cancel();

      assertThatThrownBy(query::get)
          .cause()
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("57014"));
      connection.setNetworkTimeout(Runnable::run, 100);
      fails("08006", () -> statement.execute("select pg_sleep(60)"));
    }
    eventually(() -> assertThat(server.sessions(tenant)).isZero());
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Test
  void theDatabasesOwnErrorArrives() {
    fails("28P01", () -> request(via(tenant.withPassword("wrong"), tunnel())));
  }

  SshTunnel.Builder builder(String user) {
    return SshTunnel.builder(Tenant.HOST, relay.port(), user);
  }

  static ConnectionString via(Tenant tenant, SshTunnel.Builder tunnel) throws SQLException {
    return ConnectionString.parse(tenant.url()).withTunnel(tunnel.build());
  }

  int request(ConnectionString url) throws SQLException {
    try (Database db = pools.connect(url)) {
      return (Integer) db.queryOne("select pg_backend_pid() as pid").orElseThrow().get("pid");
    }
  }

  static SQLException fails(String state, ThrowingCallable call) {
    SQLException error = catchThrowableOfType(SQLException.class, call);
    assertThat((Throwable) error).isNotNull();
    assertThat(error.getSQLState()).as("%s", error).isEqualTo(state);
    return error;
  }

  void tunnelFails(SshTunnel.Builder tunnel, String reason) {
    assertThat(fails("08001", () -> request(via(tenant, tunnel))).getMessage()).contains(reason);
  }

  static <T> Future<T> inThread(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    new Thread(future).start();
    return future;
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(assertion);
  }
}
