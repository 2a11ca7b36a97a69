package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * One full pool for one login. Each borrow sets the tenant, if there are several. A row tenant is
 * also cleared before the connection goes back, with the same prepared statement.
 */
public final class OnePool implements Contender {
  private static final String SET_TENANT = "select set_config('" + Tenancy.SETTING + "', ?, false)";

  private final PoolMaker maker;
  private final DataSource pool;
  private final Tenancy tenancy;

  OnePool(PoolMaker maker, int size, Target any) throws SQLException {
    this.maker = maker;
    pool = maker.make(any.login().jdbcUrl());
    tenancy = any.tenancy();
    fill(size);
  }

  /**
   * HikariCP pauses after each login, so a pool left to grow would still be short when measured.
   */
  private void fill(int missing) throws SQLException {
    if (missing > 0) {
      Connection held = pool.getConnection();
      try (held) {
        fill(missing - 1);
      }
    }
  }

  /** The pool itself, whose connections have no tenant of their own. */
  public DataSource dataSource() {
    return pool;
  }

  /** Give the connection back through {@link #release}. */
  public Connection borrow(String tenant) throws SQLException {
    Connection connection = pool.getConnection();
    try {
      if (tenancy == Tenancy.SCHEMAS) {
        // Every borrow sets the schema, so HikariCP need not see it and spend a trip on setting it
        // back.
        connection.unwrap(Connection.class).setSchema(tenant);
      } else if (tenancy == Tenancy.ROWS) {
        setTenant(connection, tenant);
      }
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  public void release(Connection connection) throws SQLException {
    try (connection) {
      if (tenancy == Tenancy.ROWS) {
        setTenant(connection, "");
      }
    }
  }

  private static void setTenant(Connection connection, String tenant) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(SET_TENANT)) {
      statement.setString(1, tenant);
      statement.execute();
    }
  }

  @Override
  public void serve(int thread, Target target, Work work) throws SQLException {
    Connection connection = borrow(target.name());
    try {
      work.run(connection);
    } finally {
      release(connection);
    }
  }

  @Override
  public void close() {
    maker.retire(pool);
    maker.close();
  }
}
