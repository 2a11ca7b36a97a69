package io.rockpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rockpool.RegistryStats.Holder;
import io.rockpool.RegistryStats.Pool;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What statistics, errors and warnings tell an operator about the tenant concerned. */
class DiagnosticsTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");

  private final Tenant login = server.newTenant();

  @Test
  void statisticsNameTheTenantButNotItsSetting() throws Exception {
    PoolRegistry pools = registries.build();
    pools.dataSource(rows("key-1"), "acme").getConnection().close();
    try (Connection held = pools.dataSource(rows("key-2"), "zenith").getConnection()) {
      assertThat(pools.stats().perPool())
          .extracting(Pool::tenant, pool -> pool.holders().size())
          .containsExactlyInAnyOrder(tuple("acme", 0), tuple("zenith", 1));
      assertThat(pools.stats().perPool().toString()).doesNotContain("key-");
    }
  }

  @Test
  void statisticsTimeoutsAndLeakWarningsNameTheSchemaAndTheRole() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    ConnectionString url = rows("key-1").withSchema("shop").withRole(login.user());
    String name = "(schema shop; role " + login.user() + ")";
    DataSource source = pools.dataSource(url);
    try (Connection held = source.getConnection()) {
      Future<Connection> waiter = waiterOn(pools, source);
      registries.advance(Duration.ofMinutes(6));

      assertThatThrownBy(waiter::get).hasMessageContaining(name);
      assertThat(pools.stats().perPool().get(0).target()).endsWith(name);
      assertThat(log.containing("leakWarningAfter")).singleElement().asString().contains(name);
    }
  }

  @Test
  void eachHolderOfOnePoolHasItsOwnTenantOrNone() throws Exception {
    PoolRegistry pools = registries.build();
    ConnectionString url = ConnectionString.parse(login.url());
    pools.dataSource(url, "earlier").getConnection().close();
    try (Database db = pools.connect(url);
        Connection nobodys = db.getConnection();
        Connection acmes = pools.dataSource(url, "acme").getConnection();
        Connection zeniths = pools.dataSource(url, "zenith").getConnection()) {
      assertThat(pools.stats().perPool().get(0).holders())
          .map(Holder::tenant)
          .containsExactlyInAnyOrder(null, "acme", "zenith");
    }
  }

  @Test
  void aTimeoutAndALeakWarningNameTheTenantOnOneLine() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    DataSource source = pools.dataSource(rows("key-1"), "ac\nme{}");
    try (Connection held = source.getConnection()) {
      Future<Connection> waiter = waiterOn(pools, source);
      registries.advance(Duration.ofMinutes(6));

      assertThatThrownBy(waiter::get)
          .cause()
          .isInstanceOf(SQLTransientConnectionException.class)
          .hasFieldOrPropertyWithValue("SQLState", "HYT00")
          .hasMessageContainingAll("poolSize=1", "(tenant \"ac?me{}\")")
          .hasMessageNotContaining("key-1");
      assertThat(log.containing("(tenant \"ac?me{}\")")).hasSize(1);
      assertThat(log.containing("key-1")).isEmpty();
    }
  }

  @Test
  void aWaitCountsUnderEveryBoundThatItKept() throws Exception {
    PoolRegistry pools =
        registries.build(it -> it.poolSize(1).acquireTimeout(Duration.ofMinutes(1)));
    DataSource source = pools.dataSource(login.url());
    source.getConnection().close();
    RegistryStats.Totals before = pools.stats().totals();
    for (int seconds : new int[] {3, 20}) {
      Future<Connection> waiter;
      try (Connection held = source.getConnection()) {
        waiter = waiterOn(pools, source);
        registries.skip(Duration.ofSeconds(seconds));
      }
      waiter.get().close();
    }

    RegistryStats.Totals after = pools.stats().totals();
    assertThat(after.waits() - before.waits()).isEqualTo(2);
    assertThat(new Integer[] {2048, 8192, 16_384})
        .extracting(millis -> Duration.ofMillis(millis))
        .map(bound -> after.waitsWithin().get(bound) - before.waitsWithin().get(bound))
        .containsExactly(0L, 1L, 1L);
  }

  @Test
  void aDataSourceHasTheFiguresOfItsOwnPoolAlone() throws Exception {
    PoolRegistry pools = registries.build(it -> it.perTarget((url, own) -> own.poolSize(3)));
    DataSource used = pools.dataSource(rows("a"));
    try (Connection held = used.getConnection()) {
      assertThat(PoolRegistry.stats(used).usage().borrowed()).isEqualTo(server.sessions(login));
      Pool unused = PoolRegistry.stats(pools.dataSource(rows("b")));
      assertThat(unused.usage().total()).isZero();
      assertThat(unused.limit()).isEqualTo(3);
    }
  }

  private ConnectionString rows(String key) throws SQLException {
    return ConnectionString.parse(login.url()).withSetting("app.key", key);
  }

  private static Future<Connection> waiterOn(PoolRegistry pools, DataSource source) {
    Future<Connection> waiter = Support.inThread(source::getConnection);
    Support.eventually(() -> assertThat(Registries.waiting(pools)).isOne());
    return waiter;
  }
}
