package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * One caller's request to a pool, from {@link Pools#enter} to {@link Pools#leave}. The pool stays
 * active meanwhile. It is written under the lock, and the caller reads the details after {@link
 * #answer}.
 */
public final class Request {
  /** What the caller is to do next. */
  public enum Answer {
    /** Call {@link Pools#ask}. */
    ASK,
    /** Park, and call {@link Pools#keepTime} or {@link Pools#withdraw}. */
    WAIT,
    /** Use {@link #slot}. */
    TAKE,
    /** The pool is admitted, which is all that this caller came for. */
    ADMITTED,
    /** Close {@link #victim} if there is one, log in for {@link #slot}, and report the outcome. */
    OPEN,
    /** A login is due: get the password, holding nothing, then ask again. */
    PREPARE,
    /** The server is in back-off, because of {@link #cause}. */
    UNREACHABLE,
    /** The server has just rejected this very login, with {@link #cause}. */
    REJECTED,
    /** Every pool is active. */
    FULL,
    DRAINING,
    CLOSED
  }

  @SuppressWarnings("NullAway.Init") // Pools.enter sets it before anything reads it.
  Pool pool;

  final boolean wantsSlot;
  final long since;
  final long timeoutNanos;
  final Thread thread = Thread.currentThread();

  /**
   * The caller sets this when it is done, before it calls {@link Pools#leave}. A write to a field
   * cannot fail, so if an {@code Error} stops that call, the next sweep makes it instead.
   */
  public volatile boolean ended;

  volatile Answer answer = Answer.ASK;
  int asked;
  long serial;
  long turn;
  boolean optional;
  boolean hasPassword;
  boolean hasOtherHosts;
  boolean overflowed;
  boolean crossedThreshold;
  @Nullable LoginGate gate;
  @Nullable Slot slot;
  @Nullable Slot victim;
  @Nullable Exception cause;

  /**
   * Makes a request for the current thread.
   *
   * @param wantsSlot false if the caller only needs the pool to be admitted
   */
  public Request(boolean wantsSlot, long since, long timeoutNanos) {
    this.timeoutNanos = timeoutNanos;
    this.wantsSlot = wantsSlot;
    this.since = since;
  }

  public Answer answer() {
    return answer;
  }

  /** The caller has dealt with its answer, and will ask again. */
  public void retry() {
    answer = Answer.ASK;
  }

  public boolean hasAsked() {
    return asked > 0;
  }

  public Pool pool() {
    return pool;
  }

  public Server server() {
    return gate().server;
  }

  LoginGate gate() {
    return requireNonNull(gate);
  }

  /** Whether logins on its route have had no answer so far. Needs the lock. */
  public boolean isBehindSilence() {
    return gate().isSilent();
  }

  /** Whether a login on its route went unanswered or was cut short. Needs the lock. */
  public boolean isRouteSuspect() {
    return gate().suspect;
  }

  /** Whether the rest of its server's budget is kept for other pools. Needs the lock. */
  public boolean meetsServerReserve() {
    return server().budget.isReserved(pool);
  }

  /**
   * Whether its login only adds a shared connection, so that a failure need not fail the caller.
   */
  public boolean isOptional() {
    return optional;
  }

  public Slot slot() {
    return requireNonNull(slot);
  }

  public @Nullable Slot victim() {
    return victim;
  }

  public Exception cause() {
    return requireNonNull(cause);
  }

  /** Whether this caller's login took the registry past {@code maxPools}, from within it. */
  public boolean overflowed() {
    return overflowed;
  }

  /** Whether this caller's login took the registry up to its warning threshold. */
  public boolean crossedThreshold() {
    return crossedThreshold;
  }
}
