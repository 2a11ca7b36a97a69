package io.rockpool.internal.session;

import io.rockpool.internal.target.SessionSettings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What is known of the names that one login sees through one schema path. Thread-safe. */
final class Namespace {
  /**
   * The role counts because the path may hold {@code "$user"}.
   *
   * @param shared whether we set the path ourselves. A path in the startup packet may not hold, as
   *     a pooler can drop it and a login trigger can change it
   */
  record Key(@Nullable String path, @Nullable String role, boolean shared) {
    static Key of(SessionSettings settings, boolean shared) {
      Map<String, String> values = settings.values();
      return new Key(
          values.get(SessionSettings.SEARCH_PATH), values.get(SessionSettings.ROLE), shared);
    }

    /** Estimates the heap that its namespace takes, which has the path in three forms. */
    int bytes() {
      return 360 + 3 * String.valueOf(path).length() + String.valueOf(role).length();
    }
  }

  /** The schemas on the path, or null if only a session that has the path can tell. */
  final @Nullable List<String> schemas;

  /** As {@link SchemaPath#setCommand}. */
  final @Nullable String setPath;

  /** Whether the server is sure to take this path and role. */
  volatile boolean accepted;

  /** The latest proof, which may have ended. */
  volatile @Nullable Proof proof;

  // The Prover keeps the rest, under its lock. Only a hit is counted without the lock, since a lost
  // one does no more than delay the renewal.

  /** The returns that had a proof or lacked one, up to the highest price. */
  int returns;

  long countingSince;

  /** What is left of the earlier counts, which halve at each lookup. */
  private float earlierReturns;

  /** Whether a borrower has used names that the proof does not cover. */
  boolean missed;

  Namespace(Key key) {
    SchemaPath path = key.shared() && key.path() != null ? SchemaPath.parse(key.path()) : null;
    schemas = path == null || path.schemas().contains("$user") ? null : path.schemas();
    setPath = path == null ? null : path.setCommand();
    accepted = key.role() == null && (key.path() == null || path != null);
  }

  /** The returns of late. One quiet spell does not bring it to zero, as it does the count. */
  double demand() {
    return returns + earlierReturns;
  }

  void restartCount(long now) {
    earlierReturns = now - countingSince < Stamp.LIFE_NANOS ? (earlierReturns + returns) / 2 : 0;
    returns = 0;
    countingSince = now;
  }

  /** Null unless there is a proof that still holds. */
  @Nullable Proof proof(long schemaVersion, long now) {
    Proof last = proof;
    return last != null && last.stamp().holds(schemaVersion, now) ? last : null;
  }
}
