package io.rockpool.internal.session;

import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * Estimates how many tables a shared backend has cached. PostgreSQL never shrinks those caches, so
 * a backend that visits thousands of schemas must be retired. Counts each table once, by a hash.
 */
final class CatalogFootprint {
  /** At some 15 kB for a table with two indexes, a backend levels off near 45 MB. */
  private static final int MOST_TABLES = 3000;

  private static final int HASH_BITS = 15;

  private final BitSet seen = new BitSet(1 << HASH_BITS);
  private int tables;

  /** {@code partitions} says how many tables a name stands for, if that is more than one. */
  void visit(int pathHash, List<Integer> named, Map<Integer, Integer> partitions, String sql) {
    if (named.isEmpty()) {
      // A call, for instance, which may use tables that we do not see.
      add(pathHash, sql.length(), 1);
    }
    for (Integer table : named) {
      add(pathHash, table, partitions.getOrDefault(table, 1));
    }
  }

  private void add(int pathHash, int tableHash, int count) {
    int bit = ((pathHash * 0x9E3779B9 + tableHash) * 0x85EBCA6B) >>> (Integer.SIZE - HASH_BITS);
    if (!seen.get(bit)) {
      seen.set(bit);
      // One schema's tables are no reason to retire a backend, since the next would need them too.
      tables += Math.min(count, MOST_TABLES / 4);
    }
  }

  boolean isTooLarge() {
    return tables >= MOST_TABLES;
  }
}
