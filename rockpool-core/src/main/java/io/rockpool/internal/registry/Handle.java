package io.rockpool.internal.registry;

import io.rockpool.Database;
import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.jdbc.Borrows;
import io.rockpool.internal.jdbc.DataSourceBase;
import io.rockpool.internal.query.Cursor;
import io.rockpool.internal.query.DriverCalls;
import io.rockpool.internal.query.Query;
import io.rockpool.internal.sql.Lexer;
import java.lang.ref.Reference;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** The {@link Database} that {@code connect} returns. */
final class Handle extends DataSourceBase implements Database {
  private static final AtomicReferenceFieldUpdater<Handle, Transaction> TRANSACTION =
      AtomicReferenceFieldUpdater.newUpdater(Handle.class, Transaction.class, "transaction");

  /**
   * Only the thread that began a transaction uses its connection. {@link #close} ends it from any
   * thread by closing the borrows.
   */
  private static final class Transaction {
    final Thread thread = Thread.currentThread();

    /** This is null while {@code begin} waits for a connection. */
    @Nullable BorrowedConnection connection;
  }

  /** The connections that this handle has out. The handle is closed when they are. */
  private final Borrows borrows = new Borrows();

  /** The one caller that closes the borrows sets this to null. */
  private @Nullable PinnedPool pinnedPool;

  /** {@code begin} sets this if it is null. The same thread clears it, or {@link #close} does. */
  private volatile @Nullable Transaction transaction;

  /** True from a failed commit until the next rollback or transaction. */
  private volatile boolean commitFailed;

  Handle(PinnedPool pinnedPool) {
    this.pinnedPool = pinnedPool;
  }

  @Override
  public List<Map<String, Object>> query(String sql, @Nullable Object... parameters)
      throws SQLException {
    try (BorrowedConnection connection = getConnection()) {
      return new Query(connection, sql, parameters).rows(Integer.MAX_VALUE);
    }
  }

  @Override
  public Optional<Map<String, Object>> queryOne(String sql, @Nullable Object... parameters)
      throws SQLException {
    try (BorrowedConnection connection = getConnection()) {
      List<Map<String, Object>> rows = new Query(connection, sql, parameters).rows(2);
      if (rows.size() > 1) {
        throw new SQLNonTransientException("queryOne got more than one row.", "21000");
      }
      return rows.isEmpty() ? Optional.empty() : Optional.of(rows.get(0));
    }
  }

  @Override
  public int execute(String sql, @Nullable Object... parameters) throws SQLException {
    try (BorrowedConnection connection = getConnection()) {
      return new Query(connection, sql, parameters).count();
    }
  }

  @Override
  public <T extends @Nullable Object, X extends Exception> T stream(
      String sql, RowsReader<T, X> reader, @Nullable Object... parameters) throws SQLException, X {
    Objects.requireNonNull(reader, "reader");
    return withCursor(sql, parameters, cursor -> reader.read(cursor.maps()));
  }

  @Override
  public <T extends @Nullable Object, X extends Exception> T streamByPosition(
      String sql, PositionalReader<T, X> reader, @Nullable Object... parameters)
      throws SQLException, X {
    Objects.requireNonNull(reader, "reader");
    return withCursor(
        sql, parameters, cursor -> reader.read(cursor.columns(Column::new), cursor.lists()));
  }

  private interface CursorReader<T extends @Nullable Object, X extends Exception> {
    T read(Cursor cursor) throws SQLException, X;
  }

  private <T extends @Nullable Object, X extends Exception> T withCursor(
      String sql, @Nullable Object[] parameters, CursorReader<T, X> reader) throws SQLException, X {
    Objects.requireNonNull(sql, "sql");
    try (BorrowedConnection connection = getConnection()) {
      // A cursor lives in a transaction. If there is none, this connection alone gets one.
      boolean ownsTransaction = connection.getAutoCommit();
      connection.setAutoCommit(false);
      String single = Lexer.trimStatements(sql, connection.driver().hasStandardStrings());
      T result;
      try (Cursor cursor =
          new Query(ownsTransaction ? connection.join() : connection, single, parameters).open()) {
        result = reader.read(cursor);
        cursor.checkNotFailed();
      } catch (Cursor.Failure e) {
        throw e.error();
      }
      if (ownsTransaction) {
        DriverCalls.commit(connection);
      }
      return result;
    }
  }

