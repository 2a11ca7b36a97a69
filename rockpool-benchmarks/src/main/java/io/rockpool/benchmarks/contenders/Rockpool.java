package io.rockpool.benchmarks.contenders;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import java.sql.Connection;
import java.sql.SQLException;

/** Default settings apart from the budget. */
final class Rockpool implements Contender {
  private final PoolRegistry pools;

  Rockpool(int budget) {
    pools = PoolRegistry.builder().maxConnectionsPerServer(budget).build();
  }

  @Override
  public void serve(int thread, String url, Work work) throws SQLException {
    try (Database db = pools.connect(url);
        Connection connection = db.getConnection()) {
      work.run(connection);
    }
  }

  @Override
  public void close() {
    pools.close();
  }
}
