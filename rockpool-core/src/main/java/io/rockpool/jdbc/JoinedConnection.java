package io.rockpool.jdbc;

import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.sql.Statement;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A second view of the connection that a transaction has pinned. It shares that one's lease. */
final class JoinedConnection extends LeasedConnection {
  private final LeasedConnection owner;
  private final OpenStatements statements = new OpenStatements();
  private volatile boolean closed;

  JoinedConnection(LeasedConnection owner) {
    super(owner.lease, null);
    this.owner = owner;
  }

  @Override
  void check() throws SQLException {
    if (closed) {
      throw Lease.closedError();
    }
    super.check();
  }

  @Override
  void enter() throws SQLException {
    check();
    super.enter();
  }

  @Override
  void runs(String sql) throws SQLException {
    if (SqlText.endsTransaction(sql, raw().getStandardConformingStrings())) {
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
    if (statements.isEmpty() || !lease.tryEnter()) {
      return;
    }
    try {
      statements.run();
      lease.statementClosed();
    } catch (SQLException e) {
      lease.failed(e); // the transaction's next call will meet the cause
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
