package io.rockpool.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.PoolRegistry;
import io.rockpool.fleet.Caller.Request;
import io.rockpool.fleet.Estate.Target;
import io.rockpool.testkit.Zipf;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** The soak's request threads, and the verdict on each of their errors. */
final class Traffic {
  private static final Set<String> CUT_SHORT = Set.of("08003", "08006", "57014");

  final List<Worker> workers = new ArrayList<>();
  final AtomicLong succeeded = new AtomicLong();
  final AtomicLong succeededForSharers = new AtomicLong();

  /** Failed requests by excuse. */
  final Map<String, Integer> excused = new ConcurrentSkipListMap<>();

  private final Estate estate;
  private final Excuses excuses;

  Traffic(Estate estate, PoolRegistry pools, Ledger ledger, Excuses excuses, int threads) {
    this.estate = estate;
    this.excuses = excuses;
    for (int i = 0; i < threads; i++) {
      workers.add(new Worker(new Caller(pools, ledger)));
    }
  }

  void start(Crew crew, Random seeds, List<Request> requests) {
    for (Worker worker : workers) {
      Random random = new Random(seeds.nextLong());
      // Most threads churn the pools. The rest keep a few warm, to race on the lock-free path.
      // A third of those that churn keep to the schema and row tenants, so that connections switch.
      int role = workers.indexOf(worker) % 4;
      List<Target> targets =
          role == 0 ? estate.targets.subList(0, 4) : role == 1 ? estate.sharers : estate.targets;
      Zipf ranks = new Zipf(targets.size(), 1.0, seeds.nextLong());
      worker.thread =
          crew.repeat(
              () ->
                  worker.request(
                      requests.get(random.nextInt(requests.size())), targets.get(ranks.next())));
    }
  }

  final class Worker {
    final Caller caller;
    final AtomicLong served = new AtomicLong();
    private final AtomicBoolean interruptUnseen = new AtomicBoolean();
    Thread thread;

    private Worker(Caller caller) {
      this.caller = caller;
    }

    /** False if the last interrupt has not come out of a request yet. */
    boolean interrupt() {
      boolean due = interruptUnseen.compareAndSet(false, true);
      if (due) {
        thread.interrupt();
      }
      return due;
    }

    void assertKeptItsInterrupts() {
      assertThat(interruptUnseen).as("an interrupt that no request gave back").isFalse();
    }

    private void request(Request request, Target target) {
      long start = excuses.now();
      try {
        caller.make(request, target);
        served.incrementAndGet();
        if (target.sharesLogin()) {
          succeededForSharers.incrementAndGet();
        }
        succeeded.incrementAndGet();
      } catch (SQLException e) {
        excused.merge(excuse(e, request, target, start), 1, Integer::sum);
        LockSupport.parkNanos(MILLISECONDS.toNanos(100));
      } catch (FaultyClock.Injected e) {
        excused.merge("error", 1, Integer::sum);
      }
      if (Thread.interrupted()) {
        interruptUnseen.set(false);
      }
    }

    private String excuse(SQLException error, Request request, Target target, long start) {
      String state = Excuses.hitPoolersOwnSet(error) ? "57014" : error.getSQLState();
      if ("57014".equals(state) && Thread.currentThread().isInterrupted()) {
        return "interrupt";
      } else if (state != null && CUT_SHORT.contains(state) && caller.wasRobbed()) {
        return "handle closed";
      } else if ("57014".equals(state) && caller.wasCancelled()) {
        return "cancel";
      }
      String excuse = excuses.of(error, target, start);
      if (excuse == null) {
        throw new AssertionError(
            "No fault explains %s from %s on %s (%s) after %d ms"
                .formatted(
                    state,
                    request,
                    target.name(),
                    target.route(),
                    (excuses.now() - start) / 1_000_000),
            error);
      }
      return excuse;
    }
  }
}
