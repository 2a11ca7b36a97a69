package io.rockpool.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrower's statement, and the base of the prepared and callable ones. */
class BorrowedStatement extends ForwardingStatement {
  private final Statement raw;

  /** The latest result, so that asking for it twice gives the same object. */
  private @Nullable BorrowedResultSet latest;

  // Texts that the driver holds for later. An error may abort the transaction in between.
  @Nullable String prepared;
  private @Nullable String firstInBatch;

  BorrowedStatement(BorrowedConnection connection, Statement raw) {
    super(connection, raw);
    this.raw = raw;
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
    borrow.beforeStatement();
    String first = prepared != null ? prepared : firstInBatch;
    if (first != null) {
      connection().refuseAbortedCommit(first);
    }
    if (prepared != null) {
      // Much may have changed since the text was prepared, and each execution has its own effects.
      tracker().runs(prepared);
    }
    refreshInferredTypes();
    firstInBatch = null;
  }

  /** The server is about to execute or describe the text that was prepared. */
  final void refreshInferredTypes() throws SQLException {
    if (prepared != null) {
      InferredTypes.refresh(connection(), raw, prepared);
    }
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
    return counted(
        () -> {
          sendsHeldText();
          return raw.executeBatch();
        });
  }

  @Override
  public final long[] executeLargeBatch() throws SQLException {
    return counted(
        () -> {
          sendsHeldText();
          return raw.executeLargeBatch();
        });
  }

  @Override
  public final void close() throws SQLException {
    super.close();
    borrow.statementClosed();
  }

  /**
   * Gives a prepared statement's SQL. Unlike the driver, it leaves out the values, which may be
   * secret.
   */
  @Override
  public final String toString() {
    return prepared != null ? prepared : super.toString();
  }
}
