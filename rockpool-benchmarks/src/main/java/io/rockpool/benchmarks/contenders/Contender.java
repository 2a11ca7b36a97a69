package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.SQLException;

/** One way to get from a tenant to a connection and back. */
public interface Contender extends AutoCloseable {
  /** What a request does while it has the connection. */
  interface Work {
    void run(Connection connection) throws SQLException;
  }

  /** Lends a connection to the work. No two concurrent callers have the same {@code thread}. */
  void serve(int thread, Target target, Work work) throws SQLException, InterruptedException;

  /** Is called at the start of each of the ordinary application's transactions. */
  default void begin(Connection connection, Target target) throws SQLException {}

  /** Closes every connection. No request is running by then. */
  @Override
  void close() throws SQLException;
}
