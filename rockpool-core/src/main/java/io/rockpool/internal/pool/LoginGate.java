package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one more login to a server may start. Needs the lock.
 *
 * <p>A login holds a slot that could be serving queries, so logins run only as many at a time as
 * makes them faster: the concurrency grows while logins take no longer for it, as on a distant or
 * large server. A server that is not answering gets one or two, and one that failed to answer gets
 * none during a back-off.
 */
final class LoginGate {
  private static final int FIRST_CONCURRENCY = 2;

  /** The concurrency grows until logins take this many times as long as the baseline. */
  private static final double TOLERANCE = 1.3;

  private static final long RECENT = SECONDS.toNanos(1);
  private static final long STUCK = MILLISECONDS.toNanos(250);
  private static final long FIRST_BACKOFF = MILLISECONDS.toNanos(50);
  private static final long LAST_BACKOFF = SECONDS.toNanos(2);
  private static final long AVOID_FOR = SECONDS.toNanos(10);
  private static final long REMEMBER_FAILURE = SECONDS.toNanos(60);

  private final List<Slot> inFlight = new ArrayList<>();
  private final int minConcurrency;
  private final int maxConcurrency;
  private final int mostUnanswered;
  private final int mostInFlight;
  private double concurrency;

  /** How long a login takes when few others run; zero until one has finished. */
  private long baselineNanos;

  /** How long a login takes on average, lately. */
  double loginNanos = MILLISECONDS.toNanos(5);

  /**
   * How long a caller without a connection takes to get one on average, lately, queueing included.
   */
  double missNanos = MILLISECONDS.toNanos(5);

  private boolean everHeard;
  private long heardAt;
  private long backoffNanos;
  private long failedAt;

  /** Why the server counts as unreachable, or null. It names no tenant. */
  @Nullable Exception failure;

  LoginGate(int budget, int maxConnections) {
    this.minConcurrency = Math.max(1, Math.min(FIRST_CONCURRENCY, budget / 4));
    this.maxConcurrency = budget;
    this.mostUnanswered = Math.max(1, maxConnections / 8);
    this.mostInFlight = (maxConnections + 1) / 2;
    this.concurrency = minConcurrency;
  }

  boolean isOpen(Pool pool, long now) {
    int running = 0;
    int unanswered = 0;
    boolean overdue = false;
    for (Slot slot : inFlight) {
      long age = now - slot.openingSince;
      // A login that the server has answered but not finished holds up its own pool only.
      boolean stuck = slot.heard && age >= Math.max(STUCK, 4 * baselineNanos);
      if (stuck && slot.pool == pool) {
        return false;
      }
      running += stuck ? 0 : 1;
      unanswered += slot.heard ? 0 : 1;
      overdue |= !slot.heard && age > RECENT;
    }
    boolean answering = everHeard && now - heardAt < RECENT;
    // The second try is for when the first was lost on the way.
    int allowed = answering ? mostUnanswered : Math.min(overdue ? 2 : 1, mostUnanswered);
    return running < (int) concurrency
        && unanswered < allowed
        && inFlight.size() < Math.max(concurrency, mostInFlight);
  }

  boolean isBackingOff(long now) {
    return failure != null && now - failedAt < backoffNanos;
  }

  /** Whether a caller with a choice should try another host first. */
  boolean failedRecently(long now) {
    return failure != null && (now - failedAt < AVOID_FOR || !inFlight.isEmpty());
  }

  boolean isSilent() {
    return !inFlight.isEmpty() && inFlight.stream().noneMatch(slot -> slot.heard);
  }

  boolean remembersFailure(long now) {
    return failure != null && now - failedAt < REMEMBER_FAILURE;
  }

  void started(Slot slot) {
    inFlight.add(slot);
  }

  void heard(Slot slot, long now) {
    slot.heard = true;
    everHeard = true;
    heardAt = now;
    failure = null;
    backoffNanos = 0;
  }

  void succeeded(Slot slot, long askedAt, long now) {
    int together = inFlight.size();
    ended(slot);
    heard(slot, now);
    long took = Math.max(1, now - slot.openingSince);
    loginNanos += (took - loginNanos) / 16;
    missNanos += (now - askedAt - missNanos) / 16;
    if (baselineNanos == 0 || took < baselineNanos) {
      baselineNanos = baselineNanos == 0 ? took : (baselineNanos + took) / 2;
    } else if (together <= minConcurrency) {
      // The baseline follows a server that has become slower, unless our own logins slowed it.
      baselineNanos += (took - baselineNanos) / 8;
    }
    double step = Math.max(-1, Math.min(1, 3 * (TOLERANCE - (double) took / baselineNanos)));
    if (step > 0 ? together >= (int) concurrency : together > minConcurrency) {
      concurrency = Math.max(minConcurrency, Math.min(maxConcurrency, concurrency + step));
    }
  }

  void unanswered(Slot slot, Exception cause, long now) {
    boolean answersOthers = everHeard && heardAt - slot.openingSince > 0 && now - heardAt < RECENT;
    if (!answersOthers && !isBackingOff(now)) {
      failure = cause;
      failedAt = now;
      backoffNanos = Math.min(LAST_BACKOFF, Math.max(FIRST_BACKOFF, 2 * backoffNanos));
      everHeard = false;
      concurrency = minConcurrency;
    }
  }

  void ended(Slot slot) {
    inFlight.remove(slot);
  }
}
