package io.rockpool.benchmarks;

import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** The JDBC code that every contender runs. A wrong answer is an exception. */
public enum Request {
  /** One prepared primary-key lookup. */
  LOOKUP {
    @Override
    public void run(Connection connection, Tenant tenant, int item) throws SQLException {
      try (PreparedStatement statement = connection.prepareStatement(LOOKUP_SQL)) {
        statement.setInt(1, item);
        try (ResultSet rows = statement.executeQuery()) {
          check(
              rows.next()
                  && rows.getInt(1) == item * Site.PRICE_PER_ID
                  && rows.getString(2).equals(tenant.database())
                  && rows.getString(3).equals(tenant.user()),
              tenant);
        }
      }
    }
  },
  /** One prepared insert. */
  INSERT {
    @Override
    public void run(Connection connection, Tenant tenant, int item) throws SQLException {
      try (PreparedStatement statement = connection.prepareStatement(INSERT_SQL)) {
        statement.setInt(1, item);
        check(statement.executeUpdate() == 1, tenant);
      }
    }
  },
  /** A lookup and an insert in one transaction. */
  TRANSACTION {
    @Override
    public void run(Connection connection, Tenant tenant, int item) throws SQLException {
      connection.setAutoCommit(false);
      LOOKUP.run(connection, tenant, item);
      INSERT.run(connection, tenant, item);
      connection.commit();
      connection.setAutoCommit(true);
    }
  };

  public static final String LOOKUP_SQL =
      "select price, origin, current_user from item where id = ?";
  public static final String INSERT_SQL = "insert into sale (item) values (?)";

  /** Runs on an item from 0 to below {@link Site#ITEMS}. */
  public abstract void run(Connection connection, Tenant tenant, int item) throws SQLException;

  private static void check(boolean right, Tenant tenant) throws SQLException {
    if (!right) {
      throw new SQLException("Wrong answer for " + tenant);
    }
  }
}
