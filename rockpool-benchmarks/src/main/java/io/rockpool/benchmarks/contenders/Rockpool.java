package io.rockpool.benchmarks.contenders;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Default settings apart from the sizes. */
final class Rockpool implements Contender {
  private final PoolRegistry pools;
  private final Way way;
  private final ThreadLocal<String> currentUrl = new ThreadLocal<>();
  private final DataSource dataSource;
  private final ConnectionString login;

  Rockpool(int poolSize, int budget, Way way, Target any) throws SQLException {
    login = ConnectionString.parse(any.loginUrl());
    pools = PoolRegistry.builder().poolSize(poolSize).maxConnectionsPerServer(budget).build();
    this.way = way;
    dataSource =
        any.tenancy() == Tenancy.SINGLE ? pools.dataSource(login) : pools.routing(currentUrl::get);
  }

  @Override
  public void serve(int thread, Target target, Work work) throws SQLException {
    if (way == Way.DATASOURCE) {
      currentUrl.set(target.url());
      serve(dataSource, work);
    } else {
      try (Database db =
          way == Way.DERIVED ? pools.connect(derive(target)) : pools.connect(target.url())) {
        serve(db, work);
      }
    }
  }

  private ConnectionString derive(Target target) {
    return target.tenancy() == Tenancy.SCHEMAS
        ? login.withSchema(target.name())
        : login.withSetting(Tenancy.SETTING, target.name());
  }

  private static void serve(DataSource source, Work work) throws SQLException {
    try (Connection connection = source.getConnection()) {
      work.run(connection);
    }
  }

  @Override
  public void close() {
    pools.close();
  }
}
