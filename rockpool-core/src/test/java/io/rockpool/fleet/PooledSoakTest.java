package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.Seams;
import io.rockpool.fleet.Caller.Request;
import io.rockpool.fleet.Estate.Target;
import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.PgBouncer.Mode;
import io.rockpool.testkit.SecondClient;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The requests and faults of {@link SoakTest} behind PgBouncer, while a second client searches the
 * backends for leftovers. It takes the same properties, and gives each mode a fifth of the time.
 */
class PooledSoakTest {
  private static final int SECONDS_ASKED =
      Math.max(2, Integer.getInteger("rockpool.soak.seconds", 5) / 5);
  private static final long SEED = Long.getLong("rockpool.soak.seed", 1);
  private static final Duration ACQUIRE_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(1);
  private static final int FEWEST_REQUESTS = 600;
  private static final int FEWEST_SEARCHES = 12;

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose Estate estate;

  private final FaultyClock clock = new FaultyClock();
  private final Ledger ledger = new Ledger();
  private final AtomicInteger searches = new AtomicInteger();
  private final PoolRegistry pools =
      registries.build(
          it ->
              Seams.clock(it, clock)
                  .maxPools(24)
                  .poolSize(3)
                  .maxConnections(16)
                  .acquireTimeout(ACQUIRE_TIMEOUT)
                  .idleTimeout(IDLE_TIMEOUT)
                  .maxLifetime(Duration.ofSeconds(3)));

  @ParameterizedTest
  @EnumSource
  void everyTenantKeepsToItsOwnAndLeavesNothingUnderChaos(Mode mode, @TempDir Path directory)
      throws Exception {
    assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
    estate = new Estate(8, mode, directory);
    Excuses excuses = new Excuses(estate, ACQUIRE_TIMEOUT);
    Traffic traffic = new Traffic(estate, pools, ledger, excuses, 16);
    Chaos chaos = new Chaos(estate, pools, ledger, excuses, traffic, clock);
    List<Tenant> logins = estate.sharers.stream().map(Target::tenant).distinct().toList();
    BooleanSupplier enough =
        () ->
            chaos.hasDoneEverything()
                && traffic.succeeded.get() >= FEWEST_REQUESTS
                && traffic.succeededForSharers.get() >= FEWEST_REQUESTS / 4
                && searches.get() >= FEWEST_SEARCHES;

    Random seeds = new Random(SEED);
    try (Crew watchers = new Crew("soak-watcher");
        Crew callers = new Crew("soak-caller")) {
      watchers.repeat(
          () -> {
            Registries.audit(pools);
            searchUnlessDisturbed(logins.get(searches.get() % logins.size()), excuses);
            Thread.sleep(20);
          });
      traffic.start(callers, seeds, requests(mode));
      BooleanSupplier failed = () -> watchers.hasFailed() || callers.hasFailed();
      try (Crew faults = new Crew("soak-chaos")) {
        chaos.startBehindPooler(faults, seeds, Math.min(3000, SECONDS_ASKED * 100));
        watch(
            SECONDS_ASKED,
            chaos::hasDoneEverything,
            () -> failed.getAsBoolean() || faults.hasFailed());
      }
      // A restart can spoil most of a short run, so the traffic may go on without faults.
      watch(0, enough, failed);
    }
    System.out.printf(
        "Soak behind PgBouncer, %s: %s requests succeeded, %s of schema and row tenants;"
            + " failed and explained: %s; %s; %s searches; %s%n",
        mode,
        traffic.succeeded,
        traffic.succeededForSharers,
        traffic.excused,
        chaos.happened,
        searches,
        ledger);

    assertThat(enough.getAsBoolean()).as("enough requests, faults and searches").isTrue();
    traffic.workers.forEach(Traffic.Worker::assertKeptItsInterrupts);
    comeToRest();
    for (Tenant login : logins) {
      search(login, Estate.POOLED_BACKENDS);
    }
    ledger.collect(estate.server, estate.sharedDatabase);
    ledger.verify();
    assertThat(Ledger.sharedBackends(estate.server, estate.sharedDatabase))
        .as("backends that wrote for several tenants")
        .isPositive();
  }

  /**
   * {@code DISCARD ALL} cannot run in a transaction, so a tenant may be refused it. What a borrower
   * itself gives a session is beyond any reset in transaction mode.
   */
  private static List<Request> requests(Mode mode) {
    Set<Request> requests = EnumSet.complementOf(EnumSet.of(Request.DISCARD_ALL));
    if (mode == Mode.TRANSACTION) {
      requests.remove(Request.LEAVE_STATE);
    }
    return List.copyOf(requests);
  }

  /** Returns after this time, or on a slow machine up to a minute later, with enough done. */
  private static void watch(int seconds, BooleanSupplier enough, BooleanSupplier failed)
      throws InterruptedException {
    long end = System.nanoTime() + SECONDS.toNanos(seconds);
    long over;
    do {
      Thread.sleep(50);
      over = System.nanoTime() - end;
    } while (!failed.getAsBoolean()
        && over < SECONDS.toNanos(60)
        && (over < 0 || !enough.getAsBoolean()));
  }

  private void searchUnlessDisturbed(Tenant login, Excuses excuses) throws SQLException {
    long start = excuses.now() - SECONDS.toNanos(1);
    try {
      search(login, 1);
      searches.incrementAndGet();
    } catch (SQLException e) {
      if (!excuses.hit(Excuses.SERVER, start) && !excuses.hit(login.user(), start)) {
        throw e;
      }
    }
  }

  /** It logs in each time, because in session mode that is how a client gets a used backend. */
  private void search(Tenant login, int backends) throws SQLException {
    try (SecondClient second =
        new SecondClient(estate.front(login), backends, "app.tenant", "soak.mark")) {
      assertThat(second.leftovers()).as("leftovers on the backends of %s", login).isEmpty();
    }
  }

  private void comeToRest() {
    eventually(
        () -> {
          System.gc();
          clock.skip(IDLE_TIMEOUT);
          registries.sweep();
          RegistryStats stats = pools.stats();
          assertThat(List.of(stats.pools(), stats.handles(), stats.connections(), stats.waiters()))
              .containsOnly(0);
          assertThat(estate.relay.open()).isZero();
        });
  }
}
