package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.target.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the health of one route to a server, and decides when one more login on it may start. Needs
 * the lock.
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

  /** About the processor time of one of a login's round trips. */
  private static final long WORK_PER_ROUND_TRIP = MILLISECONDS.toNanos(1);

  /** A first answer that comes sooner than this may have been slowed by load, not distance. */
  private static final long DISTANT = MILLISECONDS.toNanos(10);

  final Server server;
  final Route route;
  final long serial;

  /** The first waiter of each pool that would log in here, in the order of their turns. */
  final NavigableSet<Request> queue = new TreeSet<>(Waiters.BY_TURN);

  int waiting;

  /** Whether a login has run to its end here, and none has gone unanswered since. */
  boolean proven;

  /** Whether a login here was cut short or went unanswered, and none has run to its end since. */
  boolean suspect;

  // These say where the dispatcher has queued this gate.
  @Nullable NavigableSet<LoginGate> scheduledIn;
  long turn;

  final List<Slot> inFlight = new ArrayList<>();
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
  long failedAt;

  /** The shortest time to the first answer of any login. */
  private long roundTripNanos = Long.MAX_VALUE;

  /** Why the route counts as unreachable, or null. It names no tenant. */
  @Nullable Exception failure;

  LoginGate(Server server, Route route, int maxConnections, long serial) {
    this.server = server;
    this.route = route;
    this.serial = serial;
    int budget = server.limit();
    this.minConcurrency = Math.max(1, Math.min(FIRST_CONCURRENCY, budget / 4));
    this.maxConcurrency = budget;
    this.mostUnanswered = Math.max(1, maxConnections / 5);
    this.mostInFlight = (maxConnections + 1) / 2;
    this.concurrency = minConcurrency;
  }

  boolean isOpen(long now) {
    int running = 0;
    int unanswered = 0;
    boolean overdue = false;
    for (Slot slot : inFlight) {
      long age = now - slot.openingSince;
      running += isStuck(slot, now) ? 0 : 1;
      unanswered += slot.heard ? 0 : 1;
      overdue |= !slot.heard && age > RECENT;
    }
    boolean answering = everHeard && now - heardAt < RECENT;
    // The second try is for when the first was lost on the way.
    int allowed = answering ? mostUnanswered : Math.min(overdue ? 2 : 1, mostUnanswered);
    return !isBackingOff(now)
        && running < limit()
        && unanswered < allowed
        && inFlight.size() < Math.max(concurrency, mostInFlight);
  }

  /** A login that the server has answered but not finished holds up its own pool only. */
  boolean holdsUp(Pool pool, long now) {
    for (Slot slot : pool.slots) {
      if (slot.gate == this && slot.isLoggingIn() && isStuck(slot, now)) {
        return true;
      }
    }
    return false;
  }

  private boolean isStuck(Slot slot, long now) {
    return slot.heard && now - slot.openingSince >= Math.max(STUCK, 4 * baselineNanos);
  }

  /** Logins to a distant server mostly wait for the network, so many can overlap from the start. */
  private int limit() {
    boolean distant = roundTripNanos >= DISTANT && roundTripNanos < Long.MAX_VALUE;
    return (int) (concurrency + (distant ? roundTripNanos / WORK_PER_ROUND_TRIP : 0));
  }

  /** Whether this login has run for the given time, and for much longer than logins here take. */
  boolean isOverdue(Slot slot, long nanos, long now) {
    return now - slot.openingSince >= Math.max(nanos, 2 * baselineNanos);
  }

  boolean heardAfter(long time) {
    return everHeard && heardAt - time > 0;
  }

  boolean isBackingOff(long now) {
    return failure != null && now - failedAt < backoffNanos;
  }

  /** Whether a caller with a choice should try another host first. */
  boolean failedRecently(long now) {
    return failure != null && (now - failedAt < AVOID_FOR || !inFlight.isEmpty());
  }

  boolean isSilent() {
    return (suspect || !inFlight.isEmpty()) && inFlight.stream().noneMatch(slot -> slot.heard);
  }

  boolean remembersFailure(long now) {
    return failure != null && now - failedAt < REMEMBER_FAILURE;
  }

  void heard(Slot slot, long now) {
    slot.heard = true;
    roundTripNanos = Math.min(roundTripNanos, now - slot.openingSince);
    everHeard = true;
    heardAt = now;
    failure = null;
    backoffNanos = 0;
  }

  void succeeded(Slot slot, long askedAt, long now) {
    int together = inFlight.size();
    inFlight.remove(slot);
    heard(slot, now);
    finished();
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
    if (step > 0 ? together >= limit() : together > minConcurrency) {
      concurrency = Math.max(minConcurrency, Math.min(maxConcurrency, concurrency + step));
    }
  }

  void unanswered(Slot slot, Exception cause, long now) {
    boolean answersOthers = heardAfter(slot.openingSince) && now - heardAt < RECENT;
    if (!answersOthers && !isBackingOff(now)) {
      failure = cause;
      gaveUp(now);
      backoffNanos = Math.min(LAST_BACKOFF, Math.max(FIRST_BACKOFF, 2 * backoffNanos));
      everHeard = false;
      concurrency = minConcurrency;
    }
  }

  /** Notes that the server took a login to its end, whether it let us in or not. */
  void finished() {
    proven = true;
    suspect = false;
  }

  void gaveUp(long now) {
    proven = false;
    suspect = true;
    failedAt = now;
  }
}
