package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.jspecify.annotations.Nullable;

/**
 * The policy at a full budget: which connection to close for another pool, and when waiting is
 * cheaper. It only judges, and {@link Dispatcher} acts. Needs the lock.
 *
 * <p>A connection's worth is the number of logins that it is expected to save: its pool's
 * popularity times its {@link Demand#share}. The connections of one-off visitors, and the spare
 * ones of pools that have grown too far, are worth least.
 */
final class Victims {
  /** This much time ages the forecast as much as replacing every connection once does. */
  private static final double QUIET_TURNOVER = MILLISECONDS.toNanos(60_000);

  /** How long a connection that {@code connect} opened is kept for its handle's first query. */
  private static final long FIRST_QUERY = MILLISECONDS.toNanos(50);

  /** A pool that has waited this long without a connection may take one that others wait for. */
  private static final long STARVING = MILLISECONDS.toNanos(60);

  /** The longest that waiters rely on their own pool's connections while none is returned. */
  private static final long STALLED = MILLISECONDS.toNanos(100);

  /**
   * A pool's extra connection must be worth this many times its victim. Otherwise two pools of
   * about equal worth would keep taking the connection from each other.
   */
  private static final double MARGIN = 2;

  // These are the times that a login is given before another may take its slot.
  private static final long QUICK_ANSWER = MILLISECONDS.toNanos(150);
  private static final long SLOW_ANSWER = MILLISECONDS.toNanos(1000);

  private final Forecast forecast = new Forecast();

  /** An idle connection and its worth. */
  record Candidate(Slot slot, double worth) {}

  /** Finds the idle connection that will be missed least, among those that fit the need. */
  @Nullable Candidate findCheapest(Need need, long now) {
    Slot cheapest = null;
    double least = Double.POSITIVE_INFINITY;
    for (Slot slot : need.budget().slots) {
      if (slot.state() == Slot.IDLE && !awaitsFirstQuery(slot, now) && need.fits(slot)) {
        Supply supply = slot.supply();
        update(supply, now);
        double worth = slot.retired ? 0 : worth(supply, supply.live(), slot.gate);
        if (worth < least) {
          cheapest = slot;
          least = worth;
        }
      }
    }
    return cheapest == null ? null : new Candidate(cheapest, least);
  }

  /**
   * Finds the login on another route that has waited longest for a server that may never answer, if
   * it has had its time. A route that has been cut short itself must leave others more time, so
   * that slow servers get through as well.
   */
  static @Nullable Slot findOverdue(Need need, LoginGate forGate, boolean unprovenOnly, long now) {
    Slot oldest = null;
    for (Slot slot : need.budget().slots) {
      long allowed = slot.heard || forGate.suspect ? SLOW_ANSWER : QUICK_ANSWER;
      if (slot.state() == Slot.OPENING
          && slot.gate != forGate
          && (!slot.gate.proven || (!slot.heard && !unprovenOnly))
          && slot.gate.isOverdue(slot, allowed, now)
          && (oldest == null || slot.openingSince - oldest.openingSince < 0)
          && need.fits(slot)) {
        oldest = slot;
      }
    }
    return oldest;
  }

  /**
   * The worth that a victim must stay under for this waiting pool to take it. It is infinite if the
   * pool must have a connection, and zero if it had better wait for one of its own.
   */
  double worthLimit(Pool pool, LoginGate gate, long now) {
    Supply supply = pool.supply();
    int live = supply.live();
    // Taking a victim costs this caller a login, and the victim's pool another one later.
    double cost = 2 * gate.missNanos;
    long stalled = Math.min(pool.longestWait(now), now - supply.progressAt);
    if (live == 0
        || supply.waiting() * supply.demand.holdNanos() / live > cost
        || (stalled > Math.min((long) cost, STALLED) && !supply.isLoggingIn())) {
      return Double.POSITIVE_INFINITY;
    }
    // Taking a one-off visitor's cheap connection makes the next visitor displace a better one, so
    // the extra connection must also be worth more than the usual victim.
    double limit = worth(supply, live + 1, gate) / MARGIN;
    return limit > Math.max(1, gate.server.usualVictimWorth) ? limit : 0;
  }

  /** Whether a returned connection must go to this pool, although its own pool has waiters. */
  boolean mustYield(Slot slot, Pool other, long now) {
    return !other.supply().hasLive()
        && other.longestWait(now) > STARVING
        && now - slot.openedAt > STARVING;
  }

  /** Notes that a connection was closed for another pool. */
  void moved(Slot victim, Pool to, Server server, int connections, long now) {
    if (!to.hasLive()) {
      update(victim.supply(), now);
      double worth = worth(victim.supply(), victim.supply().live() + 1, victim.gate);
      double usual = server.usualVictimWorth;
      // These two steps balance where one victim in ten is worth more than the estimate.
      server.usualVictimWorth = worth > usual ? Math.min(worth, usual * 1.2 + 1) : usual * 0.98;
    }
    forecast.grow(1.0 / connections);
  }

  void timePassed(long nanos) {
    forecast.grow(nanos / QUIET_TURNOVER);
  }

  /** Takes in the latest borrows, which {@link #worthLimit} relies on. */
  void update(Supply supply, long now) {
    supply.demand.update(supply.slots, forecast, now);
  }

  private double worth(Supply supply, int nth, LoginGate gate) {
    return forecast.popularity(supply.demand.history) * supply.demand.share(nth, gate.missNanos);
  }

  private static boolean awaitsFirstQuery(Slot slot, long now) {
    return slot.uses == 0 && now - slot.openedAt < FIRST_QUERY && slot.pool.isActive();
  }
}
