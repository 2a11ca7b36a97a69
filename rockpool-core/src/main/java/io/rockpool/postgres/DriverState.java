package io.rockpool.postgres;

import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.TransactionState;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.PgConnection;

/**
 * Reads what pgjdbc offers no method for: whether a call would block, and how far its count of
 * statement invalidations has run. On a version that lacks these fields, {@link #isVisible} is
 * false and callers must assume the worst.
 */
final class DriverState {
  /** False for 42.7.8 and older, which an application's dependency management may pick. */
  static final boolean HAS_QUERY_TIMEOUT = field(PgConnection.class, "queryTimeout") != null;

  private static final @Nullable Field CONNECTION_LOCK = field(PgConnection.class, "lock");
  private static final @Nullable Field EXECUTOR_LOCK = field(QueryExecutorBase.class, "lock");
  private static final @Nullable Field AUTO_COMMIT = field(PgConnection.class, "autoCommit");
  private static final @Nullable Field COPY = field(QueryExecutorImpl.class, "lockedFor");
  private static final @Nullable Field EPOCH = field(QueryExecutorImpl.class, "deallocateEpoch");

  private final QueryExecutor executor;
  private final Lock connectionLock;
  private final Lock executorLock;

  DriverState(PgConnection raw) {
    executor = raw.getQueryExecutor();
    connectionLock = read(CONNECTION_LOCK, raw) instanceof Lock lock ? lock : new ReentrantLock();
    executorLock = read(EXECUTOR_LOCK, executor) instanceof Lock lock ? lock : new ReentrantLock();
  }

  /** Whether a BEGIN may be on its way. Unlike the getter, it answers on a closed connection. */
  static boolean mayBeBeginning(PgConnection raw) {
    return raw.getTransactionState() == TransactionState.IDLE
        && !Boolean.TRUE.equals(read(AUTO_COMMIT, raw));
  }

  /** Whether some thread is sending a statement or reading its answer. */
  static boolean isInCall(PgConnection raw) {
    return !(read(EXECUTOR_LOCK, raw.getQueryExecutor()) instanceof ReentrantLock lock)
        || lock.isLocked();
  }

  static boolean isVisible() {
    return CONNECTION_LOCK != null && EXECUTOR_LOCK != null && COPY != null;
  }

  /**
   * Takes the driver's locks, so that no call of this thread waits for them until {@link #release}.
   * Fails at once if another thread is inside the driver or a COPY is unfinished.
   */
  boolean tryAcquire() {
    if (connectionLock.tryLock()) {
      if (executorLock.tryLock()) {
        if (read(COPY, executor) == null) {
          return true;
        }
        executorLock.unlock();
      }
      connectionLock.unlock();
    }
    return false;
  }

  void release() {
    executorLock.unlock();
    connectionLock.unlock();
  }

  /**
   * The driver counts resets and DDL in 16 bits, and after a full turn takes a dropped statement
   * for a live one. This is true for the second half of the first turn.
   */
  boolean isWornOut() {
    return read(EPOCH, executor) instanceof Short epoch && epoch < 0;
  }

  private static @Nullable Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      return field.trySetAccessible() ? field : null;
    } catch (NoSuchFieldException e) {
      return null;
    }
  }

  private static @Nullable Object read(@Nullable Field field, Object owner) {
    try {
      return field == null ? null : field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot read " + field, e);
    }
  }
}
