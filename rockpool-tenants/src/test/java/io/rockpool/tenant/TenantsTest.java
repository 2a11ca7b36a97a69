package io.rockpool.tenant;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TenantsTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Tenant a = server.newTenant();
  static final Tenant b = server.newTenant();
  static final Duration PATIENCE = Duration.ofSeconds(10);

  final Map<String, String> catalog = new ConcurrentHashMap<>();
  final AtomicInteger lookups = new AtomicInteger();
  final PoolRegistry pools = PoolRegistry.builder().poolSize(2).build();
  final TenantDirectory directory =
      id -> {
        lookups.incrementAndGet();
        return catalog.get(id);
      };
  final Tenants tenants = new Tenants(pools, directory);

  @BeforeEach
  void fillCatalog() {
    catalog.put("a", a.url());
    catalog.put("b", b.url());
  }

  @AfterEach
  void closePools() {
    pools.close();
  }

  @Test
  void scopesNestAndLeaveNothingOnTheThread() throws SQLException {
    tenants.run(
        "a",
        () -> {
          assertThat(tenants.call("b", this::user)).isEqualTo(b.user());
          assertThatThrownBy(() -> tenants.run("b", () -> Integer.parseInt("x")))
              .isInstanceOf(NumberFormatException.class);
          assertThat(user()).isEqualTo(a.user());
        });
    assertThat(tenants.current()).isEmpty();
    assertFails("22004", this::user);
  }

  @Test
  void unknownTenantIsAClearErrorThatIsNotRemembered() throws SQLException {
    assertThatThrownBy(() -> tenants.call("c\nforged", this::user))
        .isInstanceOf(UnknownTenantException.class)
        .hasMessage("Unknown tenant \"c?forged\"");
    catalog.put("c\nforged", a.url());
    assertThat(tenants.call("c\nforged", this::user)).isEqualTo(a.user());
  }

  @Test
  void directoryIsAskedOnceAndWithNoTenantSet() throws SQLException {
    for (int i = 0; i < 20; i++) {
      tenants.call("a", this::user);
    }
    assertThat(lookups).hasValue(1);

    AtomicReference<Tenants> self = new AtomicReference<>();
    self.set(new Tenants(pools, id -> self.get().current().isEmpty() ? a.url() : null));
    assertThat(self.get().call("x", () -> self.get().call("y", self.get()::current))).hasValue("y");
  }

  @Test
  void answersExpireAndAreBoundedInNumber() {
    Tenants forgetful = new Tenants(pools, directory, Duration.ZERO, 100);
    forgetful.run("a", () -> {});
    catalog.remove("a");
    assertThatThrownBy(() -> forgetful.run("a", () -> {}))
        .isInstanceOf(UnknownTenantException.class);

    Tenants small = new Tenants(pools, directory, Duration.ofHours(1), 10);
    lookups.set(0);
    for (int i = 0; i < 200; i++) {
      catalog.put("t" + i % 100, b.url());
      small.run("t" + i % 100, () -> {});
    }
    assertThat(lookups).hasValueGreaterThanOrEqualTo(190);
  }

  @Test
  void directoryThatReentersFailsInsteadOfRecursing() {
    AtomicReference<Tenants> self = new AtomicReference<>();
    self.set(new Tenants(pools, id -> self.get().call(id, a::url)));
    assertThatThrownBy(() -> self.get().run("a", () -> {})).hasMessageContaining("looking it up");

    self.set(new Tenants(pools, id -> self.get().dataSource().getConnection().getCatalog()));
    assertThatThrownBy(() -> self.get().run("a", () -> {})).hasMessageContaining("catalog's");
  }

  @Test
  void directoryCanSupplyThePasswordSeparately() throws SQLException {
    Tenants withTokens =
        new Tenants(
            pools,
            new TenantDirectory() {
              @Override
              public String url(String tenant) {
                return a.bareJdbcUrl();
              }

              @Override
              public ConnectionString complete(String tenant, ConnectionString url) {
                return url.withUser(a.user()).withPasswordSupplier(tenant, a::password);
              }
            });
    assertThat(withTokens.call("a", () -> userOf(withTokens))).isEqualTo(a.user());
  }

  @Test
  void tenantFollowsWrappedExecutorsAndLeavesTheirThreads() throws Exception {
    ExecutorService plain = Executors.newSingleThreadExecutor();
    ExecutorService wrapped = tenants.wrap(plain);
    try {
      assertThat(tenants.call("a", () -> wrapped.submit(() -> user())).get()).isEqualTo(a.user());
      Executor executor = tenants.wrap((Executor) plain);
      assertThat(tenants.call("b", () -> CompletableFuture.supplyAsync(tenants::current, executor)))
          .succeedsWithin(PATIENCE)
          .isEqualTo(Optional.of("b"));
      assertThat(plain.submit(tenants::current).get()).isEmpty();
    } finally {
      wrapped.shutdown();
    }
  }

  @Test
  void taskCapturedWithNoTenantDoesNotAdoptItsRunners() {
    Runnable task = tenants.wrap(() -> assertThat(tenants.current()).isEmpty());
    tenants.run("a", task::run);
  }

  @Test
  void rotatedPasswordIsPickedUpWhileOldConnectionsKeepWorking() throws SQLException {
    Tenant tenant = server.newTenant();
    catalog.put("r", tenant.url());
    tenants.run(
        "r",
        () -> {
          TenantKey before = tenants.key();
          try (Connection old = tenants.dataSource().getConnection()) {
            server.execute("alter role " + tenant.user() + " password 'rotated'");
            assertFails("28P01", this::user);

            catalog.put("r", tenant.withPassword("rotated").url());
            assertThat(user()).isEqualTo(tenant.user());
            assertThat(old.isValid(10)).isTrue();
          }
          assertThat(tenants.key()).isEqualTo(before);
        });
  }

  @Test
  void passwordRotatedBehindPgBouncerIsPickedUp(@TempDir Path files) throws Exception {
    assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
    Tenant old = server.newTenant();
    Tenant rotated = old.withPassword("rotated");
    try (PgBouncer bouncer = new PgBouncer(files, List.of(old))) {
      catalog.put("r", bouncer.front(old, PgBouncer.Mode.TRANSACTION).url());
      tenants.run("r", () -> {});
      server.execute("alter role " + old.user() + " password 'rotated'");
      bouncer.restartFor(List.of(rotated));
      assertFails("08P01", () -> tenants.call("r", this::user));

      catalog.put("r", bouncer.front(rotated, PgBouncer.Mode.TRANSACTION).url());
      assertThat(tenants.call("r", this::user)).isEqualTo(old.user());
    }
  }

  @Test
  void offboardingLetsTheDatabaseBeDroppedAndForgetsTheTenant() throws SQLException {
    Tenant tenant = server.newTenantWithDatabase();
    catalog.put("gone", tenant.url());
    Tenants.Snapshot queued = tenants.call("gone", tenants::snapshot);
    queued.call(this::user);

    tenants.offboard(
        "gone",
        PATIENCE,
        () -> {
          assertFails("57P03", () -> tenants.call("gone", this::user));
          server.execute("drop database " + tenant.database());
          catalog.remove("gone");
        });

    assertThatThrownBy(() -> tenants.run("gone", () -> {}))
        .isInstanceOf(UnknownTenantException.class);
    assertFails("22004", () -> queued.call(this::user));
  }

  @Test
  void offboardingWorksAfterTheCatalogHasLetGo() throws SQLException {
    Tenant tenant = server.newTenant();
    catalog.put("gone", tenant.url());
    tenants.call("gone", this::user);
    catalog.remove("gone");
    AtomicInteger sessions = new AtomicInteger(-1);
    tenants.offboard("gone", PATIENCE, () -> sessions.set(server.sessions(tenant)));
    assertThat(sessions).hasValue(0);
  }

  @Test
  void lookupOverlappingARefreshIsNotRemembered() {
    AtomicReference<Tenants> self = new AtomicReference<>();
    self.set(
        new Tenants(
            pools,
            id -> {
              String url = catalog.remove(id);
              self.get().refresh(id);
              return url;
            }));
    self.get().run("a", () -> {});
    assertThatThrownBy(() -> self.get().run("a", () -> {}))
        .isInstanceOf(UnknownTenantException.class);
  }

  @Test
  void wrappedTaskAsksTheDirectoryAgainOnceTheAnswerIsOld() throws SQLException {
    Tenants forgetful = new Tenants(pools, directory, Duration.ZERO, 100);
    Tenants.Snapshot queued = forgetful.call("a", forgetful::snapshot);
    catalog.put("a", b.url());
    assertThat(queued.call(() -> userOf(forgetful))).isEqualTo(b.user());

    catalog.remove("a");
    assertThat(queued.call(forgetful::current)).hasValue("a");
    assertFails("22004", () -> queued.call(() -> userOf(forgetful)));
  }

  @Test
  void lookupInFlightLendsNothingOnceOffboardingHasReturned() throws Exception {
    catalog.put("gone", server.newTenant().url());
    AtomicBoolean holdNext = new AtomicBoolean();
    CompletableFuture<Void> answered = new CompletableFuture<>();
    CompletableFuture<Void> offboarded = new CompletableFuture<>();
    Tenants slow =
        new Tenants(
            pools,
            id -> {
              String url = catalog.get(id);
              if (holdNext.getAndSet(false)) {
                answered.complete(null);
                offboarded.join();
              }
              return url;
            });
    FutureTask<String> request =
        new FutureTask<>(
            () ->
                slow.call(
                    "gone",
                    () -> {
                      slow.refresh("gone");
                      holdNext.set(true);
                      return userOf(slow);
                    }));
    new Thread(request).start();
    assertThat(answered).succeedsWithin(PATIENCE);
    slow.offboard("gone", PATIENCE, () -> catalog.remove("gone"));
    offboarded.complete(null);
    assertThatThrownBy(request::get).hasMessageContaining("Unknown tenant");
    assertThat(pools.stats().usage().borrowed()).isZero();
  }

  @Test
  void offboardingAlsoDrainsTheDatabaseThatTheTenantHasJustLeft() throws SQLException {
    Tenant old = server.newTenantWithDatabase();
    catalog.put("moved", old.url());
    try (Connection running = tenants.call("moved", tenants.dataSource()::getConnection)) {
      catalog.put("moved", b.url());
      assertFails("HYT00", () -> tenants.offboard("moved", Duration.ofMillis(50), () -> {}));
      assertThat(running.isValid(10)).isTrue();
    }
    assertThat(tenants.call("b", this::user)).isEqualTo(b.user());
  }

  @Test
  void processesAgreeOnAKeyUntilTheSchemaIsRecreated() {
    Tenant tenant = server.newTenant();
    catalog.put("s", tenant.url());
    Tenants elsewhere = new Tenants(pools, directory, Duration.ZERO, 0);
    TenantKey first = tenants.call("s", tenants::key);
    assertThat(elsewhere.call("s", elsewhere::key)).isEqualTo(first);

    server.execute("drop schema %1$s; create schema authorization %1$s".formatted(tenant.user()));
    assertThat(elsewhere.call("s", elsewhere::key)).isNotEqualTo(first);
    assertFails("57P03", () -> elsewhere.connect(first));
  }

  @Test
  void keyWorksWhereTheClusterIdentifierIsHidden() {
    Tenant tenant = server.newTenantWithDatabase();
    server.execute(tenant.database(), "revoke all on function pg_control_system from public");
    catalog.put("h", tenant.url());
    assertThat(tenants.call("h", tenants::key).database()).contains(server.address());

    server.execute(
        tenant.database(), "revoke all on function pg_postmaster_start_time from public");
    tenants.refresh("h");
    assertThat(tenants.call("h", tenants::key).database()).contains(server.address());
  }

  @Test
  void keyNeedsNoSecondConnectionWhileTheScopeHoldsOne() throws SQLException {
    try (PoolRegistry single = PoolRegistry.builder().poolSize(1).build()) {
      Tenants tight = new Tenants(single, directory);
      TenantKey key = tight.call("a", tight::key);
      tight.run(
          "a",
          () -> {
            try (Connection held = tight.connect(key)) {
              tight.refresh("a");
              assertThat(tight.key()).isEqualTo(key);
              assertThat(held.isClosed()).isFalse();
            }
          });
    }
  }

  String user() throws SQLException {
    return userOf(tenants);
  }

  static String userOf(Tenants tenants) throws SQLException {
    try (Connection connection = tenants.dataSource().getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select current_user")) {
      row.next();
      return row.getString(1);
    }
  }

  static void assertFails(String state, ThrowingCallable work) {
    assertThatThrownBy(work)
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo(state));
  }
}
