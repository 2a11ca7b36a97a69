package io.rockpool.benchmarks.replay;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;

import io.rockpool.benchmarks.Workload;
import io.rockpool.internal.pool.Counters;
import io.rockpool.internal.pool.Limits;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Callers in a closed loop on the real state machine, with a model of what their steps cost. */
final class Simulation {
  // Processor time, client and server together: roughly what a small machine shows.
  private static final double LOGIN = 7.5e6;
  private static final double EXIT = 1.5e6;
  private static final double QUERY = 0.08e6;
  private static final int LOGIN_ROUND_TRIPS = 5;
  private static final int CORES = 2;

  /** The tenant of each request in the order of arrival, warm-up included. */
  final List<Integer> trace = new ArrayList<>();

  final Histogram latency = new Histogram(3);
  final Map<Integer, LongSummaryStatistics> latencyByTenant = new HashMap<>();
  int warmUpRequests;
  long logins;

  private final Processors machine = new Processors(CORES);
  private final Random noise = new Random(1);
  private final List<Caller> waiting = new ArrayList<>();
  private final Workload workload;
  private final double roundTrip;
  private final Target target;
  private final Pools<Object, Void> pools;

  /** One target stands for all: the state machine tells pools apart by key. */
  Simulation(Workload workload, long roundTripNanos, Target target) {
    this.workload = workload;
    this.roundTrip = (double) roundTripNanos;
    this.target = target;
    long hour = HOURS.toNanos(1);
    int total = Math.max(200, workload.budget());
    Limits limits = new Limits(1000, false, 1000, total, host -> workload.budget(), hour, hour);
    this.pools = new Pools<>(limits, machine::now, new Random(1));
  }

  void run(long warmUpNanos, long measuredNanos) {
    for (int thread = 0; thread < workload.threads(); thread++) {
      new Caller(workload.chooser(thread, 1)).begin();
    }
    every(5e6, pools::review);
    every(250e6, () -> close(pools.sweepConnections(), () -> {}));
    runUntil(warmUpNanos);
    latency.reset();
    latencyByTenant.clear();
    warmUpRequests = trace.size();
    long before = pools.counters().get(Counters.Event.LOGINS);
    runUntil(warmUpNanos + measuredNanos);
    logins = pools.counters().get(Counters.Event.LOGINS) - before;
  }

  /** The highest mean latency of a tenant with a handful of requests. */
  double worstTenantNanos() {
    return latencyByTenant.values().stream()
        .filter(waits -> waits.getCount() >= 5)
        .mapToDouble(LongSummaryStatistics::getAverage)
        .max()
        .orElse(Double.NaN);
  }

  private void runUntil(long end) {
    while (machine.now() < end) {
      machine.step();
      for (int i = 0; i < waiting.size(); i++) {
        if (waiting.get(i).isAnswered()) {
          waiting.remove(i).act();
          i = -1;
        }
      }
    }
  }

  private void every(double nanos, Runnable task) {
    machine.sleep(
        nanos,
        () -> {
          task.run();
          every(nanos, task);
        });
  }

  private void close(List<Slot> slots, Runnable then) {
    if (slots.isEmpty()) {
      then.run();
      return;
    }
    spend(
        EXIT * slots.size(),
        roundTrip,
        () -> {
          pools.closed(slots);
          then.run();
        });
  }

  private void spend(double work, double delay, Runnable then) {
    machine.work(work * (0.8 + 0.4 * noise.nextDouble()), () -> machine.sleep(delay, then));
  }

  private final class Caller {
    private final Workload.Chooser chooser;
    private @Nullable Request request;
    private long since;
    private int tenant;

    Caller(Workload.Chooser chooser) {
      this.chooser = chooser;
    }

    void begin() {
      since = machine.now();
      tenant = chooser.next(since);
      trace.add(tenant);
      PoolKey key = new PoolKey(new Login(0, tenant), SessionSettings.NONE);
      Pool pool = pools.find(key);
      Slot idle = pool == null ? null : pool.take(since);
      if (idle != null) {
        query(idle);
      } else {
        request = new Request(true, since, Long.MAX_VALUE);
        pools.enter(request, key, target, Math.min(10, workload.budget()), "");
        pools.ask(request, new Route(target.hosts().get(0), null, Map.of()), true, false);
        waiting.add(this);
      }
    }

    boolean isAnswered() {
      return request != null && request.answer() != Answer.WAIT;
    }

    void act() {
      Request mine = requireNonNull(request);
      switch (mine.answer()) {
        case OPEN -> {
          Slot victim = mine.victim();
          close(victim == null ? List.of() : List.of(victim), () -> logIn(mine));
        }
        case TAKE -> close(pools.leave(mine), () -> query(mine.slot()));
        default -> throw new IllegalStateException("Unexpected answer " + mine.answer());
      }
    }

    private void logIn(Request mine) {
      spend(
          LOGIN / 4,
          roundTrip,
          () -> {
            pools.heard(mine.slot());
            spend(
                LOGIN * 3 / 4,
                roundTrip * (LOGIN_ROUND_TRIPS - 1),
                () -> close(pools.opened(mine), this::act));
          });
    }

    private void query(Slot slot) {
      spend(
          QUERY,
          roundTrip + (double) workload.hold().toNanos(),
          () -> {
            long took = machine.now() - since;
            latency.recordValue(took);
            latencyByTenant.computeIfAbsent(tenant, t -> new LongSummaryStatistics()).accept(took);
            List<Slot> toClose = pools.release(slot, machine.now());
            // A waiter that the return has woken comes for the connection at once.
            waiting.stream()
                .map(caller -> requireNonNull(caller.request))
                .filter(waiter -> waiter.pool().equals(slot.pool()))
                .findFirst()
                .ifPresent(pools::keepTime);
            close(toClose, this::begin);
          });
    }
  }
}
