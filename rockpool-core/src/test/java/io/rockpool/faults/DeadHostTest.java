package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.awaitStuckLogins;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failure;
import static io.rockpool.faults.Faults.holdLogins;
import static io.rockpool.faults.Faults.hosts;
import static io.rockpool.faults.Faults.usage;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.hostchooser.GlobalHostStatusTracker;

@Timeout(60)
class DeadHostTest {
  private static final Duration DEADLINE = ofMillis(600);

  /** Far beyond the deadline, for a loaded machine, and far short of any other timeout. */
  private static final Duration OVERDUE = ofSeconds(4);

  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay relay = Relay.to(server);

  private final Tenant tenant = server.newTenant();
  private final Tenant far = tenant.via(relay);

  @ParameterizedTest
  @CsvSource({"stall, 1", "stall, 200", "refuse, 1", "refuse, 200"})
  void twoHundredCallersFailByTheirDeadlineAndLeaveNothing(String fault, int targets)
      throws Exception {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(DEADLINE));
    if (fault.equals("stall")) {
      relay.stall();
    } else {
      relay.refuse();
    }
    Footprint footprint = new Footprint();

    inThreads(200, i -> failsInTime(pools, far.withDatabase("db" + i % targets).url()));

    assertThat(pools.stats().connections()).isZero();
    assertThat(pools.stats().pools()).isZero();
    assertThat(footprint.newThreads()).isEmpty();
    eventually(() -> assertThat(footprint.newSockets()).isEmpty());
  }

  @ParameterizedTest
  @CsvSource({"200, 1, 2", "200, 200, 2", "2, 1, 1", "2, 200, 1"})
  void aSilentHostHoldsAlmostNoneOfTheBudgetWhileOthersAreServed(int budget, int targets, int most)
      throws Exception {
    PoolRegistry pools =
        registries.build(it -> it.maxConnections(budget).acquireTimeout(ofSeconds(50)));
    relay.stall();
    callers(pools, 200, targets);
    eventually(() -> assertThat(pools.stats().waiters()).isGreaterThanOrEqualTo(200 - most));
    registries.skip(ofSeconds(5));

    for (Tenant healthy : server.newTenants(3)) {
      inThreads(4, i -> request(pools, healthy.url()));
    }

    assertThat(relay.accepted()).isBetween(1, most);
    assertThat(usage(pools, relay.address())).isBetween(1, most);
  }

  @Test
  void aServerThatFallsSilentAfterBeingBusyLeavesOthersTheBudget() throws Exception {
    PoolRegistry pools =
        registries.build(it -> it.maxConnections(16).acquireTimeout(ofSeconds(50)));
    inThreads(8, i -> pools.connect(far.url() + "?application_name=busy" + i).close());
    int before = relay.accepted();

    relay.stall();
    relay.freeze();
    callers(pools, 200, 200);
    eventually(() -> assertThat(pools.stats().waiters()).isGreaterThanOrEqualTo(197));

    Tenant other = server.newTenant();
    try (Database healthy = pools.connect(other.url())) {
      List<Connection> held = new ArrayList<>();
      while (held.size() < 7) {
        held.add(healthy.getConnection());
      }
      assertThat(server.sessions(other)).isEqualTo(held.size());
    }
    assertThat(relay.accepted() - before).isBetween(1, 3);
    relay.cut();
  }

  @Test
  void drippedBytesDoNotExtendTheDeadline() {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(DEADLINE));
    relay.drip(ofMillis(20));

    failsInTime(pools, far.url() + "?socketTimeout=30");

    assertThat(pools.stats().connections()).isZero();
    eventually(() -> assertThat(relay.open()).isZero());
  }

  @Test
  void aHostThatDropsTheHandshakeFailsByTheDeadline() throws Exception {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(DEADLINE));
    try (FullBacklog port = new FullBacklog()) {
      Footprint footprint = new Footprint();

      failsInTime(pools, tenant.withPort(port.port()).url());

      assertThat(footprint.newSockets()).isEmpty();
    }
  }

  @Test
  void connectTimeoutEndsALoginBeforeTheDeadline() {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(ofSeconds(50)));
    relay.stall();

    failsInTime(pools, far.url() + "?connect_timeout=1");
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 50})
  void oneTenantsStuckLoginsDoNotBlockTheServersOthers(int budget) throws Exception {
    PoolRegistry pools =
        registries.build(it -> it.maxConnectionsPerServer(budget).acquireTimeout(ofSeconds(50)));
    Tenant stuck = server.newTenantWithDatabase();
    pools.connect(stuck.url()).close();
    server.terminate(stuck);
    List<Future<Integer>> waiting = new ArrayList<>();

    try (Connection unused = holdLogins(server, stuck)) {
      for (int i = 0; i < 20; i++) {
        waiting.add(inThread(() -> request(pools, stuck.url())));
      }
      // Each spell of time lets more of them start, until it has as many as it may.
      for (int spell = 0; spell < 4; spell++) {
        awaitStuckLogins(server, Math.max(1, pools.stats().usage().opening()));
        registries.skip(ofSeconds(1));
        Thread.sleep(60);
      }

      assertThat(inThread(() -> request(pools, tenant.url())).get(20, SECONDS)).isPositive();
    }
    for (Future<Integer> caller : waiting) {
      assertThat(caller.get()).isPositive();
    }
  }

  @Test
  void anUnreachableHostIsRestedAndRecoversByItself() throws Exception {
    PoolRegistry pools = registries.build();
    try (Relay gone = Relay.to(server)) {
      gone.refuse();
      relay.retarget(gone.port());

      Throwable first = fails("08001", () -> pools.connect(far.url()));
      for (int i = 0; i < 300; i++) {
        fails("08001", () -> pools.connect(far.url()));
      }

      assertThat(first).hasMessageContaining(relay.address()).hasMessageNotContaining("null");
      assertThat(relay.accepted()).isLessThan(15);
      assertThat(pools.stats().perServer().get(0).reachable()).isFalse();
    }

    relay.retarget(server.port());
    int attempts = relay.accepted();
    registries.advance(ofSeconds(2));
    assertThat(relay.accepted()).as("logins in the background").isEqualTo(attempts);
    assertThat(request(pools, far.url())).isPositive();
    assertThat(pools.stats().perServer().get(0).reachable()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"socketFactory=no.such.Factory", "sslResponseTimeout=1&sslmode=require"})
  void oneTenantsSettingsDoNotRestTheServerForOthers(String parameters) throws Exception {
    PoolRegistry pools = registries.build(it -> it.trustedParameters("socketFactory"));
    relay.stall();

    Throwable error = failure(() -> pools.connect(far.url() + "?" + parameters));

    assertThat(pools.stats().totals().failedLogins()).as("%s", error).isEqualTo(1);
    assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::reachable);
    relay.pass();
    assertThat(request(pools, far.url())).isPositive();
  }

  @Test
  void theDriversHostStatusTableDoesNotGrow() throws Exception {
    PoolRegistry pools = registries.build();
    request(pools, tenant.url());
    Field field = GlobalHostStatusTracker.class.getDeclaredField("hostStatusMap");
    field.setAccessible(true);
    Map<?, ?> table = (Map<?, ?>) field.get(null);
    int before = table.size();

    for (int i = 0; i < 5; i++) {
      try (Relay live = Relay.to(server);
          Relay dead = Relay.to(server)) {
        dead.refuse();
        request(pools, hosts(tenant, dead.address(), live.address()) + "?targetServerType=primary");
      }
    }

    assertThat(table).hasSize(before);
    far.open().close();
    assertThat(table).as("after the driver on its own").hasSize(before + 1);
  }

  private void callers(PoolRegistry pools, int callers, int targets) {
    for (int i = 0; i < callers; i++) {
      String url = far.withDatabase("db" + i % targets).url();
      Future<Integer> unused = inThread(() -> request(pools, url));
    }
  }

  private static void failsInTime(PoolRegistry pools, String url) {
    long start = System.nanoTime();
    Throwable error = fails("08001", () -> pools.connect(url));
    assertThat(error).isInstanceOf(SQLTransientConnectionException.class);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(OVERDUE);
  }
}
