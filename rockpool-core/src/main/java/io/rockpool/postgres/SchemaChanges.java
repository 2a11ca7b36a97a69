package io.rockpool.postgres;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import org.postgresql.core.QueryExecutor;

/**
 * Tells a registry's pools about each other's DDL. Databases are told apart by a hash of their name
 * alone, as one server may go by several names. A collision costs a catalog lookup.
 */
final class SchemaChanges {
  /**
   * The version of a database while a borrower that ran DDL, and may commit it any time, is out.
   */
  static final long CHANGING = -1;

  private static final int STRIPES = 256;

  private final AtomicLongArray versions = new AtomicLongArray(STRIPES);

  /** A version moves before its connection leaves this set, and readers look here first. */
  private final Set<QueryExecutor> changing = ConcurrentHashMap.newKeySet();

  void begin(QueryExecutor connection) {
    endDiscarded();
    changing.add(connection);
  }

  /** Says that the connection may have committed DDL. Needs no {@link #begin}. */
  void end(QueryExecutor connection) {
    versions.incrementAndGet(stripe(connection));
    changing.remove(connection);
  }

  /** A number that moves with DDL on the connection's database, or {@link #CHANGING}. */
  long version(QueryExecutor connection) {
    int stripe = stripe(connection);
    if (!changing.isEmpty()) {
      endDiscarded();
      if (changing.stream().anyMatch(other -> stripe(other) == stripe)) {
        return CHANGING;
      }
    }
    return versions.get(stripe);
  }

  private void endDiscarded() {
    changing.stream().filter(QueryExecutor::isClosed).forEach(this::end);
  }

  private static int stripe(QueryExecutor connection) {
    return Math.floorMod(String.valueOf(connection.getDatabase()).hashCode(), STRIPES);
  }
}
