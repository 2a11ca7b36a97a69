package io.rockpool.internal.jdbc;

import io.rockpool.internal.session.Session;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/**
 * One borrower's use of a {@link PooledConnection}, from the borrow to the return. Every call of
 * the borrower is counted here.
 *
 * <p>A handle holds its borrows strongly, so nothing here may lead to the token or to a wrapper:
 * those must be collectable once the user drops them.
 */
public final class Borrow {
  private static final int CLOSED = 1 << 31;
  private static final int UNUSABLE = 1 << 30;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Borrow.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /**
   * The two flags, and below them the number of calls in flight. No call enters once CLOSED is set.
   * Whoever sets it ends the borrow, and returns the connection to the pool only if the state was
   * zero. So a call that has entered never meets another borrower: at worst it meets a closed
   * socket.
   */
  private volatile int state;

  final Session session;

  /** Null once ended. */
  private @Nullable PooledConnection pooled;

  /** Written by calls in flight, which the state orders before the end of the borrow. */
  private @Nullable OpenStatements statements;

  /** The server's latest error, which explains an aborted transaction. */
  private @Nullable SQLException lastError;

  /** Set at most once, before the borrower gets the connection. */
  @Nullable Watcher watcher;

  /** The next older borrow of the same handle; {@link Borrows} has the rules. */
  @Nullable Borrow older;

  Borrow(PooledConnection pooled) {
    this.pooled = pooled;
    session = pooled.session();
  }

  /** A connection that belongs to no handle. Closing it returns it. */
  public static Connection open(PooledConnection pooled) {
    return new BorrowedConnection(new Borrow(pooled), pooled.takeToken());
  }

  static SQLException closedError() {
    return new SQLNonTransientConnectionException("The connection is closed.", "08003");
  }

  /**
   * This is asked for every value that is read, so it uses no fence. A stale answer does no harm.
   */
  boolean isClosed() {
    return (int) STATE.getOpaque(this) < 0;
  }

  /**
   * True if there is nothing left to return, which includes a connection that the pool has
   * reclaimed.
   */
  boolean isOver() {
    PooledConnection current = pooled;
    return isClosed() || current == null || current.isGone();
  }

  String urlQuery() {
    PooledConnection current = pooled;
    return current == null ? "" : current.urlQuery();
  }

  /** Counts a call that can reach the server. If true, {@link #exit} must follow. */
  boolean tryEnter() {
    int seen;
    do {
      seen = state;
    } while (seen >= 0 && !STATE.compareAndSet(this, seen, seen + 1));
    return seen >= 0;
  }

  void exit() {
    STATE.getAndAdd(this, -1);
  }

  void beforeStatement() throws SQLException {
    if (watcher != null) {
      watcher.beforeStatement();
    }
  }

  /** Notes that a call in flight threw. */
  void failed(Throwable failure) {
    if (failure instanceof SQLException e) {
      session.tracker().failed(e, isFromServer(e));
      if (isFromServer(e) && !"25P02".equals(e.getSQLState())) {
        lastError = e;
      }
      if (watcher != null) {
        watcher.failed(e);
      }
    } else {
      // The driver may have stopped in the middle of a message, whose rest the next borrower would
      // take for its own.
      STATE.getAndBitwiseOr(this, UNUSABLE);
      if (failure instanceof Error) {
        // An error can strike anywhere, so this borrower must not read on either.
        session.driver().abort();
      }
    }
  }

  private static boolean isFromServer(SQLException e) {
    return e instanceof BatchUpdateException
        || (e instanceof PSQLException driver && driver.getServerErrorMessage() != null);
  }

  @Nullable SQLException lastError() {
    return lastError;
  }

  /** Notes that a call in flight gives out one of the driver's own objects. */
  void exposed() throws SQLException {
    session.exposed();
    PooledConnection current = pooled;
    if (current != null) {
      current.unwrapped();
    }
  }

  /** Notes a statement of the driver's, so that it is closed on return. */
  synchronized void opened(Statement statement) {
    if (statements == null) {
      statements = new OpenStatements();
    }
    statements.add(statement);
  }

  void statementClosed() {
    OpenStatements open = statements;
    if (open != null) {
      open.trim();
    }
  }

  /**
   * Returns the connection, unless that has been done. The token is null if a wrapper may still
   * hold it.
   */
  void close(@Nullable Object token) {
    int before = shut();
    PooledConnection ending = before < 0 ? null : takeConnection();
    if (ending == null) {
      return;
    }
    OpenStatements open = statements;
    statements = null;
    if (before == 0) {
      ending.returnToPool(token, open == null || open.isEmpty() ? null : open);
    } else {
      destroy(ending, token);
    }
  }

  /** Closes the borrow now, and destroys the connection on the executor. */
  void abort(@Nullable Object token, Executor executor) {
    PooledConnection ending = shut() < 0 ? null : takeConnection();
    if (ending == null) {
      return;
    }
    try {
      executor.execute(() -> destroy(ending, token));
    } catch (RuntimeException refused) {
      destroy(ending, token); // The slot must be freed even if the executor refuses the task.
    }
  }

  /** Holds the token meanwhile, or the pool would take the connection for forgotten. */
  private static void destroy(PooledConnection pooled, @Nullable Object token) {
    try {
      pooled.destroy();
    } finally {
      Reference.reachabilityFence(token);
    }
  }

  /** Sets CLOSED, and returns the state before. */
  private int shut() {
    int seen;
    do {
      seen = state;
    } while (seen >= 0 && !STATE.compareAndSet(this, seen, seen | CLOSED));
    return seen;
  }

  private @Nullable PooledConnection takeConnection() {
    PooledConnection taken = pooled;
    pooled = null;
    return taken;
  }
}
