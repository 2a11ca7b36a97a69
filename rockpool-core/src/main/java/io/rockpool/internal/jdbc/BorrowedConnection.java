package io.rockpool.internal.jdbc;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.TransactionControl;
import java.sql.Connection;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.sql.Statement;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The connection that a borrower sees. It alone holds the {@link PooledConnection}'s token. */
public class BorrowedConnection extends ForwardingConnection {
  private @Nullable Object token;

  BorrowedConnection(Borrow borrow, @Nullable Object token) {
    super(borrow, borrow.session.driver().jdbc());
    this.token = token;
  }

  /** A connection that works in this one's transaction, and cannot end it. */
  public final BorrowedConnection join() throws SQLException {
    check();
    return new JoinedConnection(this);
  }

  @Override
  final BorrowedConnection connection() {
    return this;
  }

  public final DriverConnection driver() {
    return borrow.session.driver();
  }

  private Connection raw() {
    return driver().jdbc();
  }

  /** When the physical connection logged in, by {@link System#nanoTime}. */
  public final long loginNanos() {
    return borrow.session.loginNanos();
  }

  public final void watch(Watcher watcher) {
    borrow.watcher = watcher;
  }

  /** Notes a text that a call in flight is about to run. */
  public void runs(String sql) throws SQLException {
    borrow.beforeStatement();
    refuseAbortedCommit(sql);
    tracker().runs(sql);
  }

  /** As for {@link #commit}, but the transaction is left for the borrower to roll back. */
  final void refuseAbortedCommit(String sql) throws SQLException {
    if (driver().isAborted() && TransactionControl.startsWithCommit(sql)) {
      throw new SQLNonTransientException(
          "The transaction cannot be committed: an earlier error has aborted it. Roll it back.",
          "25P02",
          borrow.lastError());
    }
  }

  /** Notes a statement of the driver's, so that it is closed on return. */
  void opened(Statement statement) {
    borrow.opened(statement);
  }

  @Override
  public void close() {
    borrow.close(takeToken());
  }

  @Override
  public void abort(@Nullable Executor executor) throws SQLException {
    if (executor == null) {
      throw new SQLNonTransientException("abort needs an executor.", "22004");
    }
    borrow.abort(takeToken(), executor);
  }

  private @Nullable Object takeToken() {
    Object taken = token;
    token = null;
    return taken;
  }

  @Override
  public boolean isClosed() throws SQLException {
    return borrow.isClosed() || raw().isClosed();
  }

  @Override
  public final boolean isValid(int timeoutSeconds) throws SQLException {
    if (timeoutSeconds < 0) {
      throw new SQLNonTransientException("The timeout must not be negative.", "22023");
    }
    try {
      return counted(() -> raw().isValid(timeoutSeconds));
    } catch (SQLException closed) {
      return false;
    }
  }

  @Override
  public void commit() throws SQLException {
    refuseAbortedCommit();
    if (!tryEndEarly()) {
      super.commit();
    }
  }

  @Override
  public void rollback() throws SQLException {
    if (!tryEndEarly()) {
      super.rollback();
    }
  }

  private boolean tryEndEarly() throws SQLException {
    return driver().isInTransaction() && counted(() -> borrow.session.transactions().tryEndEarly());
  }

  @Override
  public final int getTransactionIsolation() throws SQLException {
    OptionalInt known = counted(() -> borrow.session.transactions().isolation());
    return known.isPresent() ? known.getAsInt() : super.getTransactionIsolation();
  }

  @Override
  public final void setTransactionIsolation(int level) throws SQLException {
    if (!counted(() -> borrow.session.transactions().trySetIsolation(level))) {
      super.setTransactionIsolation(level);
    }
  }

  @Override
  public void setAutoCommit(boolean autoCommit) throws SQLException {
    try {
      if (autoCommit) {
        refuseAbortedCommit();
        tryEndEarly();
      }
    } catch (SQLException refusal) {
      // The transaction is over, so the caller's next statements must commit by themselves.
      if (!driver().isInTransaction() && !isClosed()) {
        super.setAutoCommit(true);
      }
      throw refusal;
    }
    super.setAutoCommit(autoCommit);
  }

  /** The server would answer COMMIT with a rollback, and the driver would report success. */
  private void refuseAbortedCommit() throws SQLException {
    if (!driver().isAborted() || getAutoCommit()) {
      return;
    }
    SQLException refusal =
        new SQLNonTransientException(
            "The transaction was rolled back, not committed: an earlier error had aborted it.",
            "25P02",
            borrow.lastError());
    try {
      super.rollback();
    } catch (SQLException e) {
      refusal.addSuppressed(e);
    }
    throw refusal;
  }

  /** Returns a copy, because the driver's own object would outlive the borrow. */
  @Override
  public final Properties getClientInfo() throws SQLException {
    return counted(() -> (Properties) raw().getClientInfo().clone());
  }

  @Override
  public final void setClientInfo(String name, @Nullable String value)
      throws SQLClientInfoException {
    changeClientInfo(() -> raw().setClientInfo(name, value));
  }

  @Override
  public final void setClientInfo(Properties properties) throws SQLClientInfoException {
    changeClientInfo(() -> raw().setClientInfo(properties));
  }

  private interface ClientInfoChange {
    void run() throws SQLClientInfoException;
  }

  private void changeClientInfo(ClientInfoChange change) throws SQLClientInfoException {
    try {
      counted(
          () -> {
            tracker().setsOnServer();
            change.run();
            return true;
          });
    } catch (SQLClientInfoException e) {
      throw e;
    } catch (SQLException e) {
      throw new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of(), e);
    }
  }
}
