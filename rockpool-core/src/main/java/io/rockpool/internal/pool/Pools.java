package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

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
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The keyed pool as a state machine. It decides and the caller acts, outside the lock. A method
 * that returns slots has moved them to CLOSING: the caller closes them and reports {@link #closed}.
 *
 * <p>One lock guards everything in this package that does not say otherwise. Nothing under it
 * blocks or calls out. The warm path ({@link #pin}, {@link Pool#take}, {@link #release}, {@link
 * #unpin}) takes it only when someone else needs to know.
 *
 * @param <P> what the caller keeps with each pool
 * @param <C> the connection in a slot
 */
public final class Pools<P, C> {
  private static final long REVIEW_EVERY = MILLISECONDS.toNanos(2);

  private final ReentrantLock lock = new ReentrantLock();
  private final Limits limits;
  private final LongSupplier clock;
  private final Random jitter;
  private final Counters counters = new Counters();
  private final Fences fences;
  private final Sweeper sweeper;

  final Directory directory;
  final Dispatcher dispatcher;
  final Servers servers;

  public Pools(Limits limits, LongSupplier clock, Random jitter) {
    this.limits = limits;
    this.clock = clock;
    this.jitter = jitter;
    long now = clock.getAsLong();
    this.directory = new Directory(limits, counters);
    this.dispatcher = new Dispatcher(limits.maxConnections(), counters, now);
    this.servers = new Servers(limits);
    this.fences = new Fences(directory, dispatcher);
    this.sweeper = new Sweeper(limits, directory, dispatcher, now);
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

  // The warm path.

  public @Nullable Pool find(PoolKey key) {
    return directory.byKey.get(key);
  }

  /** Counts a handle on the pool. Null if the pool takes none now: {@link #enter} says why. */
  public @Nullable Pin pin(Pool pool) {
    Pin pin = pool.pins.tryPin();
    return pin != null ? pin : locked(now -> takesWork(pool) ? pool.pins.pin(true) : null);
  }

  /** Closing a handle counts as a use of its pool only if no borrow has counted as one. */
  public List<Slot> unpin(Pool pool, Pin pin, boolean borrowed) {
    if (!borrowed) {
      pool.touchedAt = clock.getAsLong();
    }
    pin.release();
    return directory.overfull ? locked(now -> trim(pool, new ArrayList<>())) : List.of();
  }

  /** Takes back a borrowed slot. */
  public List<Slot> release(Slot slot, long returnedAt) {
    slot.endUse(returnedAt);
    if (slot.isExpired(returnedAt) || concernsOthers(slot)) {
      return locked(now -> settle(slot, Slot.BORROWED, now));
    }
    if (slot.move(Slot.BORROWED, Slot.IDLE) && concernsOthers(slot)) {
      return locked(now -> settle(slot, Slot.IDLE, now));
    }
    return List.of();
  }

  private boolean concernsOthers(Slot slot) {
    return slot.pool.waiters != null
        || slot.doomed
        || dispatcher.victimWanted
        || directory.overfull;
  }

  private List<Slot> settle(Slot slot, int state, long now) {
    List<Slot> toClose = new ArrayList<>(0);
    if (slot.doomed || slot.isExpired(now)) {
      slot.claim(state, toClose);
    } else if (state == Slot.IDLE) {
      dispatcher.dispatch(now);
    } else if (slot.state() == Slot.BORROWED) {
      dispatcher.pass(slot, now);
    }
    return trim(slot.pool, toClose);
  }

  /** The others were active when the registry overflowed, and each goes the same way. */
  private List<Slot> trim(Pool pool, List<Slot> toClose) {
    if (directory.overfull) {
      directory.evict(pool, toClose);
    }
    return toClose;
  }

  // A caller that found no pool or no idle connection.

  /**
   * Starts a visit, which must end with {@link #leave}. Makes the pool if there is none, as yet
   * without a place.
   *
   * @param wantsSlot false if the caller only needs the pool to have its place
   */
  public Request enter(PoolKey key, Target target, int size, P profile, boolean wantsSlot) {
    return locked(
        now -> {
          Pool pool = directory.byKey.computeIfAbsent(key, k -> new Pool(k, target, size, profile));
          if (!pool.admitted && pool.visitors == 0) {
            // What was learnt before a drain may be about a database that is no more.
            pool.profile = profile;
          }
          pool.visitors++;
          pool.touchedAt = now;
          return new Request(pool, wantsSlot, now);
        });
  }

  /** Asks for a connection, to be opened over {@code route} if none of the pool's comes free. */
  public void ask(Request request, Route route, boolean hasPassword, boolean hasOtherHosts) {
    run(
        now -> {
          Pool pool = request.pool;
          if (fences.closed) {
            request.answer = Answer.CLOSED;
          } else if (fences.cover(pool)) {
            request.answer = Answer.DRAINING;
          } else if (pool.admitted && !request.wantsSlot) {
            request.answer = Answer.ADMITTED;
          } else if (!pool.admitted && !directory.canAdmit(now)) {
            refuse(request);
          } else {
            request.asked++;
            request.server = servers.get(pool.target.share(route.address()), now);
            request.hasPassword = hasPassword;
            request.hasOtherHosts = hasOtherHosts;
            dispatcher.enqueue(request, now);
          }
        });
  }

  /** Applies the rules that depend on time alone. Waiters call it, so it needs no timer. */
  public void review() {
    if (clock.getAsLong() - dispatcher.dispatchedAt >= REVIEW_EVERY) {
      run(dispatcher::dispatch);
    }
  }

  /** Stops waiting. False if the request has just been answered, and that must be acted on. */
  public boolean withdraw(Request request) {
    return locked(
        now -> {
          boolean waiting = request.answer == Answer.WAIT;
          if (waiting) {
            dispatcher.answer(request, Answer.ASK);
          }
          return waiting;
        });
  }

  /** Whether a caller with a choice of hosts should try this one last. */
  public boolean isDoubtful(Pool pool, Route route) {
    return locked(now -> servers.isDoubtful(pool.target.share(route.address()), now));
  }

  /** Whether the request waits behind logins that have had no answer. */
  public boolean isBehindSilence(Request request) {
    return locked(now -> request.server().isSilent());
  }

  /** The server has sent the first byte of this slot's login. */
  public void heard(Slot slot) {
    run(
        now -> {
          slot.server.gate.heard(slot, now);
          dispatcher.dispatch(now);
        });
  }

  /** The request's login succeeded. It gets its next answer. */
  public List<Slot> opened(Request request) {
    return locked(
        now -> {
          Slot slot = request.slot();
          Pool pool = request.pool;
          List<Slot> toClose = new ArrayList<>(0);
          counters.count(Event.LOGINS);
          slot.server.gate.succeeded(slot, request.since, now);
          request.answer = Answer.ASK;
          if (slot.doomed) {
            slot.claim(Slot.OPENING, toClose);
          } else if (pool.admitted || admit(request, toClose, now)) {
            start(request, slot, now);
          } else {
            slot.claim(Slot.OPENING, toClose);
            refuse(request);
          }
          dispatcher.dispatch(now);
          return toClose;
        });
  }

  private boolean admit(Request request, List<Slot> toClose, long now) {
    boolean admitted = directory.admit(request, toClose, now);
    if (admitted) {
      dispatcher.answerAll(request.pool, other -> !other.wantsSlot, Answer.ADMITTED, null);
    }
    return admitted;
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
    counters.count(Event.REFUSALS);
    request.answer = Answer.FULL;
  }

  /** The login got no answer. {@code cause} is shown to other tenants. */
  public void unanswered(Request request, Exception cause) {
    fail(request, now -> request.server().gate.unanswered(request.slot(), cause, now));
  }

  /** The server answered "too many connections". */
  public void throttled(Request request, Scope scope) {
    fail(request, now -> request.server().throttle.refused(scope, request.pool, jitter, now));
  }

  /** The server of this borrowed slot has room for {@code free} more connections, if it said. */
  public void surveyed(Slot slot, OptionalInt free) {
    run(
        now -> {
          slot.server.survey.found(free, slot.server.budget.slots.size(), now);
          if (free.isPresent() && free.getAsInt() <= 0) {
            slot.server.throttle.foundFull(slot.pool, jitter, now);
          }
        });
  }

  /** The server rejected the login, as it would those queued behind it. */
  public void rejected(Request request, Exception cause) {
    Pool pool = request.pool;
    fail(
        request,
        now -> {
          if (pool.live() == 0) {
            dispatcher.answerAll(pool, r -> r.server == request.server, Answer.REJECTED, cause);
          }
        });
  }

  /** The login failed in a way that says nothing about others. */
  public void failed(Request request) {
    fail(request, now -> {});
  }

  /** The caller has closed what it opened, so the slot is gone at once. */
  private void fail(Request request, Step lesson) {
    run(
        now -> {
          Slot slot = request.slot();
          counters.count(Event.FAILED_LOGINS);
          slot.move(Slot.OPENING, Slot.GONE);
          slot.server.gate.ended(slot);
          dispatcher.remove(slot, now);
          request.answer = Answer.ASK;
          lesson.run(now);
          dispatcher.dispatch(now);
        });
  }

  /** Counts a handle for a visitor whose pool has been admitted. */
  public Pin pin(Request request) {
    return locked(now -> request.pool.pins.pin(takesWork(request.pool)));
  }

  public List<Slot> leave(Request request) {
    return locked(
        now -> {
          Pool pool = request.pool;
          List<Slot> toClose = new ArrayList<>(0);
          pool.visitors--;
          pool.touchedAt = now;
          if (!pool.admitted) {
            directory.tryRemove(pool, toClose);
          }
          return trim(pool, toClose);
        });
  }

  // Closing connections.

  /** Gives up a borrowed slot. Empty if a shutdown has taken it already. */
  public List<Slot> discard(Slot slot) {
    return locked(now -> slot.claim(Slot.BORROWED, new ArrayList<>(1)));
  }

  /** Also retires the pool's other connections to that server: borrowed ones on their return. */
  public List<Slot> discardWithSiblings(Slot slot) {
    Predicate<Slot> sibling = other -> other.pool == slot.pool && other.server == slot.server;
    return locked(now -> slot.claim(Slot.BORROWED, dispatcher.total.doom(sibling)));
  }

  /** The slots' backends have exited. Reporting one twice does no harm. */
  public void closed(Collection<Slot> slots) {
    run(
        now -> {
          for (Slot slot : slots) {
            if (slot.move(Slot.CLOSING, Slot.GONE)) {
              dispatcher.remove(slot, now);
              if (!slot.pool.admitted) {
                directory.removeIfEmpty(slot.pool);
              }
            }
          }
          dispatcher.dispatch(now);
        });
  }

  // Housekeeping.

  /** Finds the connections that have been idle or open for too long. */
  public List<Slot> sweepConnections() {
    return locked(
        now -> {
          servers.forgetOld(now);
          servers.all().forEach(server -> server.survey.review(server, now));
          return sweeper.sweepConnections(now);
        });
  }

  /** Removes empty pools that have gone unused, and returns the handles found leaked, by target. */
  public Map<String, Integer> sweepPools() {
    long startedAt = clock.getAsLong();
    for (Pool pool : directory.byKey.values()) {
      // The lock is taken per pool, so a large registry stalls nobody.
      if (sweeper.isDue(pool, startedAt)) {
        run(now -> sweeper.sweep(pool, now));
      }
    }
    return locked(now -> directory.takeLeaks());
  }

  // Draining and shutdown.

  /** Refuses new work behind the fence, and retires the connections there. */
  public List<Slot> raise(Fence fence) {
    return locked(now -> fences.raise(fence));
  }

  /** Retires the pools behind the fence, if none of their connections is left. */
  public boolean tryRetire(Fence fence) {
    return locked(now -> fences.tryRetire(fence));
  }

  public void lift(Fence fence) {
    run(now -> fences.lift(fence));
  }

  /** Refuses all work for good, and retires every connection. */
  public List<Slot> close() {
    return locked(now -> fences.close());
  }

  private boolean takesWork(Pool pool) {
    return pool.admitted && !fences.cover(pool);
  }

  // Looking.

  public boolean isClosed() {
    return fences.closed;
  }

  public Counters counters() {
    return counters;
  }

  public int waiting() {
    return dispatcher.waiting.get();
  }

  public List<Slot> slots() {
    return locked(now -> List.copyOf(dispatcher.total.slots));
  }

  /** Runs {@code reader}, which must only read, under the lock. */
  public <T> T inspect(Reader<T> reader) {
    return locked(
        now -> reader.read(directory.byKey.values(), servers.all(), dispatcher.total.slots, now));
  }

  /** Sees the state as of one moment, but for connections turning idle or borrowed. */
  public interface Reader<T> {
    T read(Collection<Pool> pools, Collection<Server> servers, Collection<Slot> slots, long now);
  }

  // The lock.

  private interface Step {
    void run(long now);
  }

  private void run(Step step) {
    locked(
        now -> {
          step.run(now);
          return step;
        });
  }

  private <T extends @Nullable Object> T locked(LongFunction<T> step) {
    lock.lock();
    try {
      return step.apply(clock.getAsLong());
    } finally {
      List<Thread> woken = dispatcher.takeWoken();
      lock.unlock();
      woken.forEach(LockSupport::unpark);
    }
  }
}
