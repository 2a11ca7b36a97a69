package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.Database;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.SessionReset;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.registry.Capacity;
import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PgBouncer.Mode;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.jdbc.PgConnection;

class PgBouncerTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();

  private final List<Tenant> tenants = server.newTenants(2);
  private final Tenant a = tenants.get(0);
  private final PoolRegistry pools = registries.build();
  private PgBouncer bouncer;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
    bouncer = new PgBouncer(directory, tenants);
  }

  @AfterEach
  void stop() {
    if (bouncer != null) {
      bouncer.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void concurrentTransactionsReachTheirTenantAndEndAsTold(Mode mode) throws Exception {
    for (Tenant tenant : tenants) {
      try (Database db = pools.connect(url(tenant, mode))) {
        db.execute("create table entry(kept boolean, owner text default session_user)");
      }
    }

    inThreads(
        8,
        thread -> {
          for (int i = 0; i < 20; i++) {
            try (Database db = pools.connect(url(tenants.get(thread % 2), mode))) {
              db.inTransaction(tx -> tx.execute("insert into entry values (?)", true));
              db.begin();
              db.execute("insert into entry values (?)", false);
            }
          }
        });

    for (Tenant tenant : tenants) {
      try (Database db = pools.connect(tenant.url())) {
        assertThat(db.query("select kept, owner, count(*) from entry group by 1, 2"))
            .containsExactly(Map.of("kept", true, "owner", tenant.user(), "count", 80L));
      }
    }
    assertThat(pools.stats().totals().discards()).isZero();
  }

  @Test
  void inTransactionModeThePoolerIsTheSharedBoundOfSeveralRegistries() throws Exception {
    List<PoolRegistry> fleet = List.of(pools, registries.build(), registries.build());

    try (SessionSampler sampler = server.sample(Duration.ofMillis(2), a)) {
      inThreads(
          12,
          thread -> {
            for (int i = 0; i < 10; i++) {
              try (Database db = fleet.get(thread % 3).connect(url(a, Mode.TRANSACTION))) {
                db.inTransaction(tx -> tx.query("select pg_sleep(0.005)"));
              }
            }
          });

      assertThat(sampler.peak()).isBetween(1, PgBouncer.SHARED_BOUND);
    }
    assertThat(fleet.stream().mapToInt(each -> each.stats().connections()).sum())
        .isGreaterThan(PgBouncer.SHARED_BOUND);
  }

  @Test
  void inSessionModeNoStateReachesTheNextBorrower() throws Exception {
    try (Database db = pools.connect(url(a, Mode.SESSION))) {
      int backend = pid(db);
      db.execute("set app.user_id = '7'; create temp table litter(); select pg_advisory_lock(77)");

      assertThat(pid(db)).isEqualTo(backend);
      assertThat(
              db.queryOne(
                      "select current_setting('app.user_id') as setting, to_regclass('litter') as temp,"
                          + " (select count(*) from pg_locks where locktype = 'advisory'"
                          + " and pid = pg_backend_pid()) as locks")
                  .orElseThrow()
                  .values())
          .containsExactly("", null, 0L);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aResetKeepsWhatTheStringConfigured(Mode mode) throws Exception {
    PoolRegistry resetting = registries.build(it -> it.sessionReset(SessionReset.ALWAYS));
    try (Database db = resetting.connect(url(a, mode) + "&application_name=billing")) {
      for (int i = 0; i < 8; i++) {
        assertThat(db.query("select current_setting(?) as name", "application_name"))
            .containsExactly(Map.of("name", "billing"));
      }
    }
    assertThat(resetting.stats().totals().resets()).isEqualTo(8);
    assertThat(resetting.stats().totals().logins()).isEqualTo(1);
  }

  @Test
  void aPoolerIsNoticedAtAnAddressThatHasJustLedToTheServer() throws Exception {
    Tenant pooled = bouncer.front(a, Mode.SESSION);
    String read = "select current_setting('application_name') as name from pg_roles limit 1";
    PoolRegistry resetting = registries.build(it -> it.sessionReset(SessionReset.ALWAYS));
    server.execute("create database \"%s\"".formatted(pooled.database()));
    try (Relay relay = Relay.to(server);
        Database db = resetting.connect(pooled.via(relay).url() + "?application_name=billing")) {
      db.query(read);
      // The direct connection stays out, so the next queries need a new one.
      try (Connection unused = db.getConnection()) {
        relay.retarget(pooled.port());
        for (int i = 0; i < 4; i++) {
          assertThat(db.query(read)).containsExactly(Map.of("name", "billing"));
        }
      }
      assertThat(resetting.stats().totals().resets()).isEqualTo(5);
      assertThat(resetting.stats().totals().logins()).isEqualTo(2);
    } finally {
      server.execute("drop database \"%s\" (force)".formatted(pooled.database()));
    }
  }

  @ParameterizedTest
  @EnumSource
  void closingAHandleCancelsItsQueryThroughThePooler(Mode mode) throws Exception {
    String sleeping =
        "select count(*) from pg_stat_activity where wait_event = 'PgSleep' and usename = '%s'"
            .formatted(a.user());
    Database db = pools.connect(url(a, mode));
    Future<?> query = inThread(() -> db.query("select pg_sleep(40)"));
    eventually(() -> assertThat(server.value(Long.class, sleeping)).isOne());

    db.close();

    assertThatThrownBy(() -> query.get(30, SECONDS)).hasCauseInstanceOf(SQLException.class);
    eventually(() -> assertThat(server.value(Long.class, sleeping)).isZero());
  }

  @ParameterizedTest
  @EnumSource
  void aRestartOfThePoolerFailsNoLaterRequest(Mode mode) throws Exception {
    int before = request(pools, url(a, mode));

    bouncer.close();
    bouncer.start();
    registries.skip(Duration.ofSeconds(1));

    assertThat(request(pools, url(a, mode))).isNotEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({"default_transaction_read_only, on", "search_path, elsewhere"})
  void aResetBringsBackNoDefaultThatHasSinceBeenDropped(String setting, String value)
      throws Exception {
    String read = "select current_setting('%s') as v".formatted(setting);
    server.execute("alter role %s set %s = %s".formatted(a.user(), setting, value));
    try (Database db = pools.connect(url(a, Mode.TRANSACTION))) {
      assertThat(db.query(read)).containsExactly(Map.of("v", value));
      server.execute("alter role %s reset all".formatted(a.user()));
      server.terminate(a);
      eventually(() -> assertThat(db.query(read)).doesNotContain(Map.of("v", value)));

      db.execute("set work_mem = '5MB'");

      assertThat(db.query(read)).doesNotContain(Map.of("v", value));
    }
  }

  @Test
  void aWrongPasswordFailsOnceAndSparesTheRightOne() throws Exception {
    assertThatThrownBy(() -> pools.connect(url(a.withPassword("wrong"), Mode.TRANSACTION)))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isIn("08P01", "28P01"))
        .hasMessageContaining("authentication failed");

    request(pools, url(a, Mode.TRANSACTION));
    assertThat(pools.stats().totals().failedLogins()).isOne();
    assertThat(pools.stats().pools()).isOne();
  }

  @Test
  void aDrainClosesOurConnectionsToThePoolerAndNotThePoolersOwn() throws Exception {
    int backend = request(pools, url(a, Mode.TRANSACTION));

    try (Drain ignored = pools.drain(url(a, Mode.TRANSACTION), Duration.ofSeconds(10))) {
      assertThat(pools.stats().connections()).isZero();
      assertThat(server.pids(a)).contains(backend);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theServersRoomIsNotTakenForThePoolers(Mode mode) throws Exception {
    try (Connection direct = a.open();
        Connection pooled = pools.dataSource(url(a, mode)).getConnection()) {
      assertThat(Capacity.free(new DriverConnection(direct.unwrap(PgConnection.class))))
          .isPresent();
      assertThat(Capacity.free(new DriverConnection(pooled.unwrap(PgConnection.class)))).isEmpty();
    }
  }

  /** Before 1.21, PgBouncer cannot follow named prepared statements from backend to backend. */
  private String url(Tenant tenant, Mode mode) {
    return bouncer.front(tenant, mode).url() + "?pgbouncer=" + (mode == Mode.TRANSACTION);
  }
}
