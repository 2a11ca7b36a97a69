package io.rockpool.benchmarks;

import io.rockpool.benchmarks.Workload.Chooser;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.testkit.Tenant;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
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
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Drives a scenario's requests through one contender, which it starts and closes. A run throws if
 * any answer was wrong, or if a request failed where no contender has to evict anything.
 */
final class Load implements AutoCloseable {
  private static final ThreadMXBean CLOCKS = ManagementFactory.getThreadMXBean();
  private static final long WIND_DOWN_MILLIS = 100;

  /** Threads start this far apart among the items, so that they seldom want the same row. */
  private static final int STAGGER = 61;

  private final Scenario scenario;
  private final List<Target> targets;
  private final Supplier<Watch> watches;
  private final Service service;
  private volatile @Nullable WrongAnswer wrongAnswer;

  /** What one thread does until the run ends. */
  private interface Caller {
    void call(int thread, long originNanos, Tally tally);
  }

  /** Takes {@link Scenario#logins} logins, and something that starts a watch for each run. */
  Load(Scenario scenario, Entrant entrant, List<Tenant> logins, Supplier<Watch> watches)
      throws SQLException {
    this.scenario = scenario;
    this.watches = watches;
    targets = scenario.targets(logins);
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
          for (int serial = thread * STAGGER; began < endNanos; serial++) {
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
    } catch (WrongAnswer e) {
      wrongAnswer = e;
      return e;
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
    Watch watch = watches.get();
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
                long start = origin.join();
                long cpuNanos = CLOCKS.getCurrentThreadCpuTime();
                caller.call(thread, start, tally);
                tally.spent(CLOCKS.getCurrentThreadCpuTime() - cpuNanos);
                return tally;
              },
              threads));
    }
    origin.complete(System.nanoTime());
    parkUntil(origin.join() + from);
    watch.mark();
    parkUntil(origin.join() + to);
    watch.mark();
    // Some peers strand their waiters once the traffic stops. Their wait so far has been counted.
    threads.shutdown();
    if (!threads.awaitTermination(WIND_DOWN_MILLIS, TimeUnit.MILLISECONDS)) {
      threads.shutdownNow();
    }
    Tally total = new Tally(targets.size(), from, to);
    tallies.forEach(tally -> total.add(tally.join()));
    Result result = watch.finish(total);
    WrongAnswer wrong = wrongAnswer;
    if (wrong != null) {
      throw wrong;
    } else if (total.firstFailure() != null && scenario.steady()) {
      throw new SQLException("A request failed", total.firstFailure());
    } else if (total.firstFailure() != null) {
      System.err.println("  first failure: " + total.firstFailure());
    }
    return result;
  }

  static void parkUntil(long nanos) {
    for (long left; (left = nanos - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }
}
