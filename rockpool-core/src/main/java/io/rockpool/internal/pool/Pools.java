package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pins.Pin;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.Target;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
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
  private static final long REVIEW_EVERY = MILLISECONDS.toNanos(2);

  private final Limits limits;
  private final LongSupplier clock;
  private final Random jitter;
  private final ReentrantLock lock = new ReentrantLock();
  final Published published = new Published();

  @GuardedBy("lock")
  private final State guarded;

  public Pools(Limits limits, LongSupplier clock, Random jitter) {
    this.limits = limits;
    this.clock = clock;
    this.jitter = jitter;
    this.guarded = new State(limits, published, clock.getAsLong());
    published.dispatchedAt = clock.getAsLong();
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
    if (!borrowed) {
      pool.touchedAt = clock.getAsLong();
    }
    pin.release();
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
        || published.victimWanted
        || published.overfull;
  }

  // A caller that found no pool or no idle connection.

  /**
   * Starts a request, which must end with {@link #leave}. Makes the pool if there is none, but does
   * not admit it yet.
   *
   * @param wantsSlot false if the caller only needs the pool to be admitted
   */
  public Request enter(PoolKey key, Target target, int size, P profile, boolean wantsSlot) {
    return locked(
        state -> {
          Pool pool = published.pools.computeIfAbsent(key, k -> new Pool(k, target, size, profile));
          if (!pool.admitted && pool.requests == 0) {
            // What was learnt before a drain may describe a database that has been dropped.
            pool.profile = profile;
          }
          pool.requests++;
          pool.touchedAt = state.now;
          return new Request(pool, wantsSlot, state.now);
        });
  }

  /** Asks for a connection, to be opened over {@code route} if none of the pool's comes free. */
  public void ask(Request request, Route route, boolean hasPassword, boolean hasOtherHosts) {
    run(
        state -> {
          Pool pool = request.pool;
          if (published.closed || state.isFenced(pool)) {
            request.answer = published.closed ? Answer.CLOSED : Answer.DRAINING;
          } else if (pool.admitted && !request.wantsSlot) {
            request.answer = Answer.ADMITTED;
          } else if (!pool.admitted && !state.directory.lookForRoom(state.now)) {
            refuse(request);
          } else {
            request.asked++;
            request.server = state.servers.getOrAdd(pool.target.share(route.address()), state.now);
            request.hasPassword = hasPassword;
            request.hasOtherHosts = hasOtherHosts;
            state.dispatcher.enqueue(request, state.now);
          }
        });
  }

  /** Applies the rules that depend on time alone. Waiters call it, so it needs no timer. */
  public void review() {
    if (clock.getAsLong() - published.dispatchedAt >= REVIEW_EVERY) {
      change(state -> {});
    }
  }

  /** Stops waiting. Returns false if the request has just got an answer that must be acted on. */
  public boolean withdraw(Request request) {
    return locked(
        state -> {
          boolean waiting = request.answer == Answer.WAIT;
          if (waiting) {
            state.dispatcher.answer(request, Answer.ASK);
          }
          return waiting;
        });
  }

  /** Whether a caller with a choice of hosts should try this one last. */
  public boolean failedRecently(Pool pool, Route route) {
    return locked(
        state -> state.servers.failedRecently(pool.target.share(route.address()), state.now));
  }

  /** Whether the request waits behind logins that have had no answer. */
  public boolean isBehindSilence(Request request) {
    return locked(state -> request.server().isSilent());
  }

  /** Reports that the server has sent the first byte of this slot's login. */
  public void heard(Slot slot) {
    change(state -> slot.server.gate.heard(slot, state.now));
  }

  /** Reports that the request's login succeeded, and gives the request its next answer. */
  public List<Slot> opened(Request request) {
    List<Slot> toClose = new ArrayList<>(0);
    change(
        state -> {
          Slot slot = request.slot();
          counters().count(Event.LOGINS);
          slot.server.gate.succeeded(slot, request.since, state.now);
          request.answer = Answer.ASK;
          if (slot.retired) {
            slot.claim(Slot.OPENING, toClose);
          } else if (request.pool.admitted) {
            start(request, slot, state.now);
          } else if (state.directory.admit(request, toClose, state.now)) {
            state.dispatcher.answerAll(
                request.pool, other -> !other.wantsSlot, Answer.ADMITTED, null);
            start(request, slot, state.now);
          } else {
            slot.claim(Slot.OPENING, toClose);
            refuse(request);
          }
        });
    return toClose;
  }

  private void start(Request request, Slot slot, long now) {
    long lifetime = limits.maxLifetimeNanos();
    slot.expiresAt = now + lifetime - (long) (lifetime * jitter.nextDouble() / 10);
    slot.openedAt = now;
    slot.returnedAt = now;
    slot.pool.progressAt = now;
    if (request.wantsSlot) {
      slot.beginUse(now);
    }
    slot.move(Slot.OPENING, request.wantsSlot ? Slot.BORROWED : Slot.IDLE);
    slot.server.throttle.opened(slot.pool);
    request.answer = request.wantsSlot ? Answer.TAKE : Answer.ADMITTED;
  }

  private void refuse(Request request) {
    counters().count(Event.REFUSALS);
    request.answer = Answer.FULL;
  }

  /** Reports that the login got no answer. Other tenants will see {@code cause}. */
  public void unanswered(Request request, Exception cause) {
    fail(request, state -> request.server().gate.unanswered(request.slot(), cause, state.now));
  }

  /** Reports that the server answered "too many connections". */
  public void throttled(Request request, Scope scope) {
    fail(
        request,
        state -> request.server().throttle.refused(scope, request.pool, jitter, state.now));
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
    Predicate<Request> alike = other -> request.pool.live() == 0 && other.server == request.server;
    fail(request, state -> state.dispatcher.answerAll(request.pool, alike, Answer.REJECTED, cause));
  }

  /** Reports that the login failed in a way that says nothing about other logins. */
  public void failed(Request request) {
    fail(request, state -> {});
  }

  /** The caller has already closed what it opened, so the slot is freed at once. */
  private void fail(Request request, Consumer<State> consequence) {
    change(
        state -> {
          Slot slot = request.slot();
          counters().count(Event.FAILED_LOGINS);
          slot.move(Slot.OPENING, Slot.GONE);
          slot.server.gate.ended(slot);
          state.dispatcher.remove(slot, state.now);
          request.answer = Answer.ASK;
          consequence.accept(state);
        });
  }

  /** Counts a handle for a request whose pool has been admitted. */
  public Pin pin(Request request) {
    return locked(state -> request.pool.pins.pin(state.takesWork(request.pool)));
  }

  public List<Slot> leave(Request request) {
    return locked(
        state -> {
          Pool pool = request.pool;
          List<Slot> toClose = new ArrayList<>(0);
          pool.requests--;
          pool.touchedAt = state.now;
          if (!pool.admitted) {
            state.directory.tryRemove(pool, toClose);
          }
          return state.directory.evictIfOverfull(pool, toClose);
        });
  }

  // Closing connections.

  /** Gives up a borrowed slot. The list is empty if a shutdown has taken the slot already. */
  public List<Slot> discard(Slot slot) {
    return locked(state -> slot.claim(Slot.BORROWED, new ArrayList<>(1)));
  }

  /** Gives up a borrowed slot, and retires its pool's other connections to the same server. */
  public List<Slot> discardWithSiblings(Slot slot) {
    return locked(
        state -> slot.claim(Slot.BORROWED, slot.server.budget.retire(s -> s.pool == slot.pool)));
  }

  /** Reports that the slots' backends have exited. Reporting one twice does no harm. */
  public void closed(Collection<Slot> slots) {
    change(
        state -> {
          for (Slot slot : slots) {
            if (slot.move(Slot.CLOSING, Slot.GONE)) {
              state.dispatcher.remove(slot, state.now);
              if (!slot.pool.admitted) {
                state.directory.removeIfEmpty(slot.pool);
              }
            }
          }
        });
  }

  // Housekeeping.

  /** Finds the connections that have been idle or open for too long. */
  public List<Slot> sweepConnections() {
    return locked(State::sweepConnections);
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
          return state.stop(fence::covers, Answer.DRAINING);
        });
  }

  /** Removes the pools behind the fence, if none of their connections is left. */
  public boolean tryRetire(Fence fence) {
    return locked(
        state -> {
          boolean drained =
              state.dispatcher.total.slots.stream().noneMatch(s -> fence.covers(s.pool));
          if (drained) {
            state.directory.removeAll(fence::covers);
          }
          return drained;
        });
  }

  public void lift(Fence fence) {
    run(state -> state.fences.remove(fence));
  }

  /** Refuses all work for good, and retires every connection. */
  public List<Slot> close() {
    return locked(
        state -> {
          published.closed = true;
          List<Slot> toClose = state.stop(pool -> true, Answer.CLOSED);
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

  public List<Slot> slots() {
    return locked(state -> List.copyOf(state.dispatcher.total.slots));
  }

  /** Runs {@code reader}, which must change nothing, under the lock. */
  public <T> T inspect(Reader<T> reader) {
    return locked(
        state ->
            reader.read(
                published.pools.values(),
                state.servers.all(),
                state.dispatcher.total.slots,
                state.now));
  }

  /** Sees the state as of one moment, except that connections may turn idle or borrowed. */
  public interface Reader<T> {
    T read(Collection<Pool> pools, Collection<Server> servers, Collection<Slot> slots, long now);
  }

  // The lock.

  /** Runs a step after which some waiter may be able to go on. */
  private void change(Consumer<State> step) {
    run(step.andThen(state -> state.dispatcher.dispatch(state.now)));
  }

  private void run(Consumer<State> step) {
    locked(
        state -> {
          step.accept(state);
          return step;
        });
  }

  <T extends @Nullable Object> T locked(Function<State, T> step) {
    List<Thread> woken = List.of();
    lock.lock();
    try {
      guarded.now = clock.getAsLong();
      T result = step.apply(guarded);
      woken = guarded.dispatcher.takeWoken();
      return result;
    } finally {
      lock.unlock();
      woken.forEach(LockSupport::unpark);
    }
  }
}
