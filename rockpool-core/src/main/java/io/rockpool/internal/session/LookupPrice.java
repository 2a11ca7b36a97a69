package io.rockpool.internal.session;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/**
 * How many returns within a proof's life are worth a lookup. On a new backend a lookup costs as
 * much as a hundred resets, so among many databases only the busiest get one: the price rises with
 * the lookups that the registry has made of late. Thread-safe.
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

  /**
   * What one more namespace adds to a lookup. A proof spares each return about as much time as it
   * takes to look for twenty names, or to follow two of the edges that they lead to.
   */
  static int ofNamespace(int names, double edgesPerName) {
    return (int) Math.max(1, names * (1.0 / 20 + edgesPerName / 2));
  }

  synchronized int at(long now) {
    return (int) Math.min(MOST, LEAST + RISE_PER_LOOKUP * Math.max(0, recent(now) - FREE_LOOKUPS));
  }

  synchronized void countLookup(long now) {
    recentLookups = recent(now) + 1;
    lastAt = now;
  }

  @GuardedBy("this")
  private double recent(long now) {
    return recentLookups * Math.exp(-Math.max(0, now - lastAt) / (double) Stamp.LIFE_NANOS);
  }
}
