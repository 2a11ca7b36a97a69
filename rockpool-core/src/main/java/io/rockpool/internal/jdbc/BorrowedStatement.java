package io.rockpool.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrower's statement, and the base of the prepared and callable ones. */
class BorrowedStatement extends ForwardingStatement {
  /** The latest result, so that asking for it twice gives the same object. */
  private @Nullable BorrowedResultSet latest;

  // Texts that the driver holds for later. An error may abort the transaction in between.
  @Nullable String prepared;
  private @Nullable String firstInBatch;

  BorrowedStatement(BorrowedConnection connection, Statement raw) {
    super(connection, raw);
  }

  @Override
  final @Nullable ResultSet wrapResultSet(@Nullable ResultSet raw) throws SQLException {
    if (raw == null) {
      return null;
    }
    BorrowedResultSet result = latest;
    if (result == null || !result.wraps(raw)) {
      result = new BorrowedResultSet(connection(), this, raw);
      latest = result;
    }
    return result;
  }

  /** The driver is about to send the text that was prepared, or the batch. */
  final void sendsHeldText() throws SQLException {
    String first = prepared != null ? prepared : firstInBatch;
    if (first != null) {
      connection().refuseAbortedCommit(first);
    }
    firstInBatch = null;
  }

  @Override
  public final void addBatch(String sql) throws SQLException {
    super.addBatch(sql);
    if (firstInBatch == null) {
      firstInBatch = sql;
    }
  }

  @Override
  public final void clearBatch() throws SQLException {
    super.clearBatch();
    firstInBatch = null;
  }

  @Override
  public final int[] executeBatch() throws SQLException {
    check();
    sendsHeldText();
    return super.executeBatch();
  }

  @Override
  public final long[] executeLargeBatch() throws SQLException {
    check();
    sendsHeldText();
    return super.executeLargeBatch();
  }

  @Override
  public final void close() throws SQLException {
    super.close();
    borrow.statementClosed();
  }
}
