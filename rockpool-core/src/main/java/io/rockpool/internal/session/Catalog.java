package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What one pool has learnt about its target. Thread-safe without a lock: racing lookups each store
 * a true finding with its own date, and an outdated one only causes another lookup.
 */
public final class Catalog {
  private static final long MAX_AGE_NANOS = TimeUnit.MINUTES.toNanos(1);

  private record Finding(Hazards hazards, long schemaVersion, long atNanos) {}

  private volatile @Nullable Finding finding;
  private volatile boolean everWritable;

  /** The last finding, however old. Before the first lookup there is nothing to report. */
  Hazards hazards() {
    Finding last = finding;
    return last == null ? Hazards.NONE : last.hazards;
  }

  /** A finding that is under a minute old and newer than the last DDL, looked up if need be. */
  Hazards currentHazards(DriverConnection driver, long schemaVersion, long nowNanos)
      throws SQLException {
    Finding last = finding;
    if (last == null
        || last.schemaVersion != schemaVersion
        || nowNanos - last.atNanos >= MAX_AGE_NANOS) {
      last = new Finding(Hazards.lookUp(driver), schemaVersion, nowNanos);
      finding = last;
    }
    return last.hazards;
  }

  boolean wasEverWritable() {
    return everWritable;
  }

  void sawWritable() {
    everWritable = true;
  }
}
