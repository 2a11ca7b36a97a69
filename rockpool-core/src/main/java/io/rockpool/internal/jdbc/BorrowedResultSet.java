package io.rockpool.internal.jdbc;

import io.rockpool.internal.pgjdbc.DriverResults;
import io.rockpool.internal.pgjdbc.FetchTimer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrower's result set. Reading rows that are already in memory costs no atomic operation. */
final class BorrowedResultSet extends ForwardingResultSet {
  private final Statement statement;
  private final ResultSet raw;

  /** True if {@link #next} may fetch from the server. */
  private final boolean fetches;

  private @Nullable FetchTimer timer;

  /** May query the server, so it must run inside a counted call. */
  BorrowedResultSet(BorrowedConnection connection, Statement statement, ResultSet raw)
      throws SQLException {
    super(connection, raw);
    this.statement = statement;
    this.raw = raw;
    boolean open = !raw.isClosed();
    fetches = open && raw.getFetchSize() > 0;
    if (open && DriverResults.statementOf(raw).getMaxFieldSize() > 0) {
      // To trim a value, the plain getters look its type up. Once it is cached, they stay local.
      DriverResults.lookUpTypes(connection.driver(), raw);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  boolean wraps(ResultSet other) {
    return raw == other;
  }

  @Override
  public Statement getStatement() throws SQLException {
    check();
    raw.getStatement(); // refuses if this is closed
    return statement;
  }

  @Override
  public boolean next() throws SQLException {
    if (!fetches) {
      check();
      return raw.next();
    } else if (!FetchTimer.isNeeded(connection().driver()) || !FetchTimer.willFetch(raw)) {
      return super.next();
    } else if (timer == null) {
      timer = new FetchTimer(connection().driver(), connection(), statement);
      timer.spend(((Guard) statement).executeNanos);
    }
    FetchTimer running = timer;
    return counted(() -> running.next(raw));
  }

  @Override
  public @Nullable Object getObject(int column) throws SQLException {
    return isPlain(column) ? raw.getObject(column) : super.getObject(column);
  }

  @Override
  public @Nullable Object getObject(String label) throws SQLException {
    return getObject(findColumn(label));
  }

  @Override
  public <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
    // As a large object, even an integer leads to the server.
    return isPlain(column) && type != null && !type.isInterface()
        ? raw.getObject(column, type)
        : super.getObject(column, type);
  }

  @Override
  public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
    return getObject(findColumn(label), type);
  }

  private boolean isPlain(int column) throws SQLException {
    check();
    return DriverResults.isSelfContained(raw, column);
  }
}
