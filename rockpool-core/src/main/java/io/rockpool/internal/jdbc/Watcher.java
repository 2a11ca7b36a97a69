package io.rockpool.internal.jdbc;

import java.sql.SQLException;

/**
 * Hears of one borrow's statements. It must not lead to the connection; {@link Borrow} says why.
 */
public interface Watcher {
  /** The borrower's SQL is about to be prepared or run. If this throws, nothing is sent. */
  void beforeStatement() throws SQLException;

  /** One of the borrower's calls failed. */
  void failed(SQLException failure);
}
