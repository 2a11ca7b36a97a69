package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;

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
  private final Set<DriverConnection> changing = ConcurrentHashMap.newKeySet();

  void begin(DriverConnection connection) {
    endDiscarded();
    changing.add(connection);
  }

  /** Says that the connection may have committed DDL. Needs no {@link #begin}. */
  void end(DriverConnection connection) {
    versions.incrementAndGet(stripe(connection));
    changing.remove(connection);
  }

  /** A number that moves with DDL on the connection's database, or {@link #CHANGING}. */
  long version(DriverConnection connection) {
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
    changing.stream().filter(DriverConnection::isClosed).forEach(this::end);
  }

  private static int stripe(DriverConnection connection) {
    return Math.floorMod(String.valueOf(connection.database()).hashCode(), STRIPES);
  }
}
