package io.rockpool;

import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ConnectTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();

  private final Tenant tenant = server.newTenant();

  @Test
  void aStableUrlStaysOnOneBackend() throws Exception {
    PoolRegistry pools = registries.build();
    Set<Integer> backends = new HashSet<>();
    for (int i = 0; i < 200; i++) {
      backends.add(request(pools, tenant.url()));
    }

    assertThat(backends).hasSize(1).isEqualTo(server.pids(tenant));
  }

  @Test
  void everySpellingOfATargetSharesItsPool() throws Exception {
    PoolRegistry pools = registries.build();
    String keywords =
        "dbname=%s host=127.0.0.1 port=%d user=%s password='%s'"
            .formatted(tenant.database(), tenant.port(), tenant.user(), tenant.password());
    int backend = request(pools, tenant.url());

    assertThat(request(pools, tenant.jdbcUrl())).isEqualTo(backend);
    assertThat(request(pools, keywords)).isEqualTo(backend);
    assertThat(request(pools, " \"" + tenant.url() + "\"\n")).isEqualTo(backend);
    try (Database db = pools.connect(ConnectionString.parse(tenant.url()))) {
      assertThat(pid(db)).isEqualTo(backend);
    }
    assertThat(request(pools, tenant.url() + "?application_name=other")).isNotEqualTo(backend);
  }

  @Test
  void aPasswordWithTheSameHashCodeBorrowsNothing() throws Exception {
    server.execute("alter role " + tenant.user() + " password 'Aa'");
    String right = tenant.withPassword("Aa").url();
    String wrong = tenant.withPassword("BB").url();
    assertThat(wrong).hasSameHashCodeAs(right);
    PoolRegistry pools = registries.build();
    request(pools, right);

    assertThatThrownBy(() -> pools.connect(wrong)).hasFieldOrPropertyWithValue("SQLState", "28P01");
  }

  @Test
  void connectingToAKnownTargetDoesNoIo() throws Exception {
    PoolRegistry pools = registries.build();
    try (Relay relay = Relay.to(server)) {
      request(pools, tenant.via(relay).url());
      registries.skip(Duration.ofMinutes(1));
      long roundTrips = relay.roundTrips();

      pools.connect(tenant.via(relay).url()).close();

      assertThat(relay.roundTrips()).isEqualTo(roundTrips);
      assertThat(relay.accepted()).isEqualTo(1);
    }
  }

  @Test
  void closingAHandleInvalidatesThatHandleOnly() throws Exception {
    PoolRegistry pools = registries.build();
    Database closed = pools.connect(tenant.url());
    try (Database open = pools.connect(tenant.url())) {
      int backend = pid(closed);
      closed.close();
      closed.close();

      assertThatThrownBy(() -> pid(closed)).hasFieldOrPropertyWithValue("SQLState", "08003");
      assertThat(pid(open)).isEqualTo(backend);
      assertThat(pools.stats().handles()).isEqualTo(1);
    }
  }

  @Test
  void routingAsksAtEachBorrowAndHasNoDefault() throws Exception {
    Tenant other = server.newTenant();
    AtomicReference<Object> current = new AtomicReference<>();
    DataSource routed = registries.build().routing(current::get);

    current.set(tenant.url());
    try (Connection connection = routed.getConnection()) {
      assertThat(server.pids(tenant)).containsExactly(pid(connection));
    }
    current.set(ConnectionString.parse(other.url()));
    try (Connection connection = routed.getConnection()) {
      assertThat(server.pids(other)).containsExactly(pid(connection));
    }
    for (Object none : new Object[] {null, 42}) {
      current.set(none);
      assertThatThrownBy(routed::getConnection)
          .isInstanceOf(SQLNonTransientException.class)
          .hasFieldOrPropertyWithValue("SQLState", "22004");
    }
  }

  @Test
  void allowedHostsIsCheckedOnEveryHostAndOnTheAddressDialled() throws Exception {
    try (Relay relay = Relay.to(server)) {
      String byAddress = tenant.via(relay).url();
      String byName = byAddress.replace("127.0.0.1", "localhost");
      PoolRegistry elsewhere = registries.build(it -> it.allowedHosts("127.0.0.2/32"));
      PoolRegistry named = registries.build(it -> it.allowedHosts("localhost"));

      assertRefused(elsewhere, byAddress);
      assertRefused(elsewhere, byName);
      assertRefused(named, byName + "?host=127.0.0.1");
      assertRefused(named, byAddress.replace("@", "@localhost:" + relay.port() + ","));
      assertThat(relay.accepted()).isZero();
      assertThat(elsewhere.stats().pools() + named.stats().pools()).isZero();

      request(named, byName);
      request(registries.build(it -> it.allowedHosts("127.0.0.0/8")), byName);
      assertThat(server.sessions(tenant)).isEqualTo(2);
    }
  }

  private static void assertRefused(PoolRegistry pools, String url) {
    assertThatThrownBy(() -> pools.connect(url))
        .isInstanceOf(SQLNonTransientException.class)
        .hasFieldOrPropertyWithValue("SQLState", "08004")
        .hasMessageContaining("allowedHosts");
  }

  @Test
  void aTargetCanHaveItsOwnDriverPropertiesAndResetMode() throws Exception {
    PoolRegistry pools =
        registries.build(
            it ->
                it.perTarget((url, own) -> own.driverProperty("ApplicationName", url.user()))
                    .perTarget((url, own) -> own.sessionReset(SessionReset.NEVER)));
    try (Database db = pools.connect(tenant.url() + "?application_name=fromString")) {
      db.execute("set work_mem = '77MB'");

      assertThat(db.queryOne("show work_mem").orElseThrow()).containsValue("77MB");
      assertThat(db.queryOne("show application_name").orElseThrow()).containsValue(tenant.user());
    }
  }

  @Test
  void statsShowWhoHoldsWhat() throws Exception {
    Tenant other = server.newTenant();
    PoolRegistry pools = registries.build();
    request(pools, other.url());
    try (Database db = pools.connect(tenant.url());
        Connection held = db.getConnection()) {
      registries.skip(Duration.ofSeconds(30));
      RegistryStats stats = pools.stats();

      assertThat(List.of(stats.pools(), stats.handles(), stats.connections()))
          .containsExactly(2, 1, server.sessions(tenant, other));
      assertThat(stats.usage()).isEqualTo(new RegistryStats.Usage(1, 1, 0, 0));
      assertThat(stats.totals().borrows()).isEqualTo(2);
      assertThat(stats.totals().logins()).isEqualTo(2);
      assertThat(stats.perServer())
          .containsExactly(
              new RegistryStats.Server(server.address(), 50, stats.usage(), 0, true, false));
      RegistryStats.Pool pool = stats.perPool().get(1);
      assertThat(pool.target())
          .isEqualTo(tenant.user() + "@" + server.address() + "/" + held.getCatalog());
      assertThat(pool.holders().get(0).thread()).isEqualTo(Thread.currentThread().getName());
      assertThat(pool.holders().get(0).heldFor()).isGreaterThan(Duration.ofSeconds(30));
    }
  }

  @Test
  void aClosedRegistryTakesNoWork() throws Exception {
    PoolRegistry pools = registries.build();
    Database db = pools.connect(tenant.url());
    DataSource source = pools.dataSource(tenant.url());

    pools.close();

    assertThat(server.sessions(tenant)).isZero();
    assertThatThrownBy(() -> pid(db)).hasFieldOrPropertyWithValue("SQLState", "08003");
    assertThatThrownBy(source::getConnection).hasFieldOrPropertyWithValue("SQLState", "08003");
    assertThatThrownBy(() -> pools.connect(tenant.url()))
        .hasFieldOrPropertyWithValue("SQLState", "08003");
    db.close();
  }

  @Test
  void theSharedRegistryIsOneAndCannotBeClosed() throws SQLException {
    int backend;
    try (PoolRegistry shared = PoolRegistry.shared()) {
      backend = request(shared, tenant.url());
    }

    assertThat(request(PoolRegistry.shared(), tenant.url())).isEqualTo(backend);
    PoolRegistry.shared().drain(tenant.url(), Duration.ofSeconds(5)).close();
  }
}