  @Override
  public BorrowedConnection getConnection() throws SQLException {
    Transaction open = transaction;
    return open == null ? borrow() : connectionOf(open).join();
  }

  private BorrowedConnection borrow() throws SQLException {
    PinnedPool from = pinnedPool;
    try {
      BorrowedConnection connection =
          from == null || borrows.isClosed() ? null : borrows.open(from.borrow());
      if (connection == null) {
        throw Failures.handleClosed();
      }
      return connection;
    } finally {
      // The pool must not take this handle for leaked while it waits for a connection.
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void begin() throws SQLException {
    checkOpen();
    Transaction begun = new Transaction();
    if (!TRANSACTION.compareAndSet(this, null, begun)) {
      throw new SQLNonTransientException(
          "This Database already has a transaction open. They do not nest: use a savepoint, or"
              + " connect again for a separate one.",
          "25001");
    }
    commitFailed = false;
    try {
      begun.connection = borrow();
      begun.connection.setAutoCommit(false);
    } catch (Throwable e) {
      end(begun);
      throw e;
    }
  }

  @Override
  public void commit() throws SQLException {
    Transaction open = requireTransaction();
    BorrowedConnection connection = connectionOf(open);
    try {
      DriverCalls.commit(connection);
    } catch (Throwable e) {
      commitFailed = true;
      throw e;
    } finally {
      end(open);
    }
  }

  @Override
  public void rollback() throws SQLException {
    if (transaction == null && commitFailed) {
      commitFailed = false;
      return;
    }
    Transaction open = requireTransaction();
    connectionOf(open);
    end(open);
  }

  @Override
  public <T extends @Nullable Object, X extends Exception> T inTransaction(Work<T, X> work)
      throws SQLException, X {
    begin();
    try {
      T result = work.run(this);
      if (ownTransaction() == null) {
        // Either the work ended the transaction itself, or the handle was closed under it.
        checkOpen();
      } else {
        commit();
      }
      return result;
    } finally {
      Transaction left = ownTransaction();
      if (left != null) {
        end(left);
      }
    }
  }

  /**
   * Returns the connection, which rolls back whatever is not committed, under a deadline. If that
   * fails, the connection is closed, which rolls back as well. So this cannot fail or hang.
   */
  private void end(Transaction ending) {
    try {
      if (ending.connection != null) {
        ending.connection.close();
      }
    } finally {
      TRANSACTION.compareAndSet(this, ending, null);
    }
  }

  private @Nullable Transaction ownTransaction() {
    Transaction open = transaction;
    return open != null && open.thread == Thread.currentThread() ? open : null;
  }

  private Transaction requireTransaction() throws SQLException {
    Transaction open = transaction;
    checkOpen();
    if (open == null) {
      throw new SQLNonTransientException("This Database has no transaction open.", "25P01");
    }
    return open;
  }

  private BorrowedConnection connectionOf(Transaction open) throws SQLException {
    checkOpen();
    if (open.thread != Thread.currentThread() || open.connection == null) {
      throw new SQLNonTransientException(
          "Another thread has a transaction open on this Database. Give each thread a handle of"
              + " its own.",
          "25001");
    }
    return open.connection;
  }

  private void checkOpen() throws SQLException {
    if (borrows.isClosed()) {
      throw Failures.handleClosed();
    }
  }

  @Override
  public void close() {
    PinnedPool pinned = pinnedPool;
    if (pinned == null || !borrows.close()) {
      return;
    }
    pinnedPool = null;
    if (transaction != null) {
      transaction = null;
    }
    pinned.close();
  }

  @Override
  public String toString() {
    PinnedPool target = pinnedPool;
    return "Database[" + (target == null ? "closed" : target) + "]";
  }
}
