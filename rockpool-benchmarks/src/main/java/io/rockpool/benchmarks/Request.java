package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** The JDBC code that every contender runs. A wrong answer is an exception. */
public enum Request {
  LOOKUP("a prepared primary-key lookup"),
  VIEW("a lookup through a view"),
  HIBERNATE("a lookup as Hibernate writes it"),
  LOCAL_TENANT("a transaction that sets a row-security tenant locally and looks up its row"),
  INSERT("a prepared insert"),
  TRANSACTION("a transaction with a lookup and an insert"),
  TENANT_LOOKUP("a prepared lookup of a row that names its tenant");

  public static final String LOOKUP_SQL =
      "select price, origin, current_user from item where id = ?";
  public static final String INSERT_SQL = "insert into sale (item) values (?)";
  private static final String VIEW_SQL = "select price, origin from offer where id = ?";
  private static final String HIBERNATE_SQL =
      "select i1_0.price,i1_0.origin,i1_0.id from item i1_0 where i1_0.id=?";
  private static final String TENANT_SQL = "select price, tenant from stock where id = ?";
  private static final String SET_LOCAL_SQL =
      "select set_config('" + Tenancy.SETTING + "', ?, true)";

  private final String description;

  Request(String description) {
    this.description = description;
  }

  String description() {
    return description;
  }

  boolean writes() {
    return this == INSERT || this == TRANSACTION;
  }

  /** Runs on an item from 0 to below {@link Site#ITEMS}. */
  void run(Connection connection, Target target, int item) throws SQLException {
    Tenant login = target.login();
    switch (this) {
      case LOOKUP -> lookUp(connection, LOOKUP_SQL, item, login.database(), login.user());
      case VIEW -> lookUp(connection, VIEW_SQL, item, login.database());
      case HIBERNATE -> lookUp(connection, HIBERNATE_SQL, item, login.database());
      case TENANT_LOOKUP -> lookUp(connection, TENANT_SQL, item % Tables.STOCK, target.name());
      case INSERT -> check(execute(connection, INSERT_SQL, item) == 1, login);
      case LOCAL_TENANT -> {
        String tenant = Target.NAME_PREFIX + item % Tables.LOCAL_TENANTS;
        connection.setAutoCommit(false);
        execute(connection, SET_LOCAL_SQL, tenant);
        lookUp(connection, TENANT_SQL, item % Tables.STOCK, tenant);
        commit(connection);
      }
      case TRANSACTION -> {
        connection.setAutoCommit(false);
        LOOKUP.run(connection, target, item);
        INSERT.run(connection, target, item);
        commit(connection);
      }
    }
  }

  /** Expects exactly one row, with the item's price and then these names of whose it is. */
  private static void lookUp(Connection connection, String sql, int item, String... owner)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setInt(1, item);
      try (ResultSet rows = statement.executeQuery()) {
        check(rows.next() && rows.getInt(1) == item * Tables.PRICE_PER_ID, owner[0]);
        for (int i = 0; i < owner.length; i++) {
          check(owner[i].equals(rows.getString(i + 2)), owner[i]);
        }
        check(!rows.next(), owner[0]);
      }
    }
  }

  private static int execute(Connection connection, String sql, Object parameter)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setObject(1, parameter);
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  private static void commit(Connection connection) throws SQLException {
    connection.commit();
    connection.setAutoCommit(true);
  }

  static void check(boolean right, Object tenant) throws SQLException {
    if (!right) {
      throw new SQLException("Wrong answer for " + tenant);
    }
  }
}
