package io.rockpool.internal.session;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the names that one login sees through one schema path. It decides when a lookup
 * is worth its cost. Thread-safe.
 */
final class Namespace {

  private static final int MOST_NAMES = 4096;

  /** A busy proof is renewed before it ends, so that no borrower meets a gap. */
  private static final long RENEW_AFTER = Proof.LIFE_NANOS * 7 / 10;

  /** Bounds the cost of SQL whose names are new each time. */
  private static final long LEAST_INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);

  private final LookupPrice price;
  private volatile @Nullable Proof proof;

  /** Whether a session has been able to write here. */
  volatile boolean everWritable;

  /** What the latest new session found around it. */
  volatile @Nullable Surroundings surroundings;

  /** Whether the server has taken this path and role. */
  volatile boolean accepted;

  /**
   * The returns that the proof has served, up to the highest price. A lost update only delays the
   * renewal.
   */
  private int hits;

  @GuardedBy("this")
  private final Set<Name> wanted = new HashSet<>(0);

  @GuardedBy("this")
  private int misses;

  @GuardedBy("this")
  private long firstMissAt;

  @GuardedBy("this")
  private @Nullable Long lookedUpAt;

  Namespace(LookupPrice price) {
    this.price = price;
  }

  /** Null unless there is a proof that still holds. */
  @Nullable Proof proof(long schemaVersion, long now) {
    Proof last = proof;
    return last != null && last.holds(schemaVersion, now) ? last : null;
  }

  /** Puts names on the list for the next lookup. */
  synchronized void want(Names names) {
    if (wanted.size() + names.all().size() <= MOST_NAMES) {
      wanted.addAll(names.all());
    }
  }

  /** Counts a return that the proof spared a reset, and returns whether it is due for renewal. */
  boolean countHit(Proof used, long now) {
    if (hits < LookupPrice.MOST) {
      hits++;
    }
    return now - used.at() >= RENEW_AFTER && hits >= price.at(now);
  }

  /** Counts a return with names that no proof knew, and returns whether to look them up. */
  synchronized boolean countMiss(long now) {
    if (misses == 0 || now - firstMissAt >= Proof.LIFE_NANOS) {
      misses = 0;
      firstMissAt = now;
    }
    return ++misses >= LookupPrice.LEAST && misses >= price.at(now);
  }

  /** Takes a round trip on a clean session, unless another has just made the lookup. */
  void lookUp(DriverConnection driver, long schemaVersion, long now) throws SQLException {
    List<Name> names = takeNames(now);
    if (names != null) {
      proof = ProofLookup.run(driver, names, schemaVersion, now);
    }
  }

  private synchronized @Nullable List<Name> takeNames(long now) {
    if (lookedUpAt != null && now - lookedUpAt < LEAST_INTERVAL) {
      return null;
    }
    lookedUpAt = now;
    price.countLookup(now);
    misses = 0;
    hits = 0;
    Proof last = proof;
    if (last != null) {
      wanted.addAll(last.names().stream().limit(MOST_NAMES - wanted.size()).toList());
    }
    List<Name> names = List.copyOf(wanted);
    wanted.clear();
    return names;
  }
}
