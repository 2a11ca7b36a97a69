package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * One full pool for one login. In the ordinary application, each transaction sets its tenant with
 * one local {@code set_config}. A bare lookup has no transaction, so its borrow sets the tenant,
 * and a row tenant is cleared again with the same prepared statement.
 */
public final class OnePool implements Contender {
  private static final String SET_TENANT = "select set_config('" + Tenancy.SETTING + "', ?, false)";
  private static final String LOCAL_TENANT =
      "select set_config('" + Tenancy.SETTING + "', ?, true)";
  private static final String LOCAL_PATH = "select set_config('search_path', ?, true)";

  private final PoolMaker maker;
  private final DataSource pool;

  OnePool(PoolMaker maker, int size, Target any) throws SQLException {
    this.maker = maker;
    pool = maker.make(any.loginUrl());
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

  @Override
  public void serve(int thread, Target target, Work work) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      if (target.application() || !target.tenancy().shared()) {
        work.run(connection);
      } else if (target.tenancy() == Tenancy.SCHEMAS) {
        // Every borrow sets the schema, so HikariCP need not see it and spend a trip on setting it
        // back.
        connection.unwrap(Connection.class).setSchema(target.name());
        work.run(connection);
      } else {
        execute(connection, SET_TENANT, target.name());
        work.run(connection);
        execute(connection, SET_TENANT, "");
      }
    }
  }

  @Override
  public void begin(Connection connection, Target target) throws SQLException {
    if (target.tenancy() == Tenancy.SCHEMAS) {
      execute(connection, LOCAL_PATH, target.path());
    } else if (target.tenancy() == Tenancy.ROWS) {
      execute(connection, LOCAL_TENANT, target.name());
    }
  }

  private static void execute(Connection connection, String sql, String value) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setString(1, value);
      statement.execute();
    }
  }

  @Override
  public void close() {
    maker.retire(pool);
    maker.close();
  }
}
