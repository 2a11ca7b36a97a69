package io.rockpool.internal.pool;

import java.util.concurrent.atomic.AtomicLongArray;

/** Totals that outlive the pools they count. They are thread-safe, and off the warm path. */
public final class Counters {
  /** What is counted. */
  public enum Event {
    /** This covers closed connections only, because an open one counts its own borrows. */
    BORROWS,
    WAIT_MICROS,
    LOGINS,
    FAILED_LOGINS,
    POOL_EVICTIONS,
    CONNECTION_EVICTIONS,
    REFUSALS,
    TIMEOUTS,
    MOVES,
    DISCARDS,
    LEAKED_HANDLES,
    LEAKED_CONNECTIONS,
    LEAK_WARNINGS
  }

  private final AtomicLongArray counts = new AtomicLongArray(Event.values().length);

  /** Bucket n holds the waits under 2^n ms that no earlier one does. The last has no bound. */
  public final AtomicLongArray waits = new AtomicLongArray(16);

  public void waited(long nanos) {
    int bucket = Long.SIZE - Long.numberOfLeadingZeros(nanos / 1_000_000);
    waits.incrementAndGet(Math.min(bucket, waits.length() - 1));
    add(Event.WAIT_MICROS, nanos / 1000);
  }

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
