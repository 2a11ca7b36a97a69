package io.rockpool.internal.pool;

import java.util.concurrent.atomic.AtomicLongArray;

/** Totals that outlive the pools they count. They are thread-safe, and off the warm path. */
public final class Counters {
  /** What is counted. */
  public enum Event {
    /** This covers closed connections only, because an open one counts its own borrows. */
    BORROWS,
    WAITS,
    WAIT_MICROS,
    LOGINS,
    FAILED_LOGINS,
    POOL_EVICTIONS,
    CONNECTION_EVICTIONS,
    REFUSALS,
    TIMEOUTS,
    RESETS,
    MOVES,
    DISCARDS,
    LEAKED_HANDLES,
    LEAKED_CONNECTIONS,
    LEAK_WARNINGS
  }

  private final AtomicLongArray counts = new AtomicLongArray(Event.values().length);

  public void count(Event event) {
    add(event, 1);
  }

  @SuppressWarnings("EnumOrdinal")
  public void add(Event event, long amount) {
    counts.addAndGet(event.ordinal(), amount);
  }

  @SuppressWarnings("EnumOrdinal")
  public long get(Event event) {
    return counts.get(event.ordinal());
  }
}
