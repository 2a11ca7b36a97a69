package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.awaitStuckLogins;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.holdLogins;
import static io.rockpool.faults.Faults.hosts;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.Database;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
class DrainTest {
  private static final Duration LONG = ofSeconds(30);

  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay relay = Relay.to(server);

  private final PoolRegistry pools = registries.build();
  private final List<Tenant> logins = server.newTenants(2, 1);
  private final Tenant tenant = logins.get(0);
  private final Tenant far = tenant.via(relay);

  @Test
  void everyLoginsPoolIsRetiredSoThatTheDatabaseCanBeDroppedAndOthersStay() throws Exception {
    Tenant bystander = server.newTenant();
    int kept = request(pools, bystander.url());
    request(pools, tenant.url());
    request(pools, logins.get(1).url());
    request(pools, hosts(tenant, server.address(), relay.address()));

    try (Drain unused = pools.drain(tenant.withPassword("any").url(), LONG)) {
      assertThat(server.sessions(logins)).isZero();
      assertThat(pools.stats().pools()).isEqualTo(1);
      drop();
      assertThat(request(pools, bystander.url())).isEqualTo(kept);
    }
  }

  @Test
  void newWorkIsRefusedUntilEveryDrainIsClosed() throws Exception {
    DataSource source = pools.dataSource(tenant.url());
    request(pools, tenant.url());
    Drain first = pools.drain(tenant.url(), LONG);
    Drain second = pools.drain(tenant.url(), Duration.ZERO);
    first.close();
    first.close();

    assertThat(fails("57P03", () -> pools.connect(tenant.url())))
        .isInstanceOf(SQLTransientConnectionException.class);
    fails("57P03", () -> pools.connect(logins.get(1).url()));
    fails("57P03", source::getConnection);
    assertThat(server.sessions(logins)).isZero();

    second.close();
    source.getConnection().close();
  }

  @Test
  void anOpenHandleDoesNotDelayItAndWorksOnTheRecreatedDatabase() throws Exception {
    try (Database db = pools.connect(tenant.url())) {
      db.execute("create table item as select 1 as id");

      try (Drain unused = pools.drain(tenant.url(), LONG)) {
        fails("57P03", () -> db.query("select * from item"));
        drop();
        server.execute("create database " + tenant.database() + " owner " + tenant.user());
      }

      db.execute("create table item as select 'new' as name");
      assertThat(db.query("select * from item")).containsExactly(Map.of("name", "new"));
      assertThat(request(pools, tenant.url())).isEqualTo(pid(db));
      assertThat(pools.stats().handles()).isEqualTo(1);
    }
  }

  @Test
  void anOpenTransactionFinishesFirstAndWaitersAreRefused() throws Exception {
    PoolRegistry single = registries.build(it -> it.poolSize(1));
    try (Database db = single.connect(tenant.url())) {
      db.begin();
      db.execute("create table item (id int)");
      Future<Integer> waiter = inThread(() -> request(single, tenant.url()));
      eventually(() -> assertThat(single.stats().waiters()).isEqualTo(1));

      Future<Drain> drain = inThread(() -> single.drain(tenant.url(), LONG));

      fails("57P03", waiter);
      db.execute("insert into item values (1)");
      assertThat(drain).isNotDone();
      db.commit();
      drain.get().close();
      assertThat(server.sessions(tenant)).isZero();
      assertThat(db.query("select id from item")).hasSize(1);
    }
  }

  @Test
  void aRunningQueryFinishesFirst() throws Exception {
    try (Database db = pools.connect(tenant.url())) {
      Future<List<Map<String, Object>>> query = inThread(() -> db.query("select pg_sleep(0.3)"));
      eventually(() -> assertThat(query.isDone() || pools.stats().usage().borrowed() > 0).isTrue());

      pools.drain(tenant.url(), LONG).close();

      assertThat(server.sessions(tenant)).isZero();
      assertThat(query.get()).hasSize(1);
    }
  }

  @Test
  void aLoginInFlightIsWaitedForAndClosed() throws Exception {
    Future<Integer> login;
    Future<Drain> drain;
    try (Connection unused = holdLogins(server, tenant)) {
      login = inThread(() -> request(pools, tenant.url()));
      awaitStuckLogins(server, 1);

      drain = startDrain(tenant);

      assertThat(drain).isNotDone();
    }
    try (Drain unused = drain.get()) {
      assertThat(server.sessions(tenant)).isZero();
      fails("57P03", login);
      drop();
    }
  }

  @Test
  void itWaitsForABackendThatIsSlowToExit() throws Exception {
    request(pools, far.url());
    relay.freeze();

    Future<Drain> drain = startDrain(far);
    eventually(() -> assertThat(pools.stats().connections()).isZero());

    assertThat(catchThrowable(() -> drain.get(100, MILLISECONDS)))
        .isInstanceOf(TimeoutException.class);
    relay.thaw();
    drain.get().close();
    assertThat(server.sessions(tenant)).isZero();
  }

  @Test
  void aBackendThatNeverExitsTimesItOutAndLeavesNoSocket() throws Exception {
    Footprint footprint = new Footprint();
    request(pools, far.url());
    relay.freeze();

    fails("HYT00", () -> pools.drain(far.url(), ofMillis(50)));

    relay.cut();
    assertThat(footprint.newSockets()).isEmpty();
  }

  @Test
  void onTimeoutItKillsNothingAndLiftsTheRefusal() throws Exception {
    try (Database db = pools.connect(tenant.url())) {
      db.begin();
      db.execute("create table item (id int)");

      assertThat(fails("HYT00", () -> pools.drain(tenant.url(), ofMillis(50))))
          .isInstanceOf(SQLTimeoutException.class);

      assertThat(request(pools, tenant.url())).isPositive();
      db.commit();
      assertThat(db.query("select id from item")).isEmpty();
    }
  }

  @Test
  void anInterruptEndsItAndLiftsTheRefusal() throws Exception {
    try (Connection held = pools.dataSource(tenant.url()).getConnection()) {
      Thread.currentThread().interrupt();
      fails("57014", () -> pools.drain(tenant.url(), LONG));

      assertThat(Thread.interrupted()).isTrue();
      assertThat(request(pools, tenant.url())).isNotEqualTo(pid(held));
    }
  }

  /** Returns once it refuses new work. */
  private Future<Drain> startDrain(Tenant target) {
    Future<Drain> drain = inThread(() -> pools.drain(target.url(), LONG));
    // Until then this fails for its password, before it could meet a lock.
    eventually(() -> fails("57P03", () -> pools.connect(target.withPassword("no").url())));
    return drain;
  }

  private void drop() {
    server.execute("drop database " + tenant.database());
  }
}
