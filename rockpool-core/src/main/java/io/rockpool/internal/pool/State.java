package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.pool.Request.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** All that the lock of {@link Pools} guards, and the steps that span several of its parts. */
final class State {
  /** The idle timeout under a limit that the server is enforcing. */
  private static final long THROTTLED_IDLE = MILLISECONDS.toNanos(250);

  final Directory directory;
  final Dispatcher dispatcher;
  final Servers servers;
  final List<Fence> fences = new ArrayList<>();
  private final Limits limits;
  private final Published published;
  private long sweptAt;

  /** When the current step took the lock. */
  long now;

  State(Limits limits, Published published, long now) {
    this.limits = limits;
    this.published = published;
    this.directory = new Directory(limits, published);
    this.dispatcher = new Dispatcher(limits.maxConnections(), published);
    this.servers = new Servers(limits);
    this.sweptAt = now;
  }

  boolean isFenced(Pool pool) {
    return !fences.isEmpty() && fences.stream().anyMatch(fence -> fence.covers(pool));
  }

  boolean takesWork(Pool pool) {
    return pool.admitted && !isFenced(pool);
  }

  /** Finishes a return that concerns someone else. The slot is in the given state, or was. */
  List<Slot> settle(Slot slot, int from) {
    List<Slot> toClose = new ArrayList<>(0);
    if (slot.retired || slot.isExpired(now)) {
      slot.claim(from, toClose);
    } else if (from == Slot.IDLE) {
      dispatcher.dispatch(now);
    } else if (slot.state() == Slot.BORROWED) {
      dispatcher.pass(slot, now);
    }
    return directory.evictIfOverfull(slot.pool, toClose);
  }

  /** Answers the waiters of these pools, and retires their connections. */
  List<Slot> stop(Predicate<Pool> which, Answer answer) {
    for (Pool pool : published.pools.values()) {
      if (which.test(pool)) {
        pool.pins.seal();
        dispatcher.answerAll(pool, request -> true, answer, null);
      }
    }
    return dispatcher.total.retire(slot -> which.test(slot.pool));
  }

  List<Slot> sweepConnections() {
    servers.review(now);
    dispatcher.victims.timePassed(now - sweptAt);
    sweptAt = now;
    List<Slot> toClose = new ArrayList<>();
    for (Slot slot : dispatcher.total.slots) {
      dispatcher.victims.update(slot.pool, now);
      slot.pool.resetHints();
      long idle = now - slot.returnedAt;
      if (slot.retired
          || slot.isExpired(now)
          || idle >= limits.idleTimeoutNanos()
          || (idle >= THROTTLED_IDLE && slot.server.throttles(slot.pool))) {
        slot.claim(Slot.IDLE, toClose);
      }
    }
    directory.trimTo(limits.maxPools(), toClose, now);
    return toClose;
  }
}
