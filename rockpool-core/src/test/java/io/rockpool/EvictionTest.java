package io.rockpool;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class EvictionTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");

  private final List<Tenant> tenants = server.newTenants(6);
  private final Tenant a = tenants.get(0);
  private final Tenant b = tenants.get(1);
  private final Tenant c = tenants.get(2);
  private final Tenant d = tenants.get(3);

  @Test
  void theLeastRecentlyUsedInactivePoolIsClosedBeforeConnectReturns() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(3));
    for (Tenant tenant : List.of(a, b, c, a)) {
      request(pools, tenant.url());
    }

    pools.connect(d.url()).close();

    assertThat(connected()).containsExactly(a, c, d);
    assertThat(pools.stats().pools()).isEqualTo(3);
    assertThat(pools.stats().totals().poolEvictions()).isEqualTo(1);
  }

  @Test
  void evictionFollowsUseThroughHandlesAndDataSourcesExactly() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(4));
    List<Tenant> model = new ArrayList<>();
    Random random = new Random(7);
    for (int step = 0; step < 120; step++) {
      Tenant tenant = tenants.get(random.nextInt(tenants.size()));
      if (random.nextBoolean()) {
        pools.connect(tenant.url()).close();
      } else {
        pools.dataSource(tenant.url()).getConnection().close();
      }
      model.remove(tenant);
      model.add(tenant);
      if (model.size() > 4) {
        model.remove(0);
      }
      assertThat(connected()).as("step %d", step).containsExactlyInAnyOrderElementsOf(model);
    }
  }

  @Test
  void aPoolWithAHandleIsNeverEvicted() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2));
    try (Database held = pools.connect(a.url())) {
      int backend = pid(held);
      for (Tenant tenant : List.of(b, c, d)) {
        request(pools, tenant.url());
      }

      assertThat(connected()).containsExactly(a, d);
      assertThat(pid(held)).isEqualTo(backend);
    }
  }

  @Test
  void aPoolWithATransactionIsNeverEvicted() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2));
    try (Connection connection = pools.dataSource(a.url()).getConnection()) {
      connection.setAutoCommit(false);
      connection.createStatement().execute("create table kept as select 1 as n");
      for (Tenant tenant : List.of(b, c, d)) {
        request(pools, tenant.url());
      }
      connection.commit();
    }

    assertThat(connected()).containsExactly(a, d);
    assertThat(server.value(Integer.class, "select n from " + a.user() + ".kept")).isEqualTo(1);
  }

  @Test
  void aPoolWithAWaiterIsNeverEvicted() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2).maxConnections(1));
    DataSource first = pools.dataSource(a.url());
    first.getConnection().close();
    Connection only = pools.dataSource(b.url()).getConnection();
    Future<Connection> waiter = inThread(first::getConnection);
    eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));

    assertThatThrownBy(() -> pools.connect(c.url()))
        .hasFieldOrPropertyWithValue("SQLState", "53400");

    only.close();
    try (Connection served = waiter.get()) {
      assertThat(server.pids(a)).containsExactly(pid(served));
    }
  }

  @Test
  void whenEveryPoolIsActiveANewTargetIsRejectedBeforeAnyIo() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2));
    try (Relay relay = Relay.to(server);
        Database kept = pools.connect(a.url())) {
      Database closedLater = pools.connect(b.url());
      String url = c.via(relay).url();

      assertThatThrownBy(() -> pools.connect(url))
          .isInstanceOf(SQLTransientException.class)
          .hasFieldOrPropertyWithValue("SQLState", "53400")
          .hasMessageContaining("maxPools=2")
          .hasMessageNotContainingAny(a.user(), b.user());
      assertThat(relay.accepted()).isZero();
      assertThat(pools.stats().totals().refusals()).isEqualTo(1);

      closedLater.close();
      request(pools, url);
      assertThat(connected()).containsExactly(a, c);
      assertThat(server.pids(a)).containsExactly(pid(kept));
    }
  }

  @Test
  void whenEveryPoolIsActiveOverflowWarnsAndTrimsBack() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2).whenFull(WhenFull.OVERFLOW));
    List<Database> handles = new ArrayList<>();
    for (Tenant tenant : List.of(a, b, c, d)) {
      handles.add(pools.connect(tenant.url()));
    }
    assertThat(connected()).containsExactly(a, b, c, d);
    assertThat(log.containing("overflows maxPools=2")).hasSize(1);

    handles.get(1).close();
    assertThat(connected()).containsExactly(a, c, d);
    for (Database handle : handles) {
      handle.close();
    }
    assertThat(connected()).containsExactly(c, d);
  }

  @Test
  void badTargetsNeitherStayNorPushGoodPoolsOut() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2));
    List<Integer> backends = List.of(request(pools, a.url()), request(pools, b.url()));

    for (String bad :
        List.of(
            c.withPassword("wrong").url(),
            c.withDatabase("missing").url(),
            c.withPort(PostgresServer.freePort()).url(),
            "postgres://")) {
      assertThatThrownBy(() -> pools.connect(bad)).isInstanceOf(SQLException.class);
    }

    assertThat(pools.stats().pools()).isEqualTo(2);
    assertThat(pools.stats().connections()).isEqualTo(2);
    assertThat(server.pids(a, b)).containsExactlyInAnyOrderElementsOf(backends);
  }

  @Test
  void concurrentFirstCallersMakeOnePoolWithOneLogin() throws Exception {
    PoolRegistry pools = registries.build();
    try (Relay relay = Relay.to(server)) {
      relay.delay(Duration.ofMillis(5));

      inThreads(16, thread -> pools.connect(a.via(relay).url()).close());

      assertThat(relay.accepted()).isEqualTo(1);
      assertThat(pools.stats().pools()).isEqualTo(1);
    }
  }

  @Test
  void noCallerEverLosesARaceWithEviction() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(4));
    inThreads(
        4,
        thread -> {
          Random random = new Random(thread);
          for (int i = 0; i < 150; i++) {
            Tenant tenant = tenants.get(random.nextInt(5));
            try (Database db = pools.connect(tenant.url())) {
              assertThat(db.queryOne("select current_user::text as who").orElseThrow())
                  .containsEntry("who", tenant.user());
            }
          }
        });
    assertThat(pools.stats().totals().poolEvictions()).isPositive();
  }

  @Test
  void aDataSourceOutlivesItsPool() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(1));
    DataSource source = pools.dataSource(a.url());
    assertThat(connected()).isEmpty();
    source.getConnection().close();
    request(pools, b.url());
    assertThat(connected()).containsExactly(b);

    try (Connection again = source.getConnection()) {
      assertThat(server.pids(a, b)).containsExactly(pid(again));
    }
  }

  @Test
  void theThresholdWarnsOncePerCrossing() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(5));
    for (Tenant tenant : List.of(a, b, c)) {
      request(pools, tenant.url());
    }
    assertThat(log.containing("poolWarningThreshold")).isEmpty();
    for (Tenant tenant : tenants) {
      request(pools, tenant.url());
    }
    assertThat(log.containing("poolWarningThreshold=4")).hasSize(1);

    registries.advance(Duration.ofMinutes(6));
    for (Tenant tenant : tenants) {
      request(pools, tenant.url());
    }
    assertThat(log.containing("poolWarningThreshold=4")).hasSize(2);
  }

  private List<Tenant> connected() {
    return tenants.stream().filter(tenant -> server.sessions(tenant) > 0).toList();
  }
}
