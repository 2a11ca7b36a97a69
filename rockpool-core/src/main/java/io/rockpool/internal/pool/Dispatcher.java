package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.pool.Throttle.Ceiling;
import io.rockpool.internal.pool.Victims.Candidate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Matches waiters with connections, within the budgets. Needs the lock.
 *
 * <p>A connection can turn idle without the lock. So that no waiter misses one, we raise {@link
 * Pool#waiters} or {@link Published#victimWanted} before we look for it, and the returner looks at
 * both after making it idle.
 */
final class Dispatcher {
  final Budget total;
  final Victims victims = new Victims();
  private final Published published;

  /** The pools with waiters. */
  final List<Pool> waitingPools = new ArrayList<>();

  private boolean stillWanted;

  /** Each budget's cheapest connection, so that one scan serves all the waiters of a step. */
  private final Map<Budget, Optional<Candidate>> candidates = new HashMap<>();

  private final List<Thread> toWake = new ArrayList<>();

  Dispatcher(int maxConnections, Published published) {
    this.total = new Budget(maxConnections);
    this.published = published;
  }

  void enqueue(Request request, long now) {
    Pool pool = request.pool;
    ArrayDeque<Request> waiters = pool.waiters;
    if (waiters == null) {
      waiters = new ArrayDeque<>(4);
      waitingPools.add(pool);
    }
    // A caller that is back from a refused login, or from fetching its password, keeps its turn.
    if (request.asked > 1) {
      waiters.addFirst(request);
    } else {
      waiters.addLast(request);
    }
    request.answer = Answer.WAIT;
    request.server().waiting++;
    published.waiting.incrementAndGet();
    pool.waiters = waiters;
    candidates.clear();
    serveFromIdle(pool, now);
    while (serveByLogin(pool, now)) {}
  }

  /** Takes a waiter off its queue, and has it woken. */
  void answer(Request request, Answer answer) {
    Pool pool = request.pool;
    requireNonNull(pool.waiters).remove(request);
    if (pool.waiting() == 0) {
      pool.waiters = null;
      waitingPools.remove(pool);
    }
    request.server().waiting--;
    published.waiting.decrementAndGet();
    request.answer = answer;
    if (request.thread != Thread.currentThread()) {

      toWake.add(request.thread);
    }
  }

  void answerAll(Pool pool, Predicate<Request> which, Answer answer, @Nullable Exception cause) {
    for (Request request : pool.waiters == null ? List.<Request>of() : List.copyOf(pool.waiters)) {
      if (which.test(request)) {
        request.cause = cause;
        answer(request, answer);
      }
    }
  }

  /** The threads to unpark once the lock is free. */
  List<Thread> takeWoken() {
    List<Thread> woken = toWake.isEmpty() ? List.of() : List.copyOf(toWake);
    toWake.clear();
    return woken;
  }

  /** Passes on a BORROWED slot whose borrower is done. */
  void pass(Slot slot, long now) {
    if (slot.pool.waiters == null) {
      slot.move(Slot.BORROWED, Slot.IDLE);
      if (published.victimWanted) {
        dispatch(now);
      }
    } else if (!published.victimWanted || !yieldToStarving(slot, now)) {
      slot.beginUse(now);
      hand(slot, now);
    }
  }

  /** Serves whoever can be served, the pool that has waited longest first. */
  void dispatch(long now) {
    published.dispatchedAt = now;
    stillWanted = false;
    candidates.clear();
    PriorityQueue<Turn> turns = new PriorityQueue<>();
    for (Pool pool : waitingPools.toArray(new Pool[0])) {
      serveFromIdle(pool, now);
      queueTurn(pool, turns, now);
    }
    for (Turn turn; (turn = turns.poll()) != null; ) {
      if (serveByLogin(turn.pool, now)) {
        queueTurn(turn.pool, turns, now);
      }
    }
    published.victimWanted = stillWanted;
  }

  void serveFromIdle(Pool pool, long now) {
    Slot slot;
    while (pool.waiters != null && (slot = pool.take(now)) != null) {
      hand(slot, now);
    }
  }

  /** Frees a CLOSING slot's place. */
  void remove(Slot slot, long now) {
    victims.update(slot.pool, now);
    published.counters.add(Event.BORROWS, slot.uses);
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

  private void hand(Slot slot, long now) {
    Request request = slot.pool.firstWaiter();
    candidates.clear();
    slot.pool.progressAt = now;
    request.slot = slot;
    answer(request, Answer.TAKE);
  }

  private static void queueTurn(Pool pool, PriorityQueue<Turn> turns, long now) {
    if (pool.waiters != null) {
      LoginGate gate = pool.firstWaiter().server().gate;
      if (gate.isBackingOff(now) || gate.isOpen(pool, now)) {
        // A pool with connections has many short waits rather than a long one, so they are summed.
        long weight = pool.live() == 0 ? 1 : pool.waiting();
        turns.add(new Turn(pool, weight * pool.longestWait(now)));
      }
    }
  }

  /** Tries to answer the pool's first waiter. Returns whether another try may get further. */
  private boolean serveByLogin(Pool pool, long now) {
    if (pool.waiters == null) {
      return false;
    }
    Request request = pool.firstWaiter();
    Server server = request.server();
    if (server.gate.isBackingOff(now) && (request.hasOtherHosts || pool.live() == 0)) {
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
    victims.update(pool, now);
    double worthLimit = victims.worthLimit(pool, server, now);
    if (worthLimit == 0) {
      return false;
    }
    published.victimWanted = true;
    Candidate candidate = findCheapest(full, ceilings, now);
    if (candidate == null || candidate.worth() >= worthLimit || candidate.slot().pool == pool) {
      // One of the pool's own connections may have been returned since we last looked.
      serveFromIdle(pool, now);
      stillWanted = true;
      return false;
    }
    grant(request, candidate.slot(), Slot.IDLE, ceilings, now);
    return true;
  }

  private boolean yieldToStarving(Slot slot, long now) {
    Request oldest = null;
    List<Ceiling> itsCeilings = List.of();
    for (Pool other : waitingPools) {
      Request request = other.firstWaiter();
      Server server = request.server();
      if ((oldest != null && oldest.since - request.since <= 0)
          || !victims.mustYield(slot, other, now)
          || !mayLogIn(other, server, now)) {
        continue;
      }
      List<Ceiling> ceilings = server.throttle.reached(other, now);
      Budget full = fullBudget(server, ceilings);
      if ((full == total || full == slot.server.budget) && Victims.isUnder(ceilings, slot)) {
        oldest = request;
        itsCeilings = ceilings;
      }
    }
    return oldest != null && grant(oldest, slot, Slot.BORROWED, itsCeilings, now);
  }

  private static boolean mayLogIn(Pool pool, Server server, long now) {
    // Until a pool is admitted, one login finds out for all its callers whether the target works.
    boolean hasRoom = pool.slots.length < pool.size && (pool.admitted || pool.live() == 0);
    return hasRoom && !server.gate.isBackingOff(now) && server.gate.isOpen(pool, now);
  }

  /** The narrowest budget that a victim must come from, or null if none is needed. */
  private @Nullable Budget fullBudget(Server server, List<Ceiling> ceilings) {
    if (server.budget.isFull() || !ceilings.isEmpty()) {
      return server.budget;
    }
    return total.isFull() ? total : null;
  }

  private @Nullable Candidate findCheapest(Budget budget, List<Ceiling> ceilings, long now) {
    if (!ceilings.isEmpty()) {
      return victims.findCheapest(budget, ceilings, now);
    }
    return candidates
        .computeIfAbsent(budget, b -> Optional.ofNullable(victims.findCheapest(b, ceilings, now)))
        .orElse(null);
  }

  /**
   * Tells a waiter to log in. Returns false if it needs its password first, or the victim was
   * taken.
   */
  private boolean grant(
      Request request, @Nullable Slot victim, int victimState, List<Ceiling> ceilings, long now) {
    candidates.clear();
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
      published.counters.count(Event.CONNECTION_EVICTIONS);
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

  private record Turn(Pool pool, long waited) implements Comparable<Turn> {
    @Override
    public int compareTo(Turn other) {
      return Long.compare(other.waited, waited);
    }
  }
}
