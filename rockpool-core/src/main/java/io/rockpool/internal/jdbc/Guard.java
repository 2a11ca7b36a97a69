package io.rockpool.internal.jdbc;

import io.rockpool.internal.pgjdbc.DriverResults;
import io.rockpool.internal.pgjdbc.FetchTimer;
import io.rockpool.internal.session.Tracker;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.sql.Array;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Clob;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * The base of every wrapper: what the generated forwarding calls around the driver.
 *
 * <p>A call that can reach the server runs between {@link #enter} and {@link #exit}; a local one
 * follows {@link #check}. Whatever leads back to the driver's connection is wrapped on its way out.
 * The driver's savepoints and {@code SQLXML} values do not, and go out as they are.
 */
public abstract class Guard {
  /** A call to the driver. */
  public interface Call<T extends @Nullable Object, X extends Exception> {
    T run() throws SQLException, X;
  }

  final Borrow borrow;

  /** How long a statement's latest execution took, by {@link #clock}. */
  long executeNanos;

  Guard(Borrow borrow) {
    this.borrow = borrow;
  }

  /** The connection that this came from. It holds the token, so it must stay reachable. */
  abstract BorrowedConnection connection();

  void check() throws SQLException {
    if (borrow.isClosed()) {
      throw Borrow.closedError();
    }
  }

  void enter() throws SQLException {
    if (!borrow.tryEnter()) {
      throw Borrow.closedError();
    }
  }

  @SuppressWarnings("ReachabilityFenceUsage") // the callers have the finally block
  final void exit() {
    borrow.exit();
    Reference.reachabilityFence(this);
  }

  /** As {@link #exit}, for a call that may have run SQL or ended a transaction. */
  final void exitAfterSql() {
    try {
      tracker().ran();
    } finally {
      exit();
    }
  }

  /** Runs a hand-written call as the generated methods run theirs, counted as in flight. */
  public final <T extends @Nullable Object, X extends Exception> T counted(Call<T, X> call)
      throws SQLException, X {
    enter();
    try {
      return call.run();
    } catch (Throwable e) {
      borrow.failed(e);
      throw e;
    } finally {
      exitAfterSql();
    }
  }

  /** Stands still unless a {@link FetchTimer} may want the time. */
  final long clock() {
    return FetchTimer.isNeeded(borrow.session.driver()) ? System.nanoTime() : 0;
  }

  /** Only a call in flight may use the tracker, since it watches the next borrower afterwards. */
  final Tracker tracker() {
    return borrow.session.tracker();
  }

  final <T> T expose(Wrapper raw, Class<T> type) throws SQLException {
    return expose(type, () -> raw.unwrap(type));
  }

  final <T> T expose(Class<T> type, Call<T, SQLException> unwrap) throws SQLException {
    check();
    if (type.isInstance(this)) {
      return type.cast(this);
    }
    return counted(
        () -> {
          T inner = unwrap.run();
          borrow.exposed();
          return inner;
        });
  }

  /**
   * Unwraps our arrays, which the driver would send as text, and notes the use of large objects.
   */
  public final @Nullable Object forDriver(@Nullable Object value) {
    if (value instanceof Blob || value instanceof Clob || value instanceof InputStream) {
      tracker().writes();
    }
    return value instanceof Array array ? forDriver(array) : value;
  }

  final @Nullable Array forDriver(@Nullable Array array) {
    return array instanceof BorrowedArray borrowed ? borrowed.raw() : array;
  }

  final Statement wrapStatement(Statement raw) {
    connection().opened(raw);
    return new BorrowedStatement(connection(), raw);
  }

  final PreparedStatement wrapPreparedStatement(PreparedStatement raw, String sql) {
    connection().opened(raw);
    BorrowedPreparedStatement statement = new BorrowedPreparedStatement(connection(), raw);
    statement.prepared = sql;
    return statement;
  }

  final CallableStatement wrapCallableStatement(CallableStatement raw, String sql) {
    connection().opened(raw);
    BorrowedCallableStatement statement = new BorrowedCallableStatement(connection(), raw);
    statement.prepared = sql;
    return statement;
  }

  /** For results of metadata, arrays and cursors, whose statement the driver made by itself. */
  @Nullable ResultSet wrapResultSet(@Nullable ResultSet raw) throws SQLException {
    return raw == null ? null : adopt(raw);
  }

  private ResultSet adopt(ResultSet raw) throws SQLException {
    Statement statement = DriverResults.statementOf(raw);
    statement.closeOnCompletion();
    return new BorrowedResultSet(connection(), wrapStatement(statement), raw);
  }

  final DatabaseMetaData wrapDatabaseMetaData(DatabaseMetaData raw) {
    return new BorrowedDatabaseMetaData(connection(), raw);
  }

  final @Nullable ResultSetMetaData wrapResultSetMetaData(@Nullable ResultSetMetaData raw) {
    return raw == null ? null : new BorrowedResultSetMetaData(connection(), raw);
  }

  final ParameterMetaData wrapParameterMetaData(ParameterMetaData raw) {
    return new BorrowedParameterMetaData(connection(), raw);
  }

  final @Nullable Array wrapArray(@Nullable Array raw) throws SQLException {
    return raw == null ? null : new BorrowedArray(connection(), raw);
  }

  final @Nullable Blob wrapBlob(@Nullable Blob raw) {
    if (raw == null) {
      return null;
    }
    tracker().writes();
    return new BorrowedBlob(connection(), raw);
  }

  final @Nullable Clob wrapClob(@Nullable Clob raw) {
    if (raw == null) {
      return null;
    }
    tracker().writes();
    return new BorrowedClob(connection(), raw);
  }

  final @Nullable Object wrapObject(@Nullable Object raw) throws SQLException {
    if (raw instanceof ResultSet cursor) {
      return adopt(cursor);
    }
    if (raw instanceof Array array) {
      return wrapArray(array);
    }
    if (raw instanceof Blob blob) {
      return wrapBlob(blob);
    }
    return raw instanceof Clob clob ? wrapClob(clob) : raw;
  }
}
