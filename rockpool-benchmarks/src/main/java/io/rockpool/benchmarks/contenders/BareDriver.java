package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The limit for any pool: each thread keeps a connection of its own. For one URL only. */
final class BareDriver implements Contender {
  private final @Nullable Connection[] connections;

  BareDriver(int threads) {
    connections = new Connection[threads];
  }

  @Override
  public void serve(int thread, Target target, Work work) throws SQLException {
    Connection connection = connections[thread];
    if (connection == null) {
      connection = PeerSettings.logIn(target.url());
      connections[thread] = connection;
    }
    work.run(connection);
  }

  @Override
  public void close() throws SQLException {
    for (Connection connection : connections) {
      if (connection != null) {
        connection.close();
      }
    }
  }
}
