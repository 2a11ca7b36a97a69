package io.rockpool.internal.session;

import java.util.BitSet;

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

  void visit(int pathHash, Names names, String sql) {
    if (names.tables().isEmpty()) {
      // A call, for instance, which may use tables that we do not see.
      add(pathHash, sql.length());
    }
    for (int table : names.tables()) {
      add(pathHash, table);
    }
  }

  private void add(int pathHash, int tableHash) {
    int bit = ((pathHash * 0x9E3779B9 + tableHash) * 0x85EBCA6B) >>> (Integer.SIZE - HASH_BITS);
    if (!seen.get(bit)) {
      seen.set(bit);
      tables++;
    }
  }

  boolean isTooLarge() {
    return tables >= MOST_TABLES;
  }
}
