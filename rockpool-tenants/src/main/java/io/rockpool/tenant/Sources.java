package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import io.rockpool.internal.jdbc.BorrowedConnection;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Where connections come from: the registry, unless a test puts faults in between. */
interface Sources {
  /** Checks the string against the registry's policy, and connects later. */
  DataSource of(ConnectionString url) throws SQLException;

  /** When the physical connection logged in, by {@link System#nanoTime}. */
  default long loginNanos(Connection connection) throws SQLException {
    return ((BorrowedConnection) connection).loginNanos();
  }
}
