package io.rockpool.internal.session;

import java.util.concurrent.TimeUnit;

/** When something was read from the catalog, which decides how long it is trusted. */
record Stamp(long schemaVersion, long at) {
  /** How long DDL from outside the registry can go unnoticed. */
  static final long LIFE_NANOS = TimeUnit.SECONDS.toNanos(10);

  boolean holds(long currentVersion, long now) {
    return schemaVersion == currentVersion && now - at < LIFE_NANOS;
  }
}
