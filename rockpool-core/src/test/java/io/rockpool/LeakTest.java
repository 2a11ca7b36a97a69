package io.rockpool;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.PGConnection;

class LeakTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");

  private final Tenant tenant = server.newTenant();

  @Test
  void aForgottenHandleStopsPinningOnceCollected() throws Exception {
    Tenant other = server.newTenant();
    PoolRegistry pools = registries.build(it -> it.maxPools(1));
    Database[] handle = {pools.connect(tenant.url())};
    collect();
    assertThatThrownBy(() -> pools.connect(other.url())).isInstanceOf(SQLException.class);

    handle[0] = null;
    collect();

    request(pools, other.url());
    assertThat(server.sessions(tenant)).isZero();
    assertThat(pools.stats().totals().leakedHandles()).isEqualTo(1);
    assertThat(log.containing("1 handle(s) on " + tenant.user())).hasSize(1);
  }

  @Test
  void forgottenHandlesAccumulateNothingEvenOnAPoolInUse() throws Exception {
    PoolRegistry pools = registries.build();
    String url = tenant.url();
    request(pools, url);
    collect();
    long before = heapUsed();

    for (int i = 0; i < 1_000_000; i++) {
      pools.connect(url);
    }
    registries.sweep();
    try (Database inUse = pools.connect(url)) {
      collect();

      assertThat(heapUsed() - before).as("bytes kept").isLessThan(1_000_000);
      assertThat(pools.stats().handles()).isEqualTo(1);
      assertThat(pools.stats().totals().leakedHandles()).isEqualTo(1_000_000);
      assertThat(server.pids(tenant)).containsExactly(pid(inUse));
    }
  }

  @Test
  void anUnreachableConnectionIsClosedNotReusedAndItsSlotFreed() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    try (Database db = pools.connect(tenant.url())) {
      int leaked = leakInTransaction(db);

      collect();

      assertThat(server.sessions(tenant)).isZero();
      assertThat(pid(db)).isNotEqualTo(leaked);
      assertThat(db.queryOne("select to_regclass('unfinished') as found").orElseThrow())
          .containsEntry("found", null);
    }
    assertThat(pools.stats().totals().leakedConnections()).isEqualTo(1);
    assertThat(log.containing("It is closed now")).hasSize(1);
    assertThat(server.sessions(tenant)).isEqualTo(1);
  }

  private static int leakInTransaction(Database db) throws SQLException {
    Connection connection = db.getConnection();
    connection.setAutoCommit(false);
    connection.createStatement().execute("create table unfinished (n int)");
    return pid(connection);
  }

  @Test
  void aStatementOrResultSetKeepsItsConnectionAndHandleAlive() throws Exception {
    PoolRegistry pools = registries.build();
    Statement statement = pools.connect(tenant.url()).getConnection().createStatement();
    ResultSet rows = openCursor(pools);

    collect();

    assertThat(statement.execute("select 1")).isTrue();
    int count = 0;
    while (rows.next()) {
      count++;
    }
    assertThat(count).isEqualTo(10);
    assertThat(pools.stats().totals().leakedConnections()).isZero();
  }

  private ResultSet openCursor(PoolRegistry pools) throws SQLException {
    Connection connection = pools.dataSource(tenant.url()).getConnection();
    connection.setAutoCommit(false);
    Statement statement = connection.createStatement();
    statement.setFetchSize(1);
    return statement.executeQuery("select generate_series(1, 10)");
  }

  @Test
  void aRunningCallKeepsItsConnectionAlive() throws Exception {
    PoolRegistry pools = registries.build();
    try (Connection admin = server.admin()) {
      admin.createStatement().execute("select pg_advisory_lock(4711)");
      Future<Boolean> running =
          inThread(
              () ->
                  pools
                      .dataSource(tenant.url())
                      .getConnection()
                      .createStatement()
                      .execute("select pg_advisory_xact_lock(4711)"));
      String blocked = "select count(*) from pg_locks where objid = 4711 and not granted";
      eventually(() -> assertThat(server.value(Long.class, blocked)).isEqualTo(1));

      collect();
      admin.createStatement().execute("select pg_advisory_unlock(4711)");

      assertThat(running.get()).isTrue();
    }
  }

  @Test
  void anUnwrappedConnectionIsOnlyWarnedAbout() throws Exception {
    PoolRegistry pools = registries.build();
    PGConnection raw = pools.dataSource(tenant.url()).getConnection().unwrap(PGConnection.class);

    collect();
    collect();

    assertThat(server.pids(tenant)).containsExactly(pid((Connection) raw));
    assertThat(log.containing("It was unwrapped")).hasSize(1);
    assertThat(request(pools, tenant.url())).isNotEqualTo(raw.getBackendPID());
  }

  @Test
  void aConnectionThatAHandleTookBackIsWatchedAgain() throws Exception {
    PoolRegistry pools = registries.build();
    Connection stale;
    try (Database db = pools.connect(tenant.url())) {
      stale = db.getConnection();
    }
    try (Database db = pools.connect(tenant.url())) {
      leakInTransaction(db);
      collect();
      assertThat(server.sessions(tenant)).isZero();
    }
    assertThat(stale.isClosed()).isTrue();
  }

  @Test
  void aLongHeldConnectionGetsOneWarningAndKeepsWorking() throws Exception {
    PoolRegistry pools = registries.build();
    try (Connection held = pools.dataSource(tenant.url()).getConnection()) {
      registries.advance(Duration.ofMinutes(4));
      assertThat(log.containing("leakWarningAfter")).isEmpty();

      registries.advance(Duration.ofMinutes(2));
      registries.advance(Duration.ofMinutes(2));

      assertThat(log.containing("leakWarningAfter"))
          .singleElement()
          .asString()
          .contains(Thread.currentThread().getName(), tenant.user());
      assertThat(server.pids(tenant)).containsExactly(pid(held));
    }
  }

  @Test
  void theLeakAfterTheFirstShowsWhereItWasBorrowed() throws Exception {
    PoolRegistry pools = registries.build();
    try (Database db = pools.connect(tenant.url())) {
      for (int leak = 0; leak < 2; leak++) {
        leakInTransaction(db);
        collect();
      }
      registries.advance(Duration.ofMinutes(61));
      leakInTransaction(db);
      collect();
    }

    assertThat(log.containing("It is closed now"))
        .map(line -> line.contains("LeakTest.leakInTransaction"))
        .as("a stack, but only within an hour of another leak")
        .containsExactly(false, true, false);
  }

  @Test
  void traceLeaksShowsTheStackOfTheFirstToo() throws Exception {
    PoolRegistry pools = registries.build(it -> it.traceLeaks(true));
    try (Connection held = pools.dataSource(tenant.url()).getConnection()) {
      registries.advance(Duration.ofMinutes(6));
    }

    assertThat(log.containing("leakWarningAfter"))
        .singleElement()
        .asString()
        .contains("LeakTest.traceLeaksShowsTheStackOfTheFirstToo");
  }

  private void collect() {
    System.gc();
    registries.sweep();
  }

  private static long heapUsed() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
