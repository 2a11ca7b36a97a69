package io.rockpool.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrower's statement, and the base of the prepared and callable ones. */
class LeasedStatement extends ForwardingStatement {
  /** The latest result, so that asking for it twice gives the same object. */
  private @Nullable LeasedResultSet latest;

  LeasedStatement(LeasedConnection connection, Statement raw) {
    super(connection, raw);
  }

  @Override
  final @Nullable ResultSet wrapResultSet(@Nullable ResultSet raw) throws SQLException {
    if (raw == null) {
      return null;
    }
    LeasedResultSet result = latest;
    if (result == null || !result.wraps(raw)) {
      result = new LeasedResultSet(connection(), this, raw);
      latest = result;
    }
    return result;
  }

  @Override
  public final void close() throws SQLException {
    super.close();
    lease.statementClosed();
  }
}
