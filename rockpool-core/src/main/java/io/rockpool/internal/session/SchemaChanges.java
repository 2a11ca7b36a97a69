package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.target.Target;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Tells a registry's sessions about each other's DDL. Databases and roles are told apart by a hash
 * of their name alone, as one server may go by several names. A collision costs only time.
 */
final class SchemaChanges {
  /** The version of a database while some DDL is running or may be committed at any time. */
  static final long CHANGING = -1;

  private static final int STRIPES = 256;
  private static final int LOGIN_STRIPES = 4096;

  private final AtomicLongArray versions = new AtomicLongArray(STRIPES);

  /** A version moves before its connection leaves this set, and readers look here first. */
  private final Set<DriverConnection> changing = ConcurrentHashMap.newKeySet();

  /** Counts the changes to roles and databases. Each stripe has the count at its last one. */
  private final AtomicLong loginChanges = new AtomicLong();

  private final AtomicLongArray loginChangedAt = new AtomicLongArray(LOGIN_STRIPES);

  /** To be read before a login starts, and given to {@link #hasLoginChanged}. */
  long loginVersion() {
    return loginChanges.get();
  }

  /** Notes that these roles or databases have new defaults, or are gone. */
  void loginsChanged(Set<String> names) {
    long version = loginChanges.incrementAndGet();
    names.forEach(name -> loginChangedAt.accumulateAndGet(loginStripe(name), version, Math::max));
  }

  boolean hasLoginChanged(long since, Target target) {
    return loginChanges.get() != since
        && (changedSince(since, target.user())
            || changedSince(since, target.database())
            || changedSince(since, Commands.ANY_LOGIN));
  }

  private boolean changedSince(long version, String name) {
    return loginChangedAt.get(loginStripe(name)) > version;
  }

  private static int loginStripe(String name) {
    return Math.floorMod(name.hashCode(), LOGIN_STRIPES);
  }

  void begin(DriverConnection connection) {
    endDiscarded();
    changing.add(connection);
  }

  /** Says that the connection may have committed DDL. Needs no {@link #begin}. */
  void end(DriverConnection connection) {
    versions.incrementAndGet(stripe(connection));
    changing.remove(connection);
  }

  /**
   * Returns a number that moves with DDL on the connection's database, or {@link #CHANGING}. It
   * first ends the DDL of connections that were closed without a return.
   */
  long readVersion(DriverConnection connection) {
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
