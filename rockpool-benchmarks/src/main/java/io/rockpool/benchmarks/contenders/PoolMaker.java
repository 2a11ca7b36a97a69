package io.rockpool.benchmarks.contenders;

import java.sql.SQLException;
import javax.sql.DataSource;

/** Makes and closes the single-target pools of one library. */
public interface PoolMaker extends AutoCloseable {
  /** An empty pool. Does no I/O. */
  DataSource make(String url);

  /** Whatever is best done to a new pool before its callers are let in. */
  default void prime(DataSource pool) throws SQLException {}

  /** Closes a pool of this maker that nobody is using, without holding up the caller. */
  void retire(DataSource pool);

  /** Returns once every retired pool is closed. */
  @Override
  void close();
}
