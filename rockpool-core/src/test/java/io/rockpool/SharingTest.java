package io.rockpool;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Targets that differ only in their session settings, on the connections of one login. */
@Timeout(60)
class SharingTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  private final Tenant login = server.newTenantWithDatabase();

  @Test
  void aNewTargetOfAKnownLoginNeedsNoLoginEvenAsPoolsAreEvicted() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2));
    for (int tenant = 0; tenant < 100; tenant++) {
      assertServes(pools, tenant);
    }

    RegistryStats.Totals totals = pools.stats().totals();
    assertThat(totals.logins()).isEqualTo(2);
    assertThat(totals.moves()).isEqualTo(98);
    assertThat(totals.borrows()).isEqualTo(100);
    assertThat(totals.poolEvictions()).isEqualTo(98);
    assertThat(server.sessions(login)).isOne();
  }

  @Test
  void everyAnswerNamesItsTenantAmongManyThreadsWithinTheBudget() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(20).maxConnectionsPerServer(6));
    try (SessionSampler sessions = server.sample(ofMillis(2), login)) {
      inThreads(
          12,
          thread -> {
            Random random = new Random(thread);
            for (int i = 0; i < 200; i++) {
              assertServes(pools, random.nextInt(1 + random.nextInt(60)));
            }
          });
      assertThat(sessions.peak()).isBetween(2, 6);
    }
    assertThat(pools.stats().totals().logins()).isLessThan(20);
  }

  @Test
  void anotherPasswordOrParameterNeverGetsTheConnections() throws Exception {
    PoolRegistry pools = registries.build();
    assertServes(pools, 0);
    assertServes(pools, 1);
    Set<Integer> shared = server.pids(login);

    assertThatThrownBy(() -> pools.connect(url(login.withPassword("wrong"), 2)))
        .hasFieldOrPropertyWithValue("SQLState", "28P01");
    assertThat(request(pools, url(login, 2) + "&prepareThreshold=1")).isNotIn(shared);
  }

  @Test
  void behindAPoolerTargetsShareConnectionsToo(@TempDir Path directory) throws Exception {
    assumeTrue(PgBouncer.isInstalled());
    try (PgBouncer pooler = new PgBouncer(directory, List.of(login))) {
      PoolRegistry pools = registries.build();
      String url =
          pooler.front(login, PgBouncer.Mode.TRANSACTION).url()
              + "?prepareThreshold=0&application_name=t";
      for (int i = 0; i < 8; i++) {
        try (Database db = pools.connect(url + i % 4)) {
          assertThat(db.query("show application_name"))
              .containsExactly(Map.of("application_name", "t" + i % 4));
        }
      }
      assertThat(pools.stats().totals().moves()).isEqualTo(5);
      assertThat(pools.stats().totals().logins()).isEqualTo(2);
    }
  }

  @Test
  void aValueThatTheServerRejectsFailsItsOwnTargetOnly() throws Exception {
    PoolRegistry pools = registries.build();
    assertServes(pools, 0);
    assertServes(pools, 1);

    assertThatThrownBy(() -> request(pools, login.url() + "?currentSchema=a%20b"))
        .isInstanceOf(SQLException.class)
        .hasMessageContaining("search_path");

    assertServes(pools, 1);
    assertServes(pools, 2);
  }

  @Test
  void drainingOneTargetWaitsForItAloneWhileItsNeighboursWork() throws Exception {
    PoolRegistry pools = registries.build();
    assertServes(pools, 0);
    try (Connection neighbour = pools.dataSource(url(login, 1)).getConnection()) {
      Connection own = pools.dataSource(url(login, 2) + "&application_name=job").getConnection();
      int backend = pid(own);
      Future<Drain> drain = inThread(() -> pools.drainTarget(url(login, 2), ofSeconds(50)));
      eventually(
          () ->
              assertThatThrownBy(() -> request(pools, url(login, 2)))
                  .hasFieldOrPropertyWithValue("SQLState", "57P03"));
      assertThat(drain).isNotDone();

      own.close();
      try (Drain unused = drain.get(20, SECONDS)) {
        assertThat(server.pids(login)).doesNotContain(backend).contains(pid(neighbour));
        assertServes(pools, 0);
        assertServes(pools, 3);
      }
    }
    assertServes(pools, 2);
  }

  @Test
  void drainingALoginsLastTargetClosesWhatEvictedOnesLeft() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2));
    assertServes(pools, 0);
    try (Connection unused = pools.dataSource(url(login, 1)).getConnection()) {
      assertServes(pools, 2);
    }
    assertServes(pools, 1);
    request(pools, server.newTenant().url());
    assertThat(server.sessions(login)).isEqualTo(2);

    try (Drain unused = pools.drainTarget(url(login, 1), ofSeconds(20))) {
      assertThat(server.sessions(login)).isZero();
    }
  }

  @Test
  void drainingEverythingLeavesNoConnectionUntilItIsLifted() throws Exception {
    PoolRegistry pools = registries.build();
    Tenant other = server.newTenant();
    assertServes(pools, 0);
    assertServes(pools, 1);
    request(pools, other.url());

    try (Drain unused = pools.drainAll(ofSeconds(20))) {
      assertThat(server.sessions(login, other)).isZero();
      assertThatThrownBy(() -> request(pools, other.url()))
          .hasFieldOrPropertyWithValue("SQLState", "57P03");
    }
    assertServes(pools, 1);
  }

  private void assertServes(PoolRegistry pools, int tenant) throws SQLException {
    try (Database db = pools.connect(url(login, tenant))) {
      assertThat(db.query("show search_path")).containsExactly(Map.of("search_path", "t" + tenant));
    }
  }

  private static String url(Tenant login, int tenant) {
    return login.url() + "?currentSchema=t" + tenant;
  }
}
