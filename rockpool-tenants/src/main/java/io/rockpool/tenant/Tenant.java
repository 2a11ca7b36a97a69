package io.rockpool.tenant;

import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** What is known about one tenant id: where its database is, and which database that is. */
final class Tenant {
  static final String NO_TARGET = "22004";
  static final String CANNOT_CONNECT_NOW = "57P03";

  static final class Unknown extends SQLNonTransientConnectionException {
    private static final long serialVersionUID = 1L;

    Unknown(String id) {
      super("Unknown tenant " + quote(id), NO_TARGET);
    }
  }

  static final class Paused extends SQLTransientConnectionException {
    private static final long serialVersionUID = 1L;

    Paused(String id) {
      super("Tenant " + quote(id) + " is paused; try again later", CANNOT_CONNECT_NOW);
    }
  }

  /** The key that the server gave for {@code answer}, and the reading that it came with. */
  record Sighting(TenantKey key, Answer answer, DatabaseIdentity.Reading reading) {
    @SuppressWarnings("ReferenceEquality") // each answer is confirmed anew, even an equal one
    boolean isOf(Answer other) {
      return answer == other;
    }
  }

  final String id;
  final Backoff directoryBackoff = new Backoff(Backoff.PAUSE);
  final Backoff replicaBackoff = new Backoff(Backoff.PAUSE);
  volatile @Nullable Sighting sighting;

  /** An answer that led to an error which can mean "moved". It is renewed at its next use. */
  volatile @Nullable Answer doubted;

  // Both are read freely, and written under this object's monitor, which is never held during I/O.
  private volatile @Nullable Answer answer;
  private volatile long generation;

  Tenant(String id) {
    this.id = id;
  }

  /** The directory's last answer, unless it was forgotten. */
  @Nullable Answer answer() {
    return answer;
  }

  /** How often the tenant has been forgotten. An answer of an earlier generation is void. */
  long generation() {
    return generation;
  }

  synchronized void forget() {
    generation = generation + 1;
    answer = null;
  }

  /** Keeps {@code found}, unless it is void or a lookup that began later has already answered. */
  synchronized void remember(Answer found) {
    Answer known = answer;
    if (found.generation() == generation
        && (known == null || found.askedAt() - known.askedAt() >= 0)) {
      answer = found;
    }
  }

  static String describe(@Nullable Tenant tenant) {
    return tenant == null ? "no tenant" : "tenant " + quote(tenant.id);
  }

  /** Ids often come from requests, and messages go to logs. */
  static String quote(String id) {
    String shown = id.length() > 100 ? id.substring(0, 100) + "..." : id;
    return '"' + shown.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\"]", "?") + '"';
  }
}
