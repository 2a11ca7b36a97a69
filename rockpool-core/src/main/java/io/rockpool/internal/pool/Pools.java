package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pins.Pin;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The steps of the state machine, which any thread may call. A step that returns slots has moved
 * them to CLOSING: the caller closes their connections and then reports {@link #closed}.
 *
 * @param <P> what the caller keeps with each pool
 * @param <C> the connection in a slot
 */
public final class Pools<P, C> {
  /** How often the timekeeper wakes, and how long any other waiter stays ready to become it. */
  public static final long TICK = MILLISECONDS.toNanos(5);

  private static final long REVIEW_EVERY = MILLISECONDS.toNanos(2);

  private final Limits limits;
  private final LongSupplier clock;
  private final Random jitter;
  final Published published;

  /** It is a monitor because no {@code Error} can leave one locked. */
  private final Object lock = new Object();

  /** Whether a step has thrown, and may have left the state half changed. */
  private volatile boolean damaged;

  @GuardedBy("lock")
  private final State guarded;

  public Pools(Limits limits, LongSupplier clock, Random jitter) {
    this.limits = limits;
    this.clock = clock;
    this.jitter = jitter;
    this.published = new Published(limits.maxConnections());
    this.guarded = new State(limits, published, clock.getAsLong());
    published.reviewedAt = clock.getAsLong();
  }

  @SuppressWarnings("unchecked") // Only enter stores it, as a P.
  public P profileOf(Pool pool) {
    return (P) pool.profile;
  }

  /** Null until the caller that is to log in for the slot has called {@link #attach}. */
  @SuppressWarnings("unchecked") // Only attach stores it, as a C.
  public @Nullable C connectionIn(Slot slot) {
    return (C) slot.connection;
  }

  public void attach(Slot slot, C connection) {
    slot.connection = connection;
  }

  // The warm path, which takes the lock only when someone else needs to know.

  public @Nullable Pool find(PoolKey key) {
    return published.pools.get(key);
  }

  /** Counts a handle on the pool. Returns null if it takes none now, and {@link #ask} says why. */
  public @Nullable Pin pin(Pool pool) {
    Pin pin = pool.pins.tryPin();
    return pin != null ? pin : locked(state -> state.takesWork(pool) ? pool.pins.pin(true) : null);
  }

  /** Closing a handle counts as a use of its pool only if no borrow has counted as one. */
  public List<Slot> unpin(Pool pool, Pin pin, boolean borrowed) {
    try {
      if (!borrowed) {
        pool.touchedAt = clock.getAsLong();
      }
    } finally {
      pin.release();
    }
    return published.overfull
        ? locked(state -> state.directory.evictIfOverfull(pool, new ArrayList<>()))
        : List.of();
  }

  /** Takes back a borrowed slot. */
  public List<Slot> release(Slot slot, long returnedAt) {
    slot.endUse(returnedAt);
    if (slot.isExpired(returnedAt) || concernsOthers(slot)) {
      return locked(state -> state.settle(slot, Slot.BORROWED));
    }
    if (slot.move(Slot.BORROWED, Slot.IDLE) && concernsOthers(slot)) {
      return locked(state -> state.settle(slot, Slot.IDLE));
    }
    return List.of();
  }

  private boolean concernsOthers(Slot slot) {
    return slot.pool.waiters != null
        || slot.retired
        || slot.server.budget.wanted
        || published.total.wanted
        || (slot.login != null && slot.login.hasWaiters)
        || published.overfull;
  }

  // A caller that found no pool or no idle connection.

  /**
   * Borrows an idle connection that another pool of the same login has, and moves it to this pool.
   * If this returns null, the caller must {@link #enter}.
   */
  public @Nullable Slot tryMove(Pool pool) {
    SharedLogin login = pool.login;
    if (login == null || login.slots.length == 0) {
      return null;
    }
    return locked(
        state -> {
          if (login.shouldGrowFor(pool)
              && (state.total.isFull()
                  || Arrays.stream(login.slots).allMatch(slot -> slot.server.budget.isFull()))) {
            login.restartGrowthCount();
          }
          return state.takesWork(pool) && !login.shouldGrowFor(pool)
              ? state.lending.tryMoveTo(pool)
              : null;
        });
  }

  /**
   * Starts a request, which must end with {@link #leave}. Makes the pool if there is none, but does
   * not admit it yet.
   */
  public void enter(Request request, PoolKey key, Target target, int size, P profile) {
    run(
        state -> {
          Pool pool = state.directory.getOrAdd(key, target, size, profile, state.now);
          if (!pool.admitted && pool.requests == 0) {
            // What was learnt before a drain may describe a database that has been dropped.
            pool.profile = profile;
          }
          request.pool = pool;
          state.requests.add(request);
          pool.requests++;
          pool.touchedAt = state.now;
        });
  }

  /** Asks for a connection, to be opened over {@code route} if no other comes free. */
  public List<Slot> ask(Request request, Route route, boolean hasPassword, boolean hasOtherHosts) {
    return locked(
        state -> {
          Pool pool = request.pool;
          List<Slot> toClose = new ArrayList<>(0);
          if (published.closed || state.isFenced(pool)) {
            request.answer = published.closed ? Answer.CLOSED : Answer.DRAINING;
          } else if (!pool.admitted && !state.prepareAdmission(request, toClose)) {
            refuse(request);
          } else if (pool.admitted && !request.wantsSlot) {
            request.answer = Answer.ADMITTED;
          } else {
            request.asked++;
            request.gate = state.servers.getOrAdd(pool, route, state.now);
            request.hasPassword = hasPassword;
            request.hasOtherHosts = hasOtherHosts;
            state.dispatcher.enqueue(request);
          }
          return toClose;
        });
  }

  /** Applies the rules that depend on time alone. */
  public void review() {
    if (clock.getAsLong() - published.reviewedAt >= REVIEW_EVERY) {
      run(State::review);
    }
  }

  /**
   * A waiter calls this when it wakes without an answer, and learns how long it may park. Some must
   * wake again within milliseconds, so that no timer is needed.
   */
  public long keepTime(Request request) {
    long nap =
        locked(
            state -> {
              state.lending.serveLeftIdle(request);
              boolean keepsTime = state.waiters.tryKeepTime(request);
              return state.lending.scout == request
                  ? Lending.NAP
                  : keepsTime ? TICK : Long.MAX_VALUE;
            });
    if (nap <= TICK) {
      review();
    }
    return nap;
  }

  /** Stops waiting. Returns false if the request has just got an answer that must be acted on. */
  public boolean withdraw(Request request) {
    return locked(
        state -> {
          boolean waiting = request.answer == Answer.WAIT;
          if (waiting) {
            state.waiters.answer(request, Answer.ASK, state.now);
          }
          return waiting;
        });
  }

  /** Whether a caller with a choice of hosts should try this one last. */
  public boolean failedRecently(Pool pool, Route route) {
    return locked(state -> state.servers.failedRecently(pool, route, state.now));
  }

  /** Whether the waiter's own server has no room for its login, and the route's server has. */
  public boolean hasRoomOnlyAt(Request request, Route route) {
    return locked(
        state -> {
          Pool pool = request.pool;
          Server other = state.servers.find(pool, route);
          return pool.slots.length < pool.size
              && !hasRoom(request.server(), pool, state)
              && (other == null || hasRoom(other, pool, state))
              && !state.servers.failedRecently(pool, route, state.now);
        });
  }

  private static boolean hasRoom(Server server, Pool pool, State state) {
    Need need = Need.of(pool, server, state.total, state.now);
    return need == null || need.budget() == state.total;
  }

  /** Whether the request waits behind logins that have had no answer. */
  public boolean isBehindSilence(Request request) {
    return locked(state -> request.isBehindSilence());
  }

  /** Reports that the server has sent the first byte of this slot's login. */
  public void heard(Slot slot) {
    change(
        state -> {
          slot.gate.heard(slot, state.now);
          state.dispatcher.schedule(slot.gate);
        });
  }

  /** Reports that the request's login succeeded, and gives the request its next answer. */
  public List<Slot> opened(Request request) {
    List<Slot> toClose = new ArrayList<>(0);
    change(
        state -> {
          Slot slot = request.slot();
          counters().count(Event.LOGINS);
          slot.opened = true;
          slot.gate.succeeded(slot, request.since, state.now);
          request.answer = Answer.ASK;
          if (slot.retired || !(request.pool.admitted || state.tryAdmit(request, toClose))) {
            // If its slot was taken meanwhile, the connection did not exist when that was closed.
            slot.move(Slot.OPENING, Slot.CLOSING);
            toClose.add(slot);
            if (!slot.retired) {
              refuse(request);
            }
          } else {
            start(request, slot, state);
          }
          state.dispatcher.schedule(slot.gate);
        });
    return toClose;
  }

  private void start(Request request, Slot slot, State state) {
    long now = state.now;
    long lifetime = limits.maxLifetimeNanos();
    slot.expiresAt = now + lifetime - (long) (lifetime * jitter.nextDouble() / 10);
    slot.openedAt = now;
    slot.returnedAt = now;
    slot.supply().progressAt = now;
    if (slot.login != null && !slot.login.isConnected()) {
      // The login's new targets that are waiting to try it can now be admitted without that.
      for (Pool pool : List.copyOf(slot.login.waitingPools)) {
        state.waiters.answerAll(pool, other -> !pool.admitted, Answer.ASK, null, now);
      }
    }
    if (request.wantsSlot) {
      slot.beginUse(now);
    }
    slot.move(Slot.OPENING, request.wantsSlot ? Slot.BORROWED : Slot.IDLE);
    slot.server.throttle.opened(slot.pool);
    request.answer = request.wantsSlot ? Answer.TAKE : Answer.ADMITTED;
    state.dispatcher.offer(slot);
  }

  private void refuse(Request request) {
    counters().count(Event.REFUSALS);
    request.answer = Answer.FULL;
  }

  /** Reports that the login got no answer. Other tenants will see {@code cause}. */
  public void unanswered(Request request, Exception cause) {
    fail(request, state -> request.gate().unanswered(request.slot(), cause, state.now));
  }

  /** Reports that the server answered "too many connections". */
  public void throttled(Request request, Scope scope) {
    fail(
        request,
        state -> {
          request.gate().finished();
          request.server().throttle.refused(scope, request.pool, jitter, state.now);
        });
  }

  /** Reports how many more connections the server of this borrowed slot can take, if it said. */
  public void surveyed(Slot slot, OptionalInt free) {
    run(
        state -> {
          slot.server.capacityCheck.found(free, slot.server.budget.slots.size(), state.now);
          if (free.isPresent() && free.getAsInt() <= 0) {
            slot.server.throttle.foundFull(slot.pool, jitter, state.now);
          }
        });
  }

  /** Reports that the server rejected the login, as it would those queued behind it. */
  public void rejected(Request request, Exception cause) {
    Predicate<Request> alike = other -> !request.pool.hasLive() && other.gate == request.gate;
    fail(
        request,
        state -> {
          request.gate().finished();
          state.waiters.answerAll(request.pool, alike, Answer.REJECTED, cause, state.now);
        });
  }

  /** Reports that the login failed in a way that says nothing about other logins. */
  public void failed(Request request) {
    fail(request, state -> {});
  }

  /** Reports that the login's sessions cannot be switched, and that this one has been closed. */
  public void cannotShare(Request request) {
    giveUp(
        request,
        state -> {
          request.gate().finished();
          requireNonNull(request.slot().login).refuse(state.now);
        });
  }

  private void fail(Request request, Consumer<State> consequence) {
    counters().count(Event.FAILED_LOGINS);
    giveUp(request, consequence);
  }

  /** The caller has already closed what it opened, so the slot is freed at once. */
  private void giveUp(Request request, Consumer<State> consequence) {
    change(
        state -> {
          state.free(request.slot(), Slot.RESERVED);
          state.free(request.slot(), Slot.OPENING);
          request.answer = Answer.ASK;
          consequence.accept(state);
          state.dispatcher.schedule(request.gate());
        });
  }

  /** Counts a handle for a request whose pool has been admitted. */
  public Pin pin(Request request) {
    return locked(state -> request.pool.pins.pin(state.takesWork(request.pool)));
  }

  public List<Slot> leave(Request request) {
    return locked(state -> state.leave(request, new ArrayList<>(0)));
  }

  // Closing connections.

  /** Gives up a borrowed slot. The list is empty if a shutdown has taken the slot already. */
  public List<Slot> discard(Slot slot) {
    return locked(state -> slot.claim(Slot.BORROWED, new ArrayList<>(1)));
  }

  /** Gives up the slot if it is borrowed, and retires the others of its supply on its server. */
  public List<Slot> discardWithSiblings(Slot slot) {
    Predicate<Slot> sibling = other -> other.pool == slot.pool || other.supply() == slot.supply();
    return locked(state -> slot.claim(Slot.BORROWED, slot.server.budget.retire(sibling)));
  }

  /** Reports that the slots' backends have exited. Reporting one twice does no harm. */
  public void closed(Collection<Slot> slots) {
    change(state -> slots.forEach(slot -> state.free(slot, Slot.CLOSING)));
  }

  // Housekeeping.

  /** Finds the connections that have been idle or open for too long, and ends lost requests. */
  public List<Slot> sweepConnections() {
    return locked(State::sweep);
  }

  /** Removes empty pools that have gone unused, and returns the handles found leaked, by target. */
  public Map<String, Integer> sweepPools() {
    long now = clock.getAsLong();
    for (Pool pool : published.pools.values()) {
      // The lock is taken for each pool that needs it, so that a large registry stalls nobody.
      if (!pool.pins.isEmpty() || pool.isUnused(limits, now)) {
        run(state -> state.directory.sweep(pool, state.now));
      }
    }
    return locked(state -> state.directory.takeLeaks());
  }

  // Draining and shutdown.

  /** Refuses new work behind the fence, and retires the connections there. */
  public List<Slot> raise(Fence fence) {
    return locked(
        state -> {
          state.fences.add(fence);
          return state.stop(fence, Answer.DRAINING);
        });
  }

  /** Removes the pools behind the fence, if none of their connections is left. */
  public boolean tryRetire(Fence fence) {
    return locked(
        state -> {
          fence.slots.removeIf(slot -> slot.state() == Slot.GONE);
          if (fence.slots.isEmpty()) {
            state.directory.removeAll(fence.covers);
          }
          return fence.slots.isEmpty();
        });
  }

  /** The slots that a raised fence waits for. */
  public List<Slot> slotsBehind(Fence fence) {
    return locked(state -> List.copyOf(fence.slots));
  }

  public void lift(Fence fence) {
    run(state -> state.fences.remove(fence));
  }

  /** Refuses all work for good, and retires every connection. */
  public List<Slot> close() {
    return locked(
        state -> {
          published.closed = true;
          List<Slot> toClose = state.stop(new Fence(pool -> true, pool -> true), Answer.CLOSED);
          state.directory.removeAll(pool -> true);
          published.pools.clear();
          return toClose;
        });
  }

  // Reading the state.

  public boolean isClosed() {
    return published.closed;
  }

  public Counters counters() {
    return published.counters;
  }

  public int waiting() {
    return published.waiting.get();
  }

  /** Whether the rest of the registry's budget is kept for other pools. */
  public boolean meetsReserve(Pool pool) {
    return locked(state -> state.total.isReserved(pool));
  }

  public List<Slot> slots() {
    return locked(state -> List.copyOf(state.total.slots));
  }

  /** Runs {@code reader}, which must change nothing, under the lock. */
  public <T> T inspect(Reader<T> reader) {
    return locked(
        state ->
            reader.read(
                published.pools.values(), state.servers.all(), state.total.slots, state.now));
  }

  /** Sees the state as of one moment, except that connections may turn idle or borrowed. */
  public interface Reader<T> {
    T read(Collection<Pool> pools, Collection<Server> servers, Collection<Slot> slots, long now);
  }

  // The lock.

  /** Runs a step that schedules gates, and then serves them. */
  private void change(Consumer<State> step) {
    run(step.andThen(state -> state.dispatcher.dispatch()));
  }

  private void run(Consumer<State> step) {
    locked(
        state -> {
          step.accept(state);
          return step;
        });
  }

  <T extends @Nullable Object> T locked(Function<State, T> step) {
    try {
      T result;
      List<Thread> woken;
      synchronized (lock) {
        boolean finished = false;
        try {
          guarded.now = clock.getAsLong();
          if (damaged) {
            damaged = false;
            Repair.run(guarded);
          }
          result = step.apply(guarded);
          guarded.lending.serveLeftIdle(null);
          woken = guarded.waiters.takeWoken();
          finished = true;
        } finally {
          if (!finished) {
            damaged = true;
          }
        }
      }
      woken.forEach(LockSupport::unpark);
      return result;
    } catch (Error e) {
      // A waiter may not have been woken, and a repair wakes them all.
      damaged = true;
      throw e;
    }
  }
}
