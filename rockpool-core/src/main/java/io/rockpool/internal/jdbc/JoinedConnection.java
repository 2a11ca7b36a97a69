package io.rockpool.internal.jdbc;

import io.rockpool.internal.sql.TransactionControl;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.sql.Statement;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A second view of the connection that a transaction has pinned. It shares that one's borrow. */
final class JoinedConnection extends BorrowedConnection {
  private final BorrowedConnection owner;
  private final OpenStatements statements = new OpenStatements();
  private volatile boolean closed;

  JoinedConnection(BorrowedConnection owner) {
    super(owner.borrow, null);
    this.owner = owner;
  }

  @Override
  void check() throws SQLException {
    if (closed) {
      throw Borrow.closedError();
    }
    super.check();
  }

  @Override
  void enter() throws SQLException {
    check();
    super.enter();
  }

  @Override
  public void runs(String sql) throws SQLException {
    if (TransactionControl.endsTransaction(sql, driver().hasStandardStrings())) {
      throw cannotEnd();
    }
    super.runs(sql);
  }

  @Override
  void opened(Statement statement) {
    statements.add(statement);
    super.opened(statement);
  }

  /** Closes this view's statements, and leaves the transaction open. */
  @Override
  public void close() {
    closed = true;
    if (statements.isEmpty() || !borrow.tryEnter()) {
      return;
    }
    try {
      statements.run();
      borrow.statementClosed();
    } catch (SQLException e) {
      borrow.failed(e); // the transaction's next call will meet the cause
    } finally {
      exit();
    }
  }

  @Override
  public boolean isClosed() throws SQLException {
    return closed || super.isClosed();
  }

  /** Destroys the physical connection, as it must to free a stuck thread. The commit then fails. */
  @Override
  public void abort(@Nullable Executor executor) throws SQLException {
    if (!closed) {
      owner.abort(executor);
    }
  }

  @Override
  public void commit() throws SQLException {
    check();
    throw cannotEnd();
  }

  @Override
  public void rollback() throws SQLException {
    check();
    throw cannotEnd();
  }

  @Override
  public void setAutoCommit(boolean autoCommit) throws SQLException {
    check();
    if (autoCommit) {
      throw cannotEnd();
    }
  }

  private static SQLException cannotEnd() {
    return new SQLNonTransientException(
        "This transaction was begun by a Database, and only its commit() or rollback() can end it.",
        "2D000");
  }
}
