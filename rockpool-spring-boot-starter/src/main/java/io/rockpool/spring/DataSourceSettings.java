package io.rockpool.spring;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Applies the properties that say how a {@code DataSource} lends, rather than what it reaches. */
record DataSourceSettings(boolean autoCommit, boolean lazy) {

  static DataSourceSettings of(HikariProperties hikari, Environment environment) {
    String fetch = environment.getProperty("spring.datasource.connection-fetch", "");
    return new DataSourceSettings(hikari.autoCommit(), fetch.strip().equalsIgnoreCase("lazy"));
  }

  DataSource applyTo(DataSource source) {
    DataSource result = autoCommit ? source : new ManualCommit(source);
    return lazy ? new Lazy(result, autoCommit) : result;
  }

  private static final class ManualCommit extends DelegatingDataSource {
    ManualCommit(DataSource target) {
      super(target);
    }

    @Override
    public Connection getConnection() throws SQLException {
      Connection connection = super.getConnection();
      try {
        connection.setAutoCommit(false);
        return connection;
      } catch (SQLException | RuntimeException e) {
        try (connection) {
          throw e;
        }
      }
    }
  }

  private static final class Lazy extends LazyConnectionDataSourceProxy {
    Lazy(DataSource target, boolean autoCommit) {
      setTargetDataSource(target);
      setDefaultAutoCommit(autoCommit);
    }

    /** Spring would borrow once, and assume that tenant's isolation level of all the others. */
    @Override
    public void checkDefaultConnectionProperties() {}
  }
}
