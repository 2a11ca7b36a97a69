package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Request.Answer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All that the lock of {@link Pools} guards, and the steps that span several of its parts. */
final class State {
  /** The idle timeout under a limit that the server is enforcing. */
  private static final long THROTTLED_IDLE = MILLISECONDS.toNanos(250);

  /** The idle timeout of a connection that cannot move, once its login's new ones can. */
  private static final long UNSHARED_IDLE = SECONDS.toNanos(10);

  final Published published;
  final Budget total;
  final Directory directory;
  final Servers servers;
  final Waiters waiters;
  final Victims victims = new Victims();
  final Lending lending = new Lending(this);
  final Dispatcher dispatcher;
  final List<Fence> fences = new ArrayList<>();
  final Set<Request> requests = new HashSet<>();
  private final Limits limits;
  private long sweptAt;

  /** Not null while a {@link Repair} is unfinished. */
  @Nullable List<Slot> slotsToRelink;

  /** When the current step took the lock. */
  long now;

  State(Limits limits, Published published, long now) {
    this.limits = limits;
    this.published = published;
    this.total = published.total;
    this.directory = new Directory(limits, published);
    this.waiters = new Waiters(published);
    this.dispatcher = new Dispatcher(this, total);
    this.servers = new Servers(limits);
    this.sweptAt = now;
  }

  boolean isFenced(Pool pool) {
    return !fences.isEmpty() && fences.stream().anyMatch(fence -> fence.covers.test(pool));
  }

  boolean takesWork(Pool pool) {
    return pool.admitted && !isFenced(pool);
  }

  /** Admits the request's pool if there is room, adding to {@code toClose} what that displaces. */
  boolean tryAdmit(Request request, List<Slot> toClose) {
    boolean admitted = directory.admit(request, toClose, now);
    if (admitted) {
      waiters.answerAll(request.pool, other -> !other.wantsSlot, Answer.ADMITTED, null, now);
    }
    return admitted;
  }

  /**
   * Admits the pool now if a shared connection shows that its login works, and otherwise checks
   * that there would be room after a login. Returns false if the registry is full.
   */
  boolean prepareAdmission(Request request, List<Slot> toClose) {
    SharedLogin login = request.pool.login;
    boolean works = login != null && login.isConnected();
    return works ? tryAdmit(request, toClose) : directory.lookForRoom(now);
  }

  /** Makes a new slot count everywhere. */
  void link(Slot slot) {
    total.add(slot);
    slot.server.budget.add(slot);
    slot.pool.add(slot);
    if (slot.login != null) {
      slot.login.add(slot);
    }
    if (slot.isLoggingIn()) {
      slot.gate.inFlight.add(slot);
    }
  }

  /** Frees the slot if it is in the given state, and schedules the waiters that this concerns. */
  void free(Slot slot, int from) {
    if (!slot.move(from, Slot.GONE)) {
      return;
    }
    victims.update(slot.supply(), now);
    published.counters.add(Event.BORROWS, slot.uses);
    slot.pool.remove(slot);
    if (slot.login != null) {
      slot.login.remove(slot);
    }
    slot.server.budget.remove(slot);
    total.remove(slot);
    slot.gate.inFlight.remove(slot);
    Slot successor = slot.successor;
    slot.successor = null;
    if (successor != null && successor.move(Slot.RESERVED, Slot.OPENING)) {
      successor.openingSince = now;
    }
    lending.serveFromIdle(slot.pool);
    dispatcher.schedule(slot.server);
    dispatcher.schedule(slot.pool);
    if (!slot.pool.admitted) {
      directory.removeIfEmpty(slot.pool);
    }
  }

  /** Finishes a return that concerns someone else. The slot is in the given state, or was. */
  List<Slot> settle(Slot slot, int from) {
    List<Slot> toClose = new ArrayList<>(0);
    if (slot.retired || slot.isExpired(now)) {
      slot.claim(from, toClose);
    } else if (from == Slot.IDLE) {
      dispatcher.offer(slot);
    } else if (slot.state() == Slot.BORROWED) {
      dispatcher.pass(slot);
    }
    return directory.evictIfOverfull(slot.pool, toClose);
  }

  /** Ends a request. It still waits or holds a slot for its login only after an {@code Error}. */
  List<Slot> leave(Request request, List<Slot> toClose) {
    if (!requests.remove(request)) {
      return toClose;
    }
    if (request.answer == Answer.WAIT) {
      waiters.answer(request, Answer.ASK, now);
    } else if (request.slot != null && request.slot.isLoggingIn()) {
      request.slot.claim(Slot.OPENING, toClose);
      free(request.slot, Slot.RESERVED);
    }
    Pool pool = request.pool;
    pool.requests--;
    pool.touchedAt = now;
    if (!pool.admitted) {
      directory.tryRemove(pool, toClose);
    }
    return directory.evictIfOverfull(pool, toClose);
  }

  /** Answers the waiters behind the fence, and retires the connections there. */
  List<Slot> stop(Fence fence, Answer answer) {
    for (Pool pool : published.pools.values()) {
      if (fence.covers.test(pool)) {
        pool.pins.seal();
        waiters.answerAll(pool, request -> true, answer, null, now);
      }
    }
    total.slots.stream().filter(fence::retires).forEach(fence.slots::add);
    return total.retire(new HashSet<>(fence.slots)::contains);
  }

  /** Applies the rules that depend on time alone. */
  void review() {
    published.reviewedAt = now;
    List.copyOf(waiters.gates).forEach(dispatcher::schedule);
    dispatcher.dispatch();
  }

  List<Slot> sweep() {
    List<Slot> toClose = new ArrayList<>();
    for (Request request : List.copyOf(requests)) {
      if (request.ended) {
        leave(request, toClose);
      } else if (request.answer == Answer.WAIT && now - request.since >= request.timeoutNanos) {
        // A thread parks for real time, which is not always the time of our clock.
        waiters.wake(request);
      }
    }
    servers.review(now);
    victims.timePassed(now - sweptAt);
    sweptAt = now;
    for (Slot slot : total.slots) {
      victims.update(slot.supply(), now);
      slot.pool.resetHints();
      if (slot.login != null) {
        slot.login.closeSpare(limits.idleTimeoutNanos(), now, toClose);
      }
      if (slot.retired || slot.isExpired(now) || now - slot.returnedAt >= idleTimeout(slot)) {
        slot.claim(Slot.IDLE, toClose);
      }
    }
    directory.trimTo(limits.maxPools(), toClose, now);
    review();
    return toClose;
  }

  private long idleTimeout(Slot slot) {
    SharedLogin login = slot.pool.login;
    long timeout = Long.MAX_VALUE;
    if (login != null && login.admittedPools == 0) {
      timeout = 0;
    } else if (slot.server.throttles(slot.pool)) {
      timeout = THROTTLED_IDLE;
    } else if (login != null && !slot.isShared() && login.isConnected()) {
      // It may hold the place of one that the login's waiters could use.
      timeout = login.hasWaiters && login.isSharing() ? 0 : UNSHARED_IDLE;
    }
    return Math.min(timeout, limits.idleTimeoutNanos());
  }
}
