package io.rockpool.internal.session;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/**
 * How many returns a namespace needs within a proof's life to be worth a lookup. On a new backend a
 * lookup costs as much as a hundred resets, so among many databases only the busiest get one: the
 * price rises with the lookups that the registry has made of late. Thread-safe.
 */
final class LookupPrice {
  static final int LEAST = 16;
  static final int MOST = 256;

  private static final int FREE_LOOKUPS = 4;
  private static final int RISE_PER_LOOKUP = 8;

  @GuardedBy("this")
  private double recentLookups;

  @GuardedBy("this")
  private long lastAt;

  synchronized int at(long now) {
    return (int) Math.min(MOST, LEAST + RISE_PER_LOOKUP * Math.max(0, recent(now) - FREE_LOOKUPS));
  }

  synchronized void countLookup(long now) {
    recentLookups = recent(now) + 1;
    lastAt = now;
  }

  @GuardedBy("this")
  private double recent(long now) {
    return recentLookups * Math.exp(-Math.max(0, now - lastAt) / (double) Proof.LIFE_NANOS);
  }
}
