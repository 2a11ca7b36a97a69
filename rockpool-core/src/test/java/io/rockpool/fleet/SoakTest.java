package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.LogCapture;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.Seams;
import io.rockpool.fleet.Caller.Request;
import io.rockpool.fleet.Estate.Target;
import io.rockpool.fleet.Traffic.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * 64 threads on 1,000 targets under small bounds, while everything that can go wrong does. For ten
 * minutes: {@code mvn verify -pl rockpool-core -am -Dtest=SoakTest
 * -Dsurefire.failIfNoSpecifiedTests=false -Drockpool.soak.seconds=600}. {@code rockpool.soak.seed}
 * picks other requests and faults; how they interleave is the scheduler's choice.
 */
class SoakTest {
  private static final int SECONDS_ASKED = Integer.getInteger("rockpool.soak.seconds", 5);
  private static final long SEED = Long.getLong("rockpool.soak.seed", 1);
  private static final Duration ACQUIRE_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(1);

  /** The faults that some caller must have met as an error. */
  private static final Set<String> FELT =
      Set.of("restart", "network", "drain", "interrupt", "cancel", "error");

  private static final int FEWEST_REQUESTS = 1000;
  private static final int FOOTPRINTS = Math.max(6, Math.min(30, SECONDS_ASKED / 2));

  @RegisterExtension final Registries registries = new Registries();
  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool");
  @AutoClose final Estate estate = new Estate(1000);

  private final FaultyClock clock = new FaultyClock();
  private final Ledger ledger = new Ledger();
  private final Excuses excuses = new Excuses(estate, ACQUIRE_TIMEOUT);
  private final PoolRegistry pools =
      registries.build(
          it ->
              Seams.nameLookup(Seams.clock(it, clock), Strangers::addressesOf)
                  .maxPools(12)
                  .poolSize(3)
                  .maxConnectionsPerServer(8)
                  .maxConnections(12)
                  .acquireTimeout(ACQUIRE_TIMEOUT)
                  .idleTimeout(IDLE_TIMEOUT)
                  .maxLifetime(Duration.ofSeconds(3)));
  private final Traffic traffic = new Traffic(estate, pools, ledger, excuses, 64);
  private final Chaos chaos = new Chaos(estate, pools, ledger, excuses, traffic, clock);
  private final List<Footprint> underLoad = new ArrayList<>();

  @Test
  void everyPromiseHoldsUnderChaos() throws Exception {
    Caller warmUp = new Caller(pools, ledger);
    for (Request request : Request.values()) {
      warmUp.make(request, estate.targets.get(0));
      for (Target sharer : estate.sharers.subList(0, 8)) {
        warmUp.make(request, sharer);
      }
    }
    comeToRest();
    Footprint start = Footprint.take();
    report("seed " + SEED + ", at rest: " + start);

    try (Census census = new Census(estate, excuses, pools.stats().limits())) {
      soak(census);
      report(
          "%s requests succeeded, %s of schema and row tenants; failed and explained: %s"
              .formatted(traffic.succeeded, traffic.succeededForSharers, traffic.excused));
      report(chaos.happened + "; " + census + "; " + ledger);
      census.assertWasNotBlind();
    }

    for (String database : estate.databases()) {
      ledger.collect(estate.server, database);
    }
    ledger.verify();
    long shared = Ledger.sharedBackends(estate.server, estate.sharedDatabase);
    report(shared + " backends wrote for several tenants");
    assertThat(shared).as("backends that were switched between tenants").isPositive();
    assertThat(chaos.happened).containsOnlyKeys(Chaos.Kind.values());
    assertThat(traffic.excused.keySet()).containsAll(FELT);
    assertThat(traffic.succeeded).hasValueGreaterThanOrEqualTo(FEWEST_REQUESTS);
    assertThat(traffic.succeededForSharers).hasValueGreaterThanOrEqualTo(FEWEST_REQUESTS / 4);
    assertThat(traffic.excused.getOrDefault("deadline", 0).longValue())
        .as("requests that waited in vain")
        .isLessThan(traffic.succeeded.get() / 2);

    comeToRest();
    RegistryStats.Totals totals = pools.stats().totals();
    report(totals.toString());
    // An error can make a thread drop what it was just being handed, or was giving back.
    int errors = chaos.happened.get(Chaos.Kind.ERROR);
    assertThat(totals.leakedHandles() - chaos.abandonedHandles.get())
        .as("handles lost")
        .isBetween(0L, (long) errors);
    assertThat(totals.leakedConnections() - chaos.abandonedConnections.get())
        .as("connections lost")
        .isBetween(0L, (long) errors);
    assertThat(totals.poolEvictions()).isPositive();
    assertThat(totals.connectionEvictions()).isPositive();
    assertThat(log.containing("Housekeeping failed")).isEmpty();
    Footprint.assertLevel(underLoad);
    // With the registry still open, so that nothing can hide in it.
    eventually(() -> Footprint.take().assertBackTo(start));
    report("at rest again: " + Footprint.take());
  }

  private void soak(Census census) throws Exception {
    Random seeds = new Random(SEED);
    try (Crew watchers = new Crew("soak-watcher");
        Crew callers = new Crew("soak-caller")) {
      watchers.repeat(
          () -> {
            Registries.audit(pools);
            assertThat(pools.stats().pools())
                .isLessThanOrEqualTo(pools.stats().limits().maxPools());
            census.sample();
            Thread.sleep(10);
          });
      traffic.start(callers, seeds, List.of(Request.values()));
      try (Crew faults = new Crew("soak-chaos")) {
        chaos.start(faults, seeds, Math.min(3000, SECONDS_ASKED * 100));
        watch(() -> watchers.hasFailed() || callers.hasFailed() || faults.hasFailed());
      }
      // Once the faults are over, every thread is served again.
      for (Worker worker : traffic.workers) {
        worker.served.set(0);
      }
      for (Worker worker : traffic.workers) {
        eventually(() -> assertThat(worker.served.get() > 1 || callers.hasFailed()).isTrue());
      }
    }
    traffic.workers.forEach(Worker::assertKeptItsInterrupts);
  }

  /** Returns after the time asked, or on a slow machine up to a minute later, with enough done. */
  private void watch(BooleanSupplier failed) throws InterruptedException {
    long start = System.nanoTime();
    long asked = SECONDS.toNanos(SECONDS_ASKED);
    while (!failed.getAsBoolean()) {
      Thread.sleep(50);
      long elapsed = System.nanoTime() - start;
      if (underLoad.size() < FOOTPRINTS && elapsed >= asked * (underLoad.size() + 1) / FOOTPRINTS) {
        Footprint now = Footprint.take();
        underLoad.add(now);
        report(
            "%d s, %s requests: %s"
                .formatted(NANOSECONDS.toSeconds(elapsed), traffic.succeeded, now));
      }
      boolean enough =
          chaos.hasDoneEverything()
              && traffic.excused.keySet().containsAll(FELT)
              && traffic.succeeded.get() >= FEWEST_REQUESTS
              && traffic.succeededForSharers.get() >= FEWEST_REQUESTS / 4;
      if (underLoad.size() == FOOTPRINTS && (enough || elapsed > asked + SECONDS.toNanos(60))) {
        return;
      }
    }
  }

  /** Lets the registry shed its abandoned handles, its connections and its pools by itself. */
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
          assertThat(estate.server.sessions(estate.everybody().map(Target::tenant).toList()))
              .isZero();
        });
  }

  private static void report(String line) {
    System.out.println("Soak: " + line);
  }
}
