package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.awaitQuery;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failure;
import static io.rockpool.faults.Faults.failureOf;
import static io.rockpool.faults.Faults.hosts;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.LogCapture;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
class CloseTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");
  @AutoClose private final Relay relay = Relay.to(server);

  private final Tenant tenant = server.newTenant();
  private final Tenant far = tenant.via(relay);
  private final Footprint footprint = new Footprint();

  @AfterEach
  void noThreadOrSocketIsLeft() {
    assertThat(footprint.newThreads()).isEmpty();
    relay.cut();
    assertThat(footprint.newSockets()).isEmpty();
  }

  @Test
  void idleConnectionsAreGoneAndLaterCallsAreRefused() throws Exception {
    PoolRegistry pools = registries.build();
    DataSource source = pools.dataSource(tenant.url());
    Database db = pools.connect(hosts(tenant, "localhost:" + server.port()));
    assertThat(footprint.newThreads()).contains("rockpool-housekeeper");

    pools.close();
    pools.close();

    assertThat(server.sessions(tenant)).isZero();
    fails("08003", () -> pools.connect(tenant.url()));
    fails("08003", () -> pools.drain(tenant.url(), Duration.ZERO));
    fails("08003", () -> db.query("select 1"));
    fails("08003", source::getConnection);
    db.close();
  }

  @Test
  void waitersAreWokenWhileABorrowerGetsTimeToCommit() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1).closeTimeout(ofSeconds(100)));
    Database db = pools.connect(tenant.url());
    db.begin();
    Future<Integer> waiter = inThread(() -> request(pools, tenant.url()));
    eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));

    Future<?> closing = inThread(Executors.callable(pools::close));

    fails("08003", waiter);
    db.execute("create table item as select 7 as id");
    db.commit();
    closing.get();
    assertThat(server.sessions(tenant)).isZero();
    assertThat(server.value(Integer.class, "table " + tenant.user() + ".item")).isEqualTo(7);
    assertThat(log.containing("closeTimeout")).isEmpty();
  }

  @Test
  void afterCloseTimeoutARunningQueryIsCancelledAndATransactionRolledBack() throws Exception {
    PoolRegistry pools = registries.build(it -> it.closeTimeout(ofMillis(50)));
    Database db = pools.connect(tenant.url());
    db.begin();
    db.execute("create table item (id int)");
    Future<?> query = sleep(pools, tenant);

    pools.close();

    assertThat(server.sessions(tenant)).isZero();
    failureOf(query);
    failure(db::commit);
    assertThat(server.value(Object.class, "select to_regclass('" + tenant.user() + ".item')"))
        .isNull();
    assertThat(log.containing("2 connection(s) still borrowed")).hasSize(1);
  }

  @Test
  void aFrozenServerNeitherHangsItNorKeepsAnothersQueryRunning() throws Exception {
    PoolRegistry pools = registries.build();
    Tenant healthy = server.newTenant();
    Future<?> frozen = sleep(pools, far);
    Future<?> running = sleep(pools, healthy);
    relay.freeze();
    relay.stall();

    inThread(Executors.callable(pools::close)).get(20, SECONDS);

    failureOf(frozen);
    failureOf(running);
    assertThat(server.sessions(healthy)).isZero();
    server.terminate(tenant);
  }

  @Test
  void loginsInFlightAreEnded() throws Exception {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(ofSeconds(100)));
    relay.stall();
    try (FullBacklog port = new FullBacklog()) {
      Future<Integer> dialling = inThread(() -> request(pools, far.withPort(port.port()).url()));
      Future<Integer> unanswered = inThread(() -> request(pools, far.url()));
      eventually(() -> assertThat(pools.stats().usage().opening()).isEqualTo(2));
      eventually(() -> assertThat(relay.accepted()).isEqualTo(1));

      pools.close();

      assertThat(pools.stats().connections()).isZero();
      fails("08003", dialling);
      fails("08003", unanswered);
    }
  }

  private static Future<?> sleep(PoolRegistry pools, Tenant tenant) throws SQLException {
    Database db = pools.connect(tenant.url());
    Future<?> query = inThread(() -> db.query("select pg_sleep(60)"));
    awaitQuery(server, tenant);
    return query;
  }
}
