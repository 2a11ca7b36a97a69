package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.pool.Throttle.Ceiling;
import io.rockpool.internal.pool.Victims.Candidate;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which waiters log in, and at whose cost. Needs the lock.
 *
 * <p>A step schedules the gates that it concerns, and {@link #dispatch} looks only at those and at
 * the ones that wait for the registry's budget. It stops at the first waiter for whom there is
 * nothing, so its work does not grow with the number of waiters.
 *
 * <p>A connection can turn idle without the lock. So that no waiter misses one, we set {@link
 * Budget#wanted} before we look for it, and the returner reads that after making it idle.
 *
 * <p>A login on an unproven route is a trial, as its server may never answer. Trials hold at most
 * half of the registry's budget, and one that is overdue gives its slot to the next.
 */
final class Dispatcher {
  private static final Comparator<LoginGate> BY_TURN =
      (a, b) -> Long.signum(a.turn != b.turn ? a.turn - b.turn : a.serial - b.serial);

  private final State state;
  private final Budget total;
  private final int mostTrials;

  /** The gate whose first waiter has waited longest comes first. */
  private final NavigableSet<LoginGate> proven = new TreeSet<>(BY_TURN);

  /** The newest comes first, so that a newcomer does not queue behind a crowd of silent hosts. */
  private final NavigableSet<LoginGate> untried = new TreeSet<>(BY_TURN);

  private final NavigableSet<LoginGate> suspect = new TreeSet<>(BY_TURN);
  private final List<NavigableSet<LoginGate>> scheduled = List.of(proven, untried, suspect);

  /** The cheapest victim for each need, so that one scan serves all the waiters of a step. */
  private final Map<Need, Optional<Candidate>> candidates = new HashMap<>();

  /** How far an attempt to serve a waiter or a gate has got. */
  private enum Outcome {
    /** Something has changed, so another attempt may get further. */
    PROGRESS,
    /** It waits for something that concerns its own pool or server. */
    WAITS,
    /** It waits for a particular kind of connection, on any server. */
    WAITS_FOR_REGISTRY,
    /** Its server has nothing for any waiter. */
    SERVER_EXHAUSTED,
    /** The registry has nothing for any waiter. */
    REGISTRY_EXHAUSTED
  }

  Dispatcher(State state, Budget total) {
    this.state = state;
    this.total = total;
    this.mostTrials = Math.max(2, total.limit / 2);
  }

  void enqueue(Request request) {
    Pool pool = request.pool;
    state.waiters.add(request, state.now);
    request.optional = false;
    if (pool.login != null && pool.login.shouldGrowFor(pool)) {
      tryToGrow(request, pool.login);
    }
    state.lending.serveFromIdle(pool);
    boolean couldLogIn =
        pool.slots.length < pool.size && !request.server().budget.isFilledBy(pool.login);
    if (couldLogIn || request.gate().isBackingOff(state.now)) {
      schedule(pool);
      dispatch();
    }
  }

  /** Has a waiter log in although a connection could move to it, if that costs nobody a slot. */
  private void tryToGrow(Request request, SharedLogin login) {
    if (request.gate().isOpen(state.now)
        && mayLogIn(request)
        && Need.of(request.pool, request.server(), total, state.now) == null) {
      request.optional = true;
      grant(request, null, Slot.IDLE, List.of());
    }
    if (request.answer != Answer.PREPARE) {
      login.restartGrowthCount();
    }
  }

  /** Passes on a BORROWED slot whose borrower is done. */
  void pass(Slot slot) {
    boolean contested = slot.pool.waiters != null || (slot.login != null && slot.login.hasWaiters);
    if (!contested || !(tryYield(slot) || state.lending.tryPass(slot))) {
      slot.move(Slot.BORROWED, Slot.IDLE);
      offer(slot);
    }
  }

  /** Offers an idle slot to the waiters that could use it or take its place. */
  void offer(Slot slot) {
    state.lending.serveFromIdle(slot.pool);
    if (slot.server.budget.wanted || total.wanted) {
      schedule(slot.server);
      dispatch();
    }
  }

  void schedule(Server server) {
    server.budget.wanted = false;
    server.gates.values().forEach(this::schedule);
  }

  void schedule(Pool pool) {
    if (pool.queued != null) {
      schedule(pool.queued.gate());
    }
  }

  void schedule(LoginGate gate) {
    if (gate.isBackingOff(state.now)) {
      for (Request first : List.copyOf(gate.queue)) {
        boolean hasNone = !first.pool.supply().hasLive();
        Predicate<Request> hopeless = r -> r.gate() == gate && (hasNone || r.hasOtherHosts);
        state.waiters.answerAll(first.pool, hopeless, Answer.UNREACHABLE, gate.failure, state.now);
      }
    }
    NavigableSet<LoginGate> set = gate.proven ? proven : gate.suspect ? suspect : untried;
    if (!gate.queue.isEmpty() && gate.scheduledIn != set && gate.isOpen(state.now)) {
      if (gate.scheduledIn != null) {
        gate.scheduledIn.remove(gate);
      }
      long first = gate.queue.first().turn;
      gate.turn = gate.proven ? first : gate.suspect ? gate.failedAt : -first;
      gate.scheduledIn = set;
      set.add(gate);
    }
  }

  /** Serves whoever can be served at the scheduled gates. */
  void dispatch() {
    candidates.clear();
    if (total.wanted) {
      total.wanted = false;
    }
    // One trial at a time goes first, so that a new server gets its chance in a busy registry.
    serve(untried, () -> countTrials() == 0);
    serve(suspect, () -> countTrials() == 0);
    for (NavigableSet<LoginGate> gates : scheduled) {
      serve(gates, () -> true);
    }
  }

  private void serve(NavigableSet<LoginGate> gates, BooleanSupplier goOn) {
    LoginGate gate = gates.isEmpty() ? null : gates.first();
    while (gate != null && goOn.getAsBoolean()) {
      Outcome outcome = serve(gate);
      if (outcome == Outcome.REGISTRY_EXHAUSTED) {
        return;
      }
      if (outcome != Outcome.WAITS_FOR_REGISTRY) {
        gates.remove(gate);
        gate.scheduledIn = null;
      }
      if (outcome == Outcome.PROGRESS) {
        candidates.clear();
        schedule(gate);
        gate = gates.isEmpty() ? null : gates.first();
      } else {
        gate = gates.higher(gate);
      }
    }
  }

  /** Answers the first of the gate's waiters that can be answered. */
  private Outcome serve(LoginGate gate) {
    Outcome result = Outcome.WAITS;
    if (!gate.isOpen(state.now)) {
      return result;
    }
    for (Request request : gate.queue) {
      Outcome outcome = mayLogIn(request) ? serve(request) : Outcome.WAITS;
      switch (outcome) {
        case WAITS -> {}
        case WAITS_FOR_REGISTRY -> result = outcome;
        default -> {
          return outcome;
        }
      }
    }
    return result;
  }

  private Outcome serve(Request request) {
    LoginGate gate = request.gate();
    Need need = Need.of(request.pool, gate.server, total, state.now);
    if (!gate.proven && countTrials() >= mostTrials) {
      return replaceTrial(request, need == null ? new Need(total, List.of(), false) : need);
    }
    return need == null ? grant(request, null, Slot.IDLE, List.of()) : takeVictim(request, need);
  }

  private Outcome replaceTrial(Request request, Need need) {
    Slot trial = Victims.findOverdue(need, request.gate(), true, state.now);
    if (trial != null) {
      return grant(request, trial, Slot.OPENING, need.ceilings());
    }
    return need.budget() == total && !need.extraOnly()
        ? Outcome.REGISTRY_EXHAUSTED
        : Outcome.SERVER_EXHAUSTED;
  }

  private Outcome takeVictim(Request request, Need need) {
    Pool pool = request.pool;
    SharedLogin login = pool.login;
    boolean ofRegistry = need.budget() == total;
    Outcome exhausted = ofRegistry ? Outcome.REGISTRY_EXHAUSTED : Outcome.SERVER_EXHAUSTED;
    if (login != null
        && login.slots.length == need.budget().slots.size()
        && need.budget().isFilledBy(login)
        && login.waiting()
            == (ofRegistry ? state.published.waiting.get() : request.server().waiting())) {
      // Every waiter can use every connection as it is, so none is wanted as a victim.
      return exhausted;
    }
    Victims victims = state.victims;
    victims.update(pool.supply(), state.now);
    double worthLimit = victims.worthLimit(pool, request.gate(), state.now);
    // A shared login can have any number of waiting pools, so it must be able to end the search.
    if (worthLimit == 0 && pool.supply() == pool) {
      return Outcome.WAITS;
    }
    need.budget().wanted = true;
    Candidate cheapest =
        candidates
            .computeIfAbsent(need, n -> Optional.ofNullable(victims.findCheapest(n, state.now)))
            .orElse(null);
    Outcome waits = ofRegistry ? Outcome.WAITS_FOR_REGISTRY : Outcome.WAITS;
    if (cheapest == null) {
      boolean urgent = worthLimit == Double.POSITIVE_INFINITY;
      Slot overdue = urgent ? Victims.findOverdue(need, request.gate(), false, state.now) : null;
      if (overdue != null) {
        return grant(request, overdue, Slot.OPENING, need.ceilings());
      }
      boolean forAll =
          !need.extraOnly()
              && need.ceilings().stream().allMatch(Ceiling::coversServer)
              && (urgent || pool.supply() != pool);
      return forAll ? exhausted : waits;
    }
    Slot slot = cheapest.slot();
    if (!slot.retired && (slot.pool == pool || slot.supply() == pool.login)) {
      // It has been returned since we last looked, and the pool can use it as it is.
      int before = state.published.waiting.get();
      state.lending.serveFromIdle(pool);
      return state.published.waiting.get() < before ? Outcome.PROGRESS : waits;
    }
    return cheapest.worth() < worthLimit ? grant(request, slot, Slot.IDLE, need.ceilings()) : waits;
  }

  /** Closes a returned connection for a starving pool, although its own supply has waiters. */
  private boolean tryYield(Slot slot) {
    Request oldest = null;
    if (slot.server.budget.wanted) {
      oldest = findStarving(slot.server.gates.values(), slot, null);
    }
    if (total.wanted) {
      for (NavigableSet<LoginGate> gates : scheduled) {
        oldest = findStarving(gates, slot, oldest);
      }
    }
    Need need = oldest == null ? null : Need.of(oldest.pool, oldest.server(), total, state.now);
    if (oldest != null && need != null) {
      grant(oldest, slot, Slot.BORROWED, need.ceilings());
    }
    return slot.state() != Slot.BORROWED;
  }

  /** Looks at the first pool without a connection, and returns the older of it and the other. */
  private @Nullable Request findStarving(
      Collection<LoginGate> gates, Slot slot, @Nullable Request other) {
    for (LoginGate gate : gates) {
      if (!gate.isOpen(state.now)) {
        continue;
      }
      for (Request request : gate.queue) {
        if (request.pool.supply().hasLive()) {
          continue;
        }
        if (!state.victims.mustYield(slot, request.pool, state.now)
            || (!gate.proven && countTrials() > 0)
            || (other != null && other.since - request.since <= 0)) {
          return other;
        }
        Need need = Need.of(request.pool, gate.server, total, state.now);
        if (need != null && need.fits(slot) && mayLogIn(request)) {
          return request;
        }
      }
    }
    return other;
  }

  private boolean mayLogIn(Request request) {
    Pool pool = request.pool;
    return pool.slots.length < pool.size
        // Until a pool is admitted, one login finds out for all its callers whether it works.
        && (pool.admitted || !pool.hasLive())
        // One caller at a time fetches a password, or one free slot would send them all.
        && (request.hasPassword || pool.preparedAt == null || pool.preparedAt != state.now)
        && !request.gate().holdsUp(pool, state.now);
  }

  private int countTrials() {
    int trials = 0;
    for (Slot slot : total.slots) {
      trials += slot.isLoggingIn() && !slot.gate.proven ? 1 : 0;
    }
    return trials;
  }

  /** Tells a waiter to log in, unless it needs its password first or the victim has been taken. */
  private Outcome grant(
      Request request, @Nullable Slot victim, int victimState, List<Ceiling> ceilings) {
    Pool pool = request.pool;
    Server server = request.server();
    long now = state.now;
    if (!request.hasPassword) {
      pool.preparedAt = now;
      state.waiters.answer(request, Answer.PREPARE, now);
    } else if (victim == null || victim.move(victimState, Slot.CLOSING)) {
      SharedLogin login =
          pool.login != null && pool.login.triesSharing(state.now) ? pool.login : null;
      Slot slot =
          new Slot(pool, request.gate(), login, victim == null ? Slot.OPENING : Slot.RESERVED, now);
      if (victim != null) {
        evict(victim, victimState, slot);
      }
      server.throttle.granted(pool, ceilings, now);
      server.grantedAt = now;
      state.link(slot);
      slot.supply().progressAt = now;
      request.slot = slot;
      request.victim = victim;
      state.waiters.answer(request, Answer.OPEN, now);
    }
    return Outcome.PROGRESS;
  }

  private void evict(Slot victim, int victimState, Slot successor) {
    victim.successor = successor;
    if (victimState == Slot.OPENING) {
      victim.retired = true;
      victim.gate.gaveUp(state.now);
    } else {
      state.victims.moved(victim, successor.pool, successor.server, total.slots.size(), state.now);
      state.published.counters.count(Event.CONNECTION_EVICTIONS);
    }
  }

  void clear() {
    scheduled.forEach(NavigableSet::clear);
  }
}
