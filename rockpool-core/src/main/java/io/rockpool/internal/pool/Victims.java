package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.pool.Throttle.Ceiling;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The policy at the limit: which connection moves to another pool, and when waiting is cheaper. It
 * only judges; {@link Dispatcher} acts. Needs the lock.
 *
 * <p>A connection's worth is the misses that it saves: its pool's popularity times its {@link
 * Demand#share}. One-off visitors and the spare connections of over-grown pools are worth least.
 */
final class Victims {
  /** With nothing moving, this much time ages the forecast as one turnover of the budget does. */
  private static final double QUIET_TURNOVER = MILLISECONDS.toNanos(60_000);

  /** How long a connection that {@code connect} opened is kept for its handle's first query. */
  private static final long PROMISE = MILLISECONDS.toNanos(50);

  private static final double LEAST_PATIENCE = MILLISECONDS.toNanos(20);
  private static final double MOST_PATIENCE = MILLISECONDS.toNanos(100);

  /** A pool grows at another's cost only for this many times the worth, or both would trade. */
  private static final double MARGIN = 2;

  private final Forecast forecast = new Forecast();

  /** An idle connection and its worth. */
  record Offer(Slot slot, double worth) {}

  /** The idle connection that will be missed least, among those under all the ceilings. */
  @Nullable Offer cheapest(Budget budget, List<Ceiling> ceilings, long now) {
    Slot cheapest = null;
    double least = Double.POSITIVE_INFINITY;
    for (Slot slot : budget.slots) {
      if (slot.state() == Slot.IDLE && !isPromised(slot, now) && isUnder(ceilings, slot)) {
        double worth = slot.doomed ? 0 : worth(slot.pool, slot.pool.live(), slot.server, now);
        if (cheapest == null
            || worth < least
            || (worth == least && slot.returnedAt - cheapest.returnedAt < 0)) {
          cheapest = slot;
          least = worth;
        }
      }
    }
    return cheapest == null ? null : new Offer(cheapest, least);
  }

  static boolean isUnder(List<Ceiling> ceilings, Slot slot) {
    return ceilings.isEmpty() || ceilings.stream().allMatch(ceiling -> ceiling.covers(slot.pool));
  }

  /**
   * The most that a victim may be worth for this pool to take it: infinite if it must have a
   * connection, zero if it had better wait for its own.
   */
  double bid(Pool pool, Waiters waiters, Server server, long now) {
    int live = pool.live();
    if (live == 0) {
      return Double.POSITIVE_INFINITY;
    }
    // Moving a connection costs this caller a miss, and the victim's pool another.
    double cost = 2 * server.gate.missNanos;
    long stalled = Math.min(waiters.longestWait(now), now - pool.progressAt);
    if (stalled > Math.min(cost, MOST_PATIENCE) && !pool.isLoggingIn()) {
      return Double.POSITIVE_INFINITY;
    }
    double bid = worth(pool, live + 1, server, now) / MARGIN;
    if (waiters.size() * pool.demand.holdNanos() / live > cost) {
      return Double.POSITIVE_INFINITY;
    }
    // A visitor's connection is cheap, but the next visitor would then displace a better one.
    return bid > Math.max(1, server.goingPrice) && !pool.isLoggingIn() ? bid : 0;
  }

  /** Whether the waiters may have this connection, given their bid. */
  boolean accepts(Offer offer, double bid, Waiters waiters, Server server, long now) {
    if (bid < Double.POSITIVE_INFINITY) {
      return offer.worth < bid;
    }
    // Taking one that is wanted back before our login is even over only adds to the queue.
    Slot slot = offer.slot;
    Demand demand = slot.pool.demand;
    double wantedBack =
        demand.usesPerNano()
            * demand.share(slot.pool.live(), slot.server.gate.missNanos)
            * server.gate.loginNanos;
    return wantedBack < 1 || isStarving(waiters, server, now);
  }

  /** Whether a connection that its own pool's waiters want must go to these instead. */
  boolean mustYield(Slot slot, Waiters own, Pool other, Waiters others, long now) {
    Server server = others.first().server();
    return now - slot.openedAt > patience(slot.server)
        && isStarving(others, server, now)
        && (other.live() == 0 || others.longestWait(now) > MARGIN * own.longestWait(now));
  }

  /** Notes that a connection was closed for another pool. */
  void moved(Slot victim, Pool to, Server server, int connections, long now) {
    if (to.live() == 0) {
      double worth = worth(victim.pool, victim.pool.live() + 1, victim.server, now);
      // Settles where one victim in ten is worth more.
      server.goingPrice =
          worth > server.goingPrice
              ? Math.min(worth, server.goingPrice * 1.2 + 1)
              : server.goingPrice * 0.98;
    }
    forecast.grow(1.0 / connections);
  }

  void timePassed(long nanos) {
    forecast.grow(nanos / QUIET_TURNOVER);
  }

  void update(Pool pool, long now) {
    pool.demand.update(pool.slots, forecast, now);
  }

  private double worth(Pool pool, int nth, Server server, long now) {
    update(pool, now);
    return forecast.popularity(pool.demand.history) * pool.demand.share(nth, server.gate.missNanos);
  }

  /**
   * True after one spell of patience with no login on the server. The longer the waiters have been
   * there, the shorter the spell, so a long queue moves faster.
   */
  private static boolean isStarving(Waiters waiters, Server server, long now) {
    long waited = waiters.longestWait(now);
    double patience = patience(server);
    return (double) waited * Math.min(waited, now - server.grantedAt) > patience * patience;
  }

  private static double patience(Server server) {
    return Math.max(LEAST_PATIENCE, Math.min(MOST_PATIENCE, 8 * server.gate.loginNanos));
  }

  private static boolean isPromised(Slot slot, long now) {
    return slot.uses == 0 && now - slot.openedAt < PROMISE && slot.pool.isActive();
  }
}
