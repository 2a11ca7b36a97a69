package io.rockpool.jdbc;

import io.rockpool.postgres.Session;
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
 * One borrower's use of a {@link Loan}: the gate that its calls pass, and the end of the loan.
 *
 * <p>A handle holds its leases strongly, so nothing here may lead to the token or to a wrapper:
 * those must be collectable once the user drops them.
 */
public final class Lease {
  private static final int CLOSED = 1 << 31;
  private static final int SPOILED = 1 << 30;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Lease.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /**
   * The two flags, and below them the number of calls in flight. No call enters once CLOSED is set.
   * Whoever sets it ends the loan, and gives it back only if the state was zero. So a call that has
   * entered never meets another borrower: at worst it meets a closed socket.
   */
  private volatile int state;

  final Session session;

  /** Null once ended. */
  private @Nullable Loan loan;

  /** Written by calls in flight, which the state orders before the end of the loan. */
  private @Nullable OpenStatements statements;

  /** The server's latest error, which explains an aborted transaction. */
  private @Nullable SQLException lastError;

  /** The next older lease of the same handle; {@link Leases} has the rules. */
  @Nullable Lease older;

  Lease(Loan loan) {
    this.loan = loan;
    session = loan.session();
  }

  /** A connection that belongs to no handle. Closing it ends the loan. */
  public static Connection open(Loan loan) {
    return new LeasedConnection(new Lease(loan), loan.takeToken());
  }

  static SQLException closedError() {
    return new SQLNonTransientConnectionException("The connection is closed.", "08003");
  }

  /** Asked for every value that is read, so without a fence: no safety rests on the answer. */
  boolean isClosed() {
    return (int) STATE.getOpaque(this) < 0;
  }

  /** True if there is nothing left to give back, also when the pool took it from a lost user. */
  boolean isOver() {
    Loan current = loan;
    return isClosed() || current == null || current.isGone();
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

  /** A call in flight threw. */
  void failed(Throwable failure) {
    if (failure instanceof SQLException e) {
      session.failed(e);
      if (isFromServer(e) && !"25P02".equals(e.getSQLState())) {
        lastError = e;
      }
    } else {
      // The driver may have stopped in the middle of a message, whose rest the next borrower would
      // take for its own.
      STATE.getAndBitwiseOr(this, SPOILED);
    }
  }

  private static boolean isFromServer(SQLException e) {
    return e instanceof BatchUpdateException
        || (e instanceof PSQLException driver && driver.getServerErrorMessage() != null);
  }

  @Nullable SQLException lastError() {
    return lastError;
  }

  /** A call in flight gives out an object of the driver's. */
  void exposed() {
    session.exposed();
    Loan current = loan;
    if (current != null) {
      current.unwrapped();
    }
  }

  /** A call in flight made this statement of the driver's. */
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

  /** Ends the loan, unless it has ended. The token is null if a wrapper may still hold it. */
  void close(@Nullable Object token) {
    int before = shut();
    Loan ending = before < 0 ? null : takeLoan();
    if (ending == null) {
      return;
    }
    OpenStatements open = statements;
    statements = null;
    if (before == 0) {
      ending.giveBack(token, open == null || open.isEmpty() ? null : open);
    } else {
      destroy(ending, token);
    }
  }

  /** Closes the lease now, and destroys the connection on the executor. */
  void abort(@Nullable Object token, Executor executor) {
    Loan ending = shut() < 0 ? null : takeLoan();
    if (ending == null) {
      return;
    }
    try {
      executor.execute(() -> destroy(ending, token));
    } catch (RuntimeException refused) {
      destroy(ending, token); // the slot must not depend on the executor's health
    }
  }

  /** Holds the token meanwhile, or the pool would take the connection for forgotten. */
  private static void destroy(Loan loan, @Nullable Object token) {
    try {
      loan.destroy();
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

  private @Nullable Loan takeLoan() {
    Loan taken = loan;
    loan = null;
    return taken;
  }
}
