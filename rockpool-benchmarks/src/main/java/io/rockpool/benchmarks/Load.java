package io.rockpool.benchmarks;

import io.rockpool.benchmarks.Workload.Chooser;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Drives a scenario's requests through one contender, which it starts and closes. */
final class Load implements AutoCloseable {
  private static final long WIND_DOWN_MILLIS = 100;

  private final Site site;
  private final Scenario scenario;
  private final List<Target> targets;
  private final List<Tenant> roles;
  private final Service service;

  /** What one thread does until the run ends. */
  private interface Caller {
    void call(int thread, long originNanos, Tally tally);
  }

  Load(Site site, Scenario scenario, Entrant entrant, List<Target> targets) throws SQLException {
    this.site = site;
    this.scenario = scenario;
    this.targets = targets;
    roles = targets.stream().map(Target::login).distinct().toList();
    service = Service.start(entrant, scenario, targets);
  }

  /** Each thread sends its next request as soon as it has an answer. */
  Result flatOut(Duration warmUp, Duration window, long seed)
      throws SQLException, InterruptedException {
    long endNanos = warmUp.plus(window).toNanos();
    List<Chooser> choosers = choosers(seed);
    return run(
        warmUp,
        window,
        (thread, origin, tally) -> {
          Chooser chooser = choosers.get(thread);
          long began = System.nanoTime() - origin;
          for (int serial = thread; began < endNanos; serial++) {
            int tenant = chooser.next(began);
            Exception failure = attempt(thread, tenant, serial);
            long ended = System.nanoTime() - origin;
            tally.record(tenant, began, ended, failure);
            began = ended;
          }
        });
  }

  /** Requests are due at even intervals, and their latency counts from then, sent or not. */
  Result paced(double rate, Duration warmUp, Duration window, long seed)
      throws SQLException, InterruptedException {
    long endNanos = warmUp.plus(window).toNanos();
    double gapNanos = 1e9 / rate;
    List<Chooser> choosers = choosers(seed);
    int[] arrivals =
        IntStream.range(0, (int) Math.ceil(endNanos / gapNanos))
            .map(i -> choosers.get(i % choosers.size()).next((long) (i * gapNanos)))
            .toArray();
    AtomicInteger next = new AtomicInteger();
    return run(
        warmUp,
        window,
        (thread, origin, tally) -> {
          for (int i; (i = next.getAndIncrement()) < arrivals.length; ) {
            long due = (long) (i * gapNanos);
            parkUntil(origin + due);
            boolean over = System.nanoTime() - origin >= endNanos;
            Exception failure = over ? null : attempt(thread, arrivals[i], i);
            tally.record(arrivals[i], due, System.nanoTime() - origin, failure);
          }
        });
  }

  void request(int thread, int tenant, int serial) throws SQLException, InterruptedException {
    service.request(thread, targets.get(tenant), serial % Site.ITEMS);
  }

  @Override
  public void close() throws SQLException {
    service.close();
  }

  private @Nullable Exception attempt(int thread, int tenant, int serial) {
    try {
      request(thread, tenant, serial);
      return null;
    } catch (SQLException | InterruptedException | RuntimeException e) {
      return e; // Interrupts come only after the end, where the thread stops anyway.
    }
  }

  private List<Chooser> choosers(long seed) {
    return IntStream.range(0, scenario.workload().threads())
        .mapToObj(thread -> scenario.workload().chooser(thread, seed))
        .toList();
  }

  private Result run(Duration warmUp, Duration window, Caller caller)
      throws SQLException, InterruptedException {
    if (scenario.request().writes()) {
      site.emptySales(roles.get(0));
    }
    long from = warmUp.toNanos();
    long to = from + window.toNanos();
    CompletableFuture<Long> origin = new CompletableFuture<>();
    List<CompletableFuture<Tally>> tallies = new ArrayList<>();
    ExecutorService threads = Executors.newCachedThreadPool();
    for (int i = 0; i < scenario.workload().threads(); i++) {
      int thread = i;
      tallies.add(
          CompletableFuture.supplyAsync(
              () -> {
                Tally tally = new Tally(targets.size(), from, to);
                caller.call(thread, origin.join(), tally);
                return tally;
              },
              threads));
    }
    SessionSampler sampler = site.sample(roles);
    long logins;
    try (sampler) {
      origin.complete(System.nanoTime());
      parkUntil(origin.join() + from);
      long before = site.logins();
      parkUntil(origin.join() + to);
      logins = site.logins() - before;
    }
    // Some peers strand their waiters once the traffic stops. Their wait so far has been counted.
    threads.shutdown();
    if (!threads.awaitTermination(WIND_DOWN_MILLIS, TimeUnit.MILLISECONDS)) {
      threads.shutdownNow();
    }
    Tally total = new Tally(targets.size(), from, to);
    tallies.forEach(tally -> total.add(tally.join()));
    if (total.firstFailure() != null) {
      System.err.println("  first failure: " + total.firstFailure());
    }
    return total.result(logins, sampler.peak());
  }

  static void parkUntil(long nanos) {
    for (long left; (left = nanos - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }
}
