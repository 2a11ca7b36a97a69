package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.SECONDS;

/** How much a pool is used, and what each of its connections adds. Needs the lock. */
final class Demand {
  private static final double LOAD_WINDOW = SECONDS.toNanos(1);

  final Forecast.History history = new Forecast.History();

  // These sums fade, so that they cover about the last LOAD_WINDOW.
  private double recentUses;
  private double recentBusyNanos;
  private long loadAt;

  /** Takes in what the pool's borrowers have counted on their slots since the last call. */
  void update(Slot[] slots, Forecast forecast, long now) {
    long uses = 0;
    long busyNanos = 0;
    for (Slot slot : slots) {
      long slotUses = slot.uses;
      long slotBusyNanos = slot.busyNanos;
      uses += slotUses - slot.countedUses;
      busyNanos += slotBusyNanos - slot.countedBusyNanos;
      slot.countedUses = slotUses;
      slot.countedBusyNanos = slotBusyNanos;
    }
    if (uses > 0) {
      forecast.used(history, uses);
    }
    double kept = recentUses == 0 ? 0 : Math.exp(-Math.max(0, now - loadAt) / LOAD_WINDOW);
    recentUses = recentUses * kept + uses;
    recentBusyNanos = recentBusyNanos * kept + busyNanos;
    loadAt = now;
  }

  double holdNanos() {
    return recentUses < 1e-9 ? 0 : recentBusyNanos / recentUses;
  }

  /**
   * What the pool's {@code nth} connection saves per request, as a share of one miss. The first
   * saves the whole miss. Another saves the queueing behind the rest, by Erlang's formulas, but no
   * more than a miss for each request that would find them all busy.
   */
  double share(int nth, double missNanos) {
    if (nth <= 1) {
      return 1;
    }
    double load = recentBusyNanos / LOAD_WINDOW;
    double blocked = 1;
    for (int servers = 1; servers < nth; servers++) {
      blocked = nextBlocked(blocked, servers, load);
    }
    if (load >= nth - 1) {
      return blocked;
    }
    double saved =
        queueing(blocked, nth - 1, load) - queueing(nextBlocked(blocked, nth, load), nth, load);
    return Math.min(blocked, saved * holdNanos() / missNanos);
  }

  /** Computes Erlang's B formula from its value for one server fewer. */
  private static double nextBlocked(double blocked, int servers, double load) {
    return load * blocked / (servers + load * blocked);
  }

  /** Computes the mean wait, in hold times, by Erlang's C formula. */
  private static double queueing(double blocked, int servers, double load) {
    return blocked / (1 - load / servers * (1 - blocked)) / (servers - load);
  }
}
