package io.rockpool.benchmarks.replay;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntToLongFunction;

/**
 * Misses per request of textbook policies that serve a trace one request at a time, with one
 * connection per tenant. Requests before {@code from} only warm the cache.
 */
final class Bounds {
  private Bounds() {}

  static double leastRecentlyUsed(List<Integer> trace, int from, int budget) {
    return misses(trace, from, budget, index -> index);
  }

  /** Keeps the most popular tenants, knowing which they are: the best without a view ahead. */
  static double mostPopular(List<Integer> trace, int from, int budget) {
    Map<Integer, Long> counts = new HashMap<>();
    trace.forEach(tenant -> counts.merge(tenant, 1L, Long::sum));
    return misses(
        trace, from, budget, index -> counts.getOrDefault(trace.get(index), 0L) << 32 | index);
  }

  /** Belady's optimum: evicts the tenant whose next request is furthest away. */
  static double belady(List<Integer> trace, int from, int budget) {
    long[] nextUse = new long[trace.size()];
    Map<Integer, Integer> seenAt = new HashMap<>();
    for (int index = trace.size() - 1; index >= 0; index--) {
      nextUse[index] = seenAt.getOrDefault(trace.get(index), trace.size() + index);
      seenAt.put(trace.get(index), index);
    }
    return misses(trace, from, budget, index -> -nextUse[index]);
  }

  /** Evicts the tenant whose latest request has the lowest rank. Ranks are distinct. */
  private static double misses(List<Integer> trace, int from, int budget, IntToLongFunction rank) {
    TreeMap<Long, Integer> byRank = new TreeMap<>();
    Map<Integer, Long> cached = new HashMap<>();
    int misses = 0;
    for (int index = 0; index < trace.size(); index++) {
      int tenant = trace.get(index);
      Long earlier = cached.put(tenant, rank.applyAsLong(index));
      if (earlier != null) {
        byRank.remove(earlier);
      } else {
        misses += index < from ? 0 : 1;
        if (cached.size() > budget) {
          cached.remove(byRank.pollFirstEntry().getValue());
        }
      }
      byRank.put(rank.applyAsLong(index), tenant);
    }
    return misses / (double) (trace.size() - from);
  }
}
