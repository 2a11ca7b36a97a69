package io.rockpool;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import io.rockpool.testkit.Zipf;
import java.sql.Connection;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BudgetTest {
  private static final PostgresServer server = PostgresServer.shared();
  private static final Duration OFTEN = Duration.ofMillis(2);

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");

  @Test
  void aThousandTargetsOnThirtyTwoThreadsStayWithinEveryBound() throws Exception {
    List<Tenant> tenants = server.newTenants(1000);
    PoolRegistry pools =
        registries.build(it -> it.maxPools(50).poolSize(2).maxConnectionsPerServer(20));
    long threadsAtStart = ownThreads();
    AtomicInteger next = new AtomicInteger();
    LongAccumulator mostPools = new LongAccumulator(Math::max, 0);
    LongAccumulator mostThreads = new LongAccumulator(Math::max, 0);
    try (SessionSampler sampler = server.sample(OFTEN, tenants)) {
      inThreads(
          32,
          thread -> {
            for (int i; (i = next.getAndIncrement()) < 2000; ) {
              // Every other request goes to one of a few hot tenants.
              Tenant tenant = tenants.get(i % 2 == 0 ? i / 2 : i / 2 % 3);
              try (Database db = pools.connect(tenant.url())) {
                assertThat(db.queryOne("select current_user::text as who").orElseThrow())
                    .containsEntry("who", tenant.user());
              }
              if (i % 20 == 0) {
                mostPools.accumulate(pools.stats().pools());
                mostThreads.accumulate(ownThreads());
              }
            }
          });

      assertThat(sampler.peak()).isBetween(10, 20);
      assertThat(sampler.peakPerRole()).isBetween(1, 2);
    }
    assertThat(mostPools.get()).isEqualTo(50);
    // Write deadlines take a timer and a worker. A second worker may overlap with the first.
    assertThat(mostThreads.get()).isBetween(threadsAtStart, threadsAtStart + 3);
    assertThat(pools.stats().handles()).isZero();
    assertThat(pools.stats().connections()).isEqualTo(server.sessions(tenants));
  }

  @Test
  void maxConnectionsHoldsAcrossServers() throws Exception {
    List<Tenant> tenants = server.newTenants(12);
    PoolRegistry pools = registries.build(it -> it.maxConnections(5).maxConnectionsPerServer(4));
    try (Relay second = Relay.to(server);
        SessionSampler all = server.sample(OFTEN, tenants);
        SessionSampler direct = server.sample(OFTEN, tenants.subList(0, 9))) {
      inThreads(
          12,
          thread -> {
            for (int i = 0; i < 15; i++) {
              int index = (thread + i * 5) % 12;
              Tenant tenant = index < 9 ? tenants.get(index) : tenants.get(index).via(second);
              request(pools, tenant.url());
            }
          });

      assertThat(all.peak()).isEqualTo(5);
      assertThat(direct.peak()).isLessThanOrEqualTo(4);
    }
  }

  @Test
  void aClosingConnectionCountsUntilItsBackendHasExited() throws Exception {
    try (PostgresServer tight =
        PostgresServer.builder()
            .setting("max_connections", 2)
            .setting("superuser_reserved_connections", 0)
            .start()) {
      // The kit has the other connection, and temporary tables make a backend slow to exit.
      List<Tenant> tenants = tight.newTenants(2);
      PoolRegistry pools =
          registries.build(it -> it.maxConnections(1).sessionReset(SessionReset.NEVER));
      for (int i = 0; i < 20; i++) {
        try (Database db = pools.connect(tenants.get(i % 2).url())) {
          db.execute(
              "do $$ begin for i in 1..20 loop"
                  + " execute format('create temp table t%s (n int)', i); end loop; end $$");
        }
      }

      assertThat(tight.log()).doesNotContain("too many clients");
      assertThat(pools.stats().totals().failedLogins()).isZero();
    }
  }

  @Test
  void aFrozenServerDoesNotStallThePoolThatTakesItsSlot() throws Exception {
    Tenant frozen = server.newTenant();
    Tenant healthy = server.newTenant();
    PoolRegistry pools = registries.build(it -> it.maxConnections(1));
    try (Relay relay = Relay.to(server)) {
      request(pools, frozen.via(relay).url());
      relay.freeze();

      int backend = inThread(() -> request(pools, healthy.url())).get(3, SECONDS);

      assertThat(server.pids(healthy)).containsExactly(backend);
    }
  }

  @Test
  void atTheLimitAnotherPoolsIdleConnectionIsClosedAndABusyOneIsWaitedFor() throws Exception {
    List<Tenant> tenants = server.newTenants(4);
    PoolRegistry pools = registries.build(it -> it.maxConnections(2));
    try (Connection busy = pools.dataSource(tenants.get(0).url()).getConnection()) {
      request(pools, tenants.get(1).url());

      Connection taken = pools.dataSource(tenants.get(2).url()).getConnection();
      assertThat(server.pids(tenants)).containsExactlyInAnyOrder(pid(busy), pid(taken));

      Future<Integer> waiter = inThread(() -> request(pools, tenants.get(3).url()));
      eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));
      taken.close();
      int served = waiter.get();
      assertThat(server.pids(tenants)).containsExactlyInAnyOrder(pid(busy), served);
    }
    assertThat(pools.stats().pools()).isEqualTo(4);
  }

  @Test
  void aBusyTenantDoesNotStarveAnother() throws Exception {
    Tenant busy = server.newTenant();
    Tenant quiet = server.newTenant();
    PoolRegistry pools = registries.build(it -> it.maxConnections(4));
    AtomicBoolean stop = new AtomicBoolean();
    AtomicInteger served = new AtomicInteger();
    Future<?> load =
        inThread(
            () -> {
              inThreads(
                  32,
                  thread -> {
                    while (!stop.get()) {
                      try (Database db = pools.connect(busy.url())) {
                        db.query("select pg_sleep(0.005)");
                      }
                      served.incrementAndGet();
                    }
                  });
              return null;
            });
    try {
      eventually(() -> assertThat(served).hasValueGreaterThan(200));
      int before = served.get();
      request(pools, quiet.url());

      // Counted in the busy tenant's queries, so that a slow machine slows both sides: four
      // connections finish 200 of them in 250 ms. VictimsTest has the bound in time.
      assertThat(served.get() - before).isLessThan(200);
    } finally {
      stop.set(true);
      load.get();
    }
  }

  @Test
  void aTimeoutNamesTheLimitAndNoOtherTenant() throws Exception {
    Tenant holder = server.newTenant();
    Tenant other = server.newTenant();
    assertTimesOut(it -> it.poolSize(1), holder, holder, "poolSize=1");
    assertTimesOut(it -> it.maxConnectionsPerServer(1), holder, other, "maxConnectionsPerServer=1");
    try (Relay relay = Relay.to(server)) {
      assertTimesOut(it -> it.maxConnections(1), holder, other.via(relay), "maxConnections=1");
    }
  }

  private void assertTimesOut(
      Consumer<PoolRegistry.Builder> limit, Tenant holder, Tenant caller, String setting)
      throws Exception {
    PoolRegistry pools = registries.build(limit);
    try (Connection held = pools.dataSource(holder.url()).getConnection()) {
      Future<Integer> waiter = inThread(() -> request(pools, caller.url()));
      eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));
      registries.skip(Duration.ofSeconds(10));

      assertThatThrownBy(waiter::get)
          .cause()
          .isInstanceOf(SQLTransientException.class)
          .hasFieldOrPropertyWithValue("SQLState", "HYT00")
          .hasMessageContainingAll(setting, "1 of them borrowed", "10000 ms")
          .hasMessageNotContaining(caller.equals(holder) ? holder.password() : holder.user());
      assertThat(held.isValid(5)).isTrue();
    }
    assertThat(pools.stats().totals().timeouts()).isEqualTo(1);
  }

  @Test
  void idleConnectionsAndThenEmptyPoolsGoAwayWithNoFurtherCall() throws Exception {
    Tenant tenant = server.newTenant();
    PoolRegistry pools = registries.build();
    request(pools, tenant.url());
    registries.advance(Duration.ofMinutes(4));
    assertThat(server.sessions(tenant)).isEqualTo(1);

    registries.skip(Duration.ofSeconds(61));

    eventually(() -> assertThat(server.sessions(tenant)).isZero());
    eventually(() -> assertThat(pools.stats().pools()).isZero());
    assertThat(pools.stats().perServer()).isEmpty();
  }

  @Test
  void spareConnectionsGoIdleWhileOneKeepsServing() throws Exception {
    Tenant tenant = server.newTenant();
    PoolRegistry pools = registries.build();
    try (Database db = pools.connect(tenant.url())) {
      for (int i = 0; i < 3; i++) {
        db.getConnection();
      }
    }
    for (int minute = 0; minute < 6; minute++) {
      request(pools, tenant.url());
      registries.advance(Duration.ofMinutes(1));
    }

    assertThat(server.sessions(tenant)).isEqualTo(1);
  }

  @Test
  void rowTenantsHoldNoMoreConnectionsThanThereAreCallers() throws Exception {
    Tenant login = server.newTenant();
    PoolRegistry pools = registries.build();
    try (SessionSampler sampler = server.sample(OFTEN, login)) {
      inThreads(
          4,
          thread -> {
            Zipf tenants = new Zipf(30, 1, thread);
            for (int i = 0; i < 500; i++) {
              request(pools, rowTenant(login, tenants.next()));
            }
          });

      // The first tenant logs in before there is anybody to share with, and keeps that for a while.
      assertThat(sampler.peak()).isBetween(2, 4 + 4);
    }
    registries.advance(Duration.ofSeconds(11));
    assertThat(server.sessions(login)).isBetween(1, 4);
  }

  @Test
  void theConnectionsOfABurstGoAlthoughEveryRowTenantKeepsComing() throws Exception {
    Tenant login = server.newTenant();
    PoolRegistry pools = registries.build();
    List<Database> burst = new ArrayList<>();
    for (int tenant = 0; tenant < 8; tenant++) {
      burst.add(pools.connect(rowTenant(login, tenant)));
      burst.get(tenant).getConnection();
    }
    burst.forEach(Database::close);
    assertThat(server.sessions(login)).isEqualTo(8);

    for (int minute = 0; minute < 12; minute++) {
      for (int tenant = 0; tenant < 20; tenant++) {
        request(pools, rowTenant(login, tenant));
      }
      registries.advance(Duration.ofMinutes(1));
    }

    assertThat(server.sessions(login)).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"8, 1", "40, 2"})
  void oneCallerHasSpareConnectionsOnlyIfItsSchemasAreMany(int schemas, int connections)
      throws Exception {
    Tenant login = server.newTenant();
    // The clock stands still, so that the login is busy however slow the machine is.
    PoolRegistry pools = registries.build(it -> it.clock(() -> 0));
    for (int i = 0; i < 600; i++) {
      request(pools, login.url() + "?currentSchema=s" + i % schemas);
    }

    // The first schema still has the connection that it opened before there was any sharing.
    assertThat(server.sessions(login)).isEqualTo(connections + 1);
  }

  private static String rowTenant(Tenant login, int tenant) {
    return login.url() + "?options=-c%20app.tenant%3D" + tenant;
  }

  @Test
  void aConnectionPastItsLifetimeIsReplacedOnlyWhenACallerNeedsIt() throws Exception {
    Tenant tenant = server.newTenant();
    PoolRegistry pools = registries.build(it -> it.idleTimeout(Duration.ofDays(1)));
    try (Relay relay = Relay.to(server);
        Database db = pools.connect(tenant.via(relay).url())) {
      int first = pid(db);
      registries.advance(Duration.ofMinutes(26));
      try (Connection inUse = db.getConnection()) {
        registries.advance(Duration.ofMinutes(5));
        assertThat(pid(inUse)).isEqualTo(first);
      }
      registries.advance(Duration.ofMinutes(5));
      assertThat(server.sessions(tenant)).isZero();
      assertThat(relay.accepted()).isEqualTo(1);

      int second = pid(db);
      registries.skip(Duration.ofMinutes(31));
      assertThat(pid(db)).isNotIn(first, second);
    }
  }

  @Test
  void aServerAndATargetCanHaveTheirOwnLimits() throws Exception {
    Tenant small = server.newTenant();
    Tenant large = server.newTenant();
    PoolRegistry pools =
        registries.build(
            it ->
                it.maxConnectionsPerServer(server.address(), 4)
                    .perTarget(
                        (url, own) -> own.poolSize(url.user().equals(small.user()) ? 1 : 9)));
    try (SessionSampler sampler = server.sample(OFTEN, small, large)) {
      inThreads(
          12,
          thread -> {
            try (Database db = pools.connect((thread < 4 ? small : large).url())) {
              db.query("select pg_sleep(0.1)");
            }
          });

      assertThat(sampler.peak(small)).isEqualTo(1);
      assertThat(sampler.peak()).isEqualTo(4);
    }
  }

  private static long ownThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("rockpool"))
        .count();
  }
}
