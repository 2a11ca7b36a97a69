package io.rockpool.internal.registry;

import io.rockpool.internal.jdbc.PooledConnection;
import java.sql.SQLException;

/**
 * A pool that one handle keeps from eviction. Its {@code toString} names the target, without
 * secrets.
 */
interface PinnedPool {
  /** Takes a connection from the pool, waiting or logging in as needed. Thread-safe. */
  PooledConnection borrow() throws SQLException;

  /** Unpins the pool and forgets the credentials. The handle calls this exactly once. */
  void close();
}
