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
    /** Park, calling {@link Pools#review} now and then, or {@link Pools#withdraw}. */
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

  final Pool pool;
  final boolean wantsSlot;
  final long since;
  final Thread thread = Thread.currentThread();

  volatile Answer answer = Answer.ASK;
  int asked;
  boolean hasPassword;
  boolean hasOtherHosts;
  boolean overflowed;
  boolean crossedThreshold;
  @Nullable Server server;
  @Nullable Slot slot;
  @Nullable Slot victim;
  @Nullable Exception cause;

  Request(Pool pool, boolean wantsSlot, long since) {
    this.pool = pool;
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
    return requireNonNull(server);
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
