package io.rockpool.internal.jdbc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * The driver's statements that a borrower may have left open. The driver also closes statements by
 * itself, so closed ones are found by asking, which is local. The monitor is never held for I/O.
 */
final class OpenStatements implements PooledConnection.Cleanup {
  private static final int FIRST_SWEEP = 8;

  @GuardedBy("this")
  private final List<Statement> statements = new ArrayList<>();

  @GuardedBy("this")
  private int sweepAt = FIRST_SWEEP;

  synchronized void add(Statement statement) {
    if (statements.size() >= sweepAt) {
      statements.removeIf(OpenStatements::isClosed);
      sweepAt = Math.max(FIRST_SWEEP, 2 * statements.size());
    }
    statements.add(statement);
  }

  /** Forgets the newest statements if they are closed, which is the usual order of closing. */
  synchronized void trim() {
    for (int i = statements.size() - 1; i >= 0 && isClosed(statements.get(i)); i--) {
      statements.remove(i);
    }
  }

  synchronized boolean isEmpty() {
    return statements.isEmpty();
  }

  /** Closes them all. */
  @Override
  public void run() throws SQLException {
    for (Statement statement : takeAll()) {
      statement.close();
    }
  }

  private synchronized List<Statement> takeAll() {
    List<Statement> all = List.copyOf(statements);
    statements.clear();
    return all;
  }

  private static boolean isClosed(Statement statement) {
    try {
      return statement.isClosed();
    } catch (SQLException e) {
      return false; // closing it once more does no harm
    }
  }
}
