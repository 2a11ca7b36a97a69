package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;

/** Finds what has gone unused for too long. Needs the lock, except where noted. */
final class Sweeper {
  /** The idle timeout under a limit that the server is enforcing. */
  private static final long THROTTLED_IDLE = MILLISECONDS.toNanos(250);

  private final Limits limits;
  private final Directory directory;
  private final Dispatcher dispatcher;
  private long sweptAt;

  Sweeper(Limits limits, Directory directory, Dispatcher dispatcher, long now) {
    this.limits = limits;
    this.directory = directory;
    this.dispatcher = dispatcher;
    this.sweptAt = now;
  }

  List<Slot> sweepConnections(long now) {
    dispatcher.victims.timePassed(now - sweptAt);
    sweptAt = now;
    List<Slot> toClose = new ArrayList<>();
    for (Slot slot : dispatcher.total.slots) {
      dispatcher.victims.update(slot.pool, now);
      slot.pool.resetHints();
      if (slot.state() == Slot.IDLE && isSpent(slot, now)) {
        slot.claim(Slot.IDLE, toClose);
      }
    }
    directory.trimTo(limits.maxPools(), toClose, now);
    return toClose;
  }

  /** Needs no lock, and is false for most pools of a large registry. */
  boolean isDue(Pool pool, long now) {
    return !pool.pins.isEmpty() || isUnused(pool, now);
  }

  void sweep(Pool pool, long now) {
    // A new batch of pins lets the old one be collected, which shows what has leaked.
    pool.pins.seal();
    pool.pins.count();
    directory.collectLeaks(pool);
    if (isUnused(pool, now)) {
      directory.removeIfEmpty(pool);
    }
  }

  private boolean isUnused(Pool pool, long now) {
    return !pool.admitted || now - pool.lastUse() >= limits.idleTimeoutNanos();
  }

  private boolean isSpent(Slot slot, long now) {
    long idle = now - slot.returnedAt;
    return slot.doomed
        || slot.isExpired(now)
        || idle >= limits.idleTimeoutNanos()
        || (idle >= THROTTLED_IDLE && slot.server.throttles(slot.pool));
  }
}
