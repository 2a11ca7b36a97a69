package io.rockpool;

import io.rockpool.jdbc.Loan;
import java.sql.SQLException;

/** A handle's hold on its pool. Its {@code toString} names the target, without secrets. */
interface Lender {
  /** Takes a connection from the pool, waiting or logging in as needed. Thread-safe. */
  Loan borrow() throws SQLException;

  /** Unpins the pool and forgets the credentials. The handle calls this exactly once. */
  void close();
}
