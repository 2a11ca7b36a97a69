package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.rockpool.internal.pool.Request.Answer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Queues requests, and wakes their threads. Needs the lock.
 *
 * <p>A waiter is in its pool's queue, and each pool's first waiter is also in the queue of the gate
 * where it would log in. Some rules depend on time alone, so one waiter, the timekeeper, wakes
 * every few milliseconds to apply them. The others sleep until they are answered.
 */
final class Waiters {
  static final Comparator<Request> BY_TURN =
      (a, b) -> Long.signum(a.turn != b.turn ? a.turn - b.turn : a.serial - b.serial);

  /** The gates with waiters. */
  final Set<LoginGate> gates = new LinkedHashSet<>();

  private final Published published;
  private final NavigableSet<Request> sleepers =
      new TreeSet<>((a, b) -> Long.compare(a.serial, b.serial));
  private final List<Thread> toWake = new ArrayList<>();
  private @Nullable Request timekeeper;
  private long serial;

  Waiters(Published published) {
    this.published = published;
  }

  void add(Request request, long now) {
    Pool pool = request.pool;
    ArrayDeque<Request> queue = requireNonNullElseGet(pool.waiters, () -> new ArrayDeque<>(4));
    // A caller that is back from a refused login, or from fetching its password, keeps its turn.
    if (request.asked > 1) {
      queue.addFirst(request);
    } else {
      queue.addLast(request);
    }
    request.serial = serial++;
    request.answer = Answer.WAIT;
    pool.waiters = queue;
    update(request, 1, now);
  }

  /** Takes a waiter off its queue, and has it woken. */
  void answer(Request request, Answer answer, long now) {
    Pool pool = request.pool;
    requireNonNull(pool.waiters).remove(request);
    if (pool.waiting() == 0) {
      pool.waiters = null;
    }
    update(request, -1, now);
    sleepers.remove(request);
    request.answer = answer;
    wake(request);
    if (request == timekeeper) {
      timekeeper = null;
    }
  }

  void answerAll(
      Pool pool, Predicate<Request> which, Answer answer, @Nullable Exception cause, long now) {
    for (Request request : pool.waiters == null ? List.<Request>of() : List.copyOf(pool.waiters)) {
      if (which.test(request)) {
        request.cause = cause;
        answer(request, answer, now);
      }
    }
  }

  /** Brings the counts and the other queues up to date after a change to the pool's queue. */
  private void update(Request request, int change, long now) {
    Pool pool = request.pool;
    request.gate().waiting += change;
    published.waiting.addAndGet(change);
    Request before = pool.queued;
    Request first = pool.waiters == null ? null : pool.firstWaiter();
    pool.queued = first;
    if (before != null) {
      before.gate().queue.remove(before);
    }
    if (first != null) {
      // A pool with connections has many short waits rather than a long one, so they are summed.
      first.turn = now - (pool.hasLive() ? pool.waiting() : 1) * (now - first.since);
      first.gate().queue.add(first);
      gates.add(first.gate());
    }
    if (before != null && before.gate().queue.isEmpty()) {
      gates.remove(before.gate());
    }
    SharedLogin login = pool.login;
    if (login != null) {
      if (change < 0) {
        login.waiters.remove(request);
        login.waitingPools.remove(pool);
      } else {
        login.waiters.add(request);
      }
      if (first != null) {
        login.waitingPools.add(pool);
      }
      login.hasWaiters = !login.waiters.isEmpty();
    }
  }

  /** Makes this waiter the timekeeper if there is none, and otherwise lets it sleep. */
  boolean tryKeepTime(Request request) {
    if (request.answer == Answer.WAIT) {
      if (timekeeper == null || timekeeper == request) {
        timekeeper = request;
        sleepers.remove(request);
      } else {
        sleepers.add(request);
      }
    }
    return timekeeper == request;
  }

  void wake(Request request) {
    if (request.thread != Thread.currentThread()) {
      toWake.add(request.thread);
    }
  }

  /** Ends a step, and returns the threads to unpark once the lock is free. */
  List<Thread> takeWoken() {
    if (timekeeper == null && !sleepers.isEmpty()) {
      // The newest will wait longest, so the job changes hands least often.
      timekeeper = requireNonNull(sleepers.pollLast());
      wake(timekeeper);
    }
    List<Thread> woken = toWake.isEmpty() ? List.of() : List.copyOf(toWake);
    toWake.clear();
    return woken;
  }

  void clear() {
    gates.clear();
    sleepers.clear();
    timekeeper = null;
    published.waiting.set(0);
  }
}
