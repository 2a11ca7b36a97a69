package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.jdbc.Watcher;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Where connections come from: the registry, unless a test puts faults in between. */
interface Sources {
  /** Checks the string against the registry's policy, and connects later. */
  DataSource of(ConnectionString url, String tenant) throws SQLException;

  default void watch(Connection connection, Watcher watcher) {
    if (connection instanceof BorrowedConnection borrowed) {
      borrowed.watch(watcher);
    }
  }

  /** When the physical connection logged in, by {@link System#nanoTime}. */
  default long loginNanos(Connection connection) throws SQLException {
    return ((BorrowedConnection) connection).loginNanos();
  }
}
