package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.pool.Throttle.Ceiling;
import io.rockpool.internal.pool.Victims.Offer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Matches waiters with connections, within the budgets. Needs the lock.
 *
 * <p>A connection can turn idle without the lock. So that no waiter misses one, we raise {@link
 * Pool#waiters} or {@link #victimWanted} before we look for it, and the returner looks at both
 * after making it idle.
 */
final class Dispatcher {
  final Budget total;
  final Victims victims = new Victims();
  private final Counters counters;

  /** The pools with waiters. */
  final List<Pool> hungry = new ArrayList<>();

  /** Whether some waiter could log in if another pool gave up a connection. */
  volatile boolean victimWanted;

  // Read without the lock, to pace reviews.
  volatile long dispatchedAt;
  final AtomicInteger waiting = new AtomicInteger();

  private boolean stillWanted;

  /** Saves a scan for each waiter while nothing changes. Cleared before every use of the lock. */
  private final Map<Budget, Optional<Offer>> offers = new HashMap<>();

  private List<Thread> toWake = List.of();

  Dispatcher(int maxConnections, Counters counters, long now) {
    this.total = new Budget(maxConnections);
    this.counters = counters;
    this.dispatchedAt = now;
  }

  void enqueue(Request request, long now) {
    Pool pool = request.pool;
    Waiters waiters = pool.waiters;
    if (waiters == null) {
      waiters = new Waiters();
      hungry.add(pool);
    }
    waiters.add(request);
    request.answer = Answer.WAIT;
    request.server().waiting++;
    waiting.incrementAndGet();
    pool.waiters = waiters;
    offers.clear();
    serveFromIdle(pool, now);
    while (serveByLogin(pool, now)) {}
  }

  /** Takes a waiter off its queue, and has it woken. */
  void answer(Request request, Answer answer) {
    Pool pool = request.pool;
    Waiters waiters = requireNonNull(pool.waiters);
    waiters.remove(request);
    if (waiters.size() == 0) {
      pool.waiters = null;
      hungry.remove(pool);
    }
    request.server().waiting--;
    waiting.decrementAndGet();
    request.answer = answer;
    if (request.thread != Thread.currentThread()) {
      if (toWake.isEmpty()) {
        toWake = new ArrayList<>(2);
      }
      toWake.add(request.thread);
    }
  }

  void answerAll(Pool pool, Predicate<Request> which, Answer answer, @Nullable Exception cause) {
    Waiters waiters = pool.waiters;
    for (Request request : waiters == null ? List.<Request>of() : waiters.copy()) {
      if (which.test(request)) {
        request.cause = cause;
        answer(request, answer);
      }
    }
  }

  /** The threads to unpark once the lock is free. */
  List<Thread> takeWoken() {
    List<Thread> woken = toWake;
    toWake = List.of();
    return woken;
  }

  /** Passes on a BORROWED slot whose borrower is done. */
  void pass(Slot slot, long now) {
    Waiters own = slot.pool.waiters;
    if (own == null) {
      slot.move(Slot.BORROWED, Slot.IDLE);
      if (victimWanted) {
        dispatch(now);
      }
    } else if (!victimWanted || !yieldToStarving(slot, own, now)) {
      slot.beginUse(now);
      hand(slot, own.first(), now);
    }
  }

  /** Serves whoever can be served, the pool that has waited longest first. */
  void dispatch(long now) {
    dispatchedAt = now;
    stillWanted = false;
    offers.clear();
    PriorityQueue<Claim> claims = new PriorityQueue<>();
    for (Pool pool : hungry.toArray(new Pool[0])) {
      serveFromIdle(pool, now);
      claim(pool, claims, now);
    }
    for (Claim claim; (claim = claims.poll()) != null; ) {
      if (serveByLogin(claim.pool, now)) {
        claim(claim.pool, claims, now);
      }
    }
    victimWanted = stillWanted;
  }

  void serveFromIdle(Pool pool, long now) {
    Waiters waiters;
    Slot slot;
    while ((waiters = pool.waiters) != null && (slot = pool.takeFirst(now)) != null) {
      hand(slot, waiters.first(), now);
    }
  }

  /** Frees a CLOSING slot's place. */
  void remove(Slot slot, long now) {
    victims.update(slot.pool, now);
    counters.add(Event.BORROWS, slot.uses);
    slot.pool.remove(slot);
    slot.server.budget.slots.remove(slot);
    total.slots.remove(slot);
    Slot successor = slot.successor;
    if (successor != null) {
      slot.successor = null;
      successor.openingSince = now;
      successor.move(Slot.RESERVED, Slot.OPENING);
    }
  }

  private void hand(Slot slot, Request request, long now) {
    slot.pool.progressAt = now;
    request.slot = slot;
    answer(request, Answer.TAKE);
  }

  private static void claim(Pool pool, PriorityQueue<Claim> claims, long now) {
    Waiters waiters = pool.waiters;
    if (waiters != null) {
      LoginGate gate = waiters.first().server().gate;
      if (gate.isResting(now) || gate.isOpen(pool, now)) {
        // A pool with connections keeps its waits short, so it shows its need by their number.
        long weight = pool.live() == 0 ? 1 : waiters.size();
        claims.add(new Claim(pool, weight * waiters.longestWait(now)));
      }
    }
  }

  /** Tries to answer the pool's first waiter. True if another try may get further. */
  private boolean serveByLogin(Pool pool, long now) {
    Waiters waiters = pool.waiters;
    if (waiters == null) {
      return false;
    }
    Request request = waiters.first();
    Server server = request.server();
    if (server.gate.isResting(now) && (request.hasOtherHosts || pool.live() == 0)) {
      request.cause = server.gate.failure;
      answer(request, Answer.UNREACHABLE);
      return true;
    }
    if (!mayLogIn(pool, server, now)) {
      return false;
    }
    List<Ceiling> ceilings = server.throttle.reached(pool, now);
    Budget full = fullBudget(server, ceilings);
    if (full == null) {
      grant(request, null, Slot.IDLE, ceilings, now);
      return true;
    }
    double bid = victims.bid(pool, waiters, server, now);
    if (bid == 0) {
      return false;
    }
    victimWanted = true;
    Offer offer = cheapest(full, ceilings, now);
    if (offer == null || !victims.accepts(offer, bid, waiters, server, now)) {
      stillWanted = true;
      return false;
    }
    if (offer.slot().pool == pool) {
      offers.clear();
      serveFromIdle(pool, now);
      stillWanted = true;
      return false;
    }
    grant(request, offer.slot(), Slot.IDLE, ceilings, now);
    return true;
  }

  private boolean yieldToStarving(Slot slot, Waiters own, long now) {
    Request neediest = null;
    List<Ceiling> itsCeilings = List.of();
    for (Pool other : hungry) {
      Waiters others = requireNonNull(other.waiters);
      Request request = others.first();
      Server server = request.server();
      if (other == slot.pool
          || (neediest != null && neediest.since - request.since <= 0)
          || !victims.mustYield(slot, own, other, others, now)
          || !mayLogIn(other, server, now)) {
        continue;
      }
      List<Ceiling> ceilings = server.throttle.reached(other, now);
      Budget full = fullBudget(server, ceilings);
      if ((full == total || full == slot.server.budget) && Victims.isUnder(ceilings, slot)) {
        neediest = request;
        itsCeilings = ceilings;
      }
    }
    return neediest != null && grant(neediest, slot, Slot.BORROWED, itsCeilings, now);
  }

  private static boolean mayLogIn(Pool pool, Server server, long now) {
    // Until a target has its place, one login speaks for all its callers.
    boolean hasRoom = pool.slots.length < pool.size && (pool.admitted || pool.live() == 0);
    return hasRoom && !server.gate.isResting(now) && server.gate.isOpen(pool, now);
  }

  /** The narrowest budget that a victim must come from, or null if none is needed. */
  private @Nullable Budget fullBudget(Server server, List<Ceiling> ceilings) {
    if (server.budget.isFull() || !ceilings.isEmpty()) {
      return server.budget;
    }
    return total.isFull() ? total : null;
  }

  private @Nullable Offer cheapest(Budget budget, List<Ceiling> ceilings, long now) {
    if (!ceilings.isEmpty()) {
      return victims.cheapest(budget, ceilings, now);
    }
    return offers
        .computeIfAbsent(budget, b -> Optional.ofNullable(victims.cheapest(b, ceilings, now)))
        .orElse(null);
  }

  /** Tells a waiter to log in. False if it needs its password first, or the victim was taken. */
  private boolean grant(
      Request request, @Nullable Slot victim, int victimState, List<Ceiling> ceilings, long now) {
    offers.clear();
    if (!request.hasPassword) {
      answer(request, Answer.PREPARE);
      return false;
    }
    if (victim != null && !victim.move(victimState, Slot.CLOSING)) {
      return false;
    }
    Pool pool = request.pool;
    Server server = request.server();
    Slot slot = new Slot(pool, server, victim == null ? Slot.OPENING : Slot.RESERVED, now);
    if (victim != null) {
      victim.successor = slot;
      victims.moved(victim, pool, server, total.slots.size(), now);
      counters.count(Event.CONNECTION_EVICTIONS);
    }
    server.throttle.granted(pool, ceilings, now);
    server.gate.started(slot);
    server.grantedAt = now;
    server.budget.slots.add(slot);
    total.slots.add(slot);
    pool.add(slot);
    pool.progressAt = now;
    request.slot = slot;
    request.victim = victim;
    answer(request, Answer.OPEN);
    return true;
  }

  private record Claim(Pool pool, long waited) implements Comparable<Claim> {
    @Override
    public int compareTo(Claim other) {
      return Long.compare(other.waited, waited);
    }
  }
}
