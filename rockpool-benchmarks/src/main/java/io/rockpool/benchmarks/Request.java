package io.rockpool.benchmarks;

import io.rockpool.benchmarks.app.Operation;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** What a request does, and the JDBC code for the bare tables. A wrong answer is an exception. */
public enum Request {
  LOOKUP("a prepared primary-key lookup"),
  LOCAL_TENANT("a transaction that sets a row-security tenant locally and looks up its row"),
  INSERT("a prepared insert"),
  TRANSACTION("a transaction with a lookup and an insert"),
  TENANT_LOOKUP("a prepared lookup of a row that names its tenant"),
  APPLICATION("a transaction of the ordinary application, and three in four only read"),
  UNTUNED("a transaction of the ordinary application, and three in five write"),
  FIND_BY_ID("a findById of the ordinary application");

  public static final String LOOKUP_SQL =
      "select price, origin, current_user from item where id = ?";
  public static final String INSERT_SQL = "insert into sale (item) values (?)";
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

  boolean ofApplication() {
    return this == APPLICATION || this == UNTUNED || this == FIND_BY_ID;
  }

  /** The operations that the application's requests go through in turn. */
  List<Operation> operations() {
    return this == UNTUNED ? Operation.UNTUNED : Operation.USUAL;
  }

  /** Whether it inserts into the bare tables. */
  boolean writes() {
    return this == INSERT || this == TRANSACTION;
  }

  /** Runs on the bare tables, with an item from 0 to below {@link Site#ITEMS}. */
  void run(Connection connection, Target target, int item) throws SQLException {
    Tenant login = target.login();
    switch (this) {
      case LOOKUP -> lookUp(connection, LOOKUP_SQL, item, login.database(), login.user());
      case TENANT_LOOKUP -> lookUp(connection, TENANT_SQL, item % Tables.STOCK, target.name());
      case INSERT -> WrongAnswer.unless(execute(connection, INSERT_SQL, item) == 1, login);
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
      default -> throw new IllegalStateException(this + " is not for the bare tables");
    }
  }

  /** Expects exactly one row, with the item's price and then these names of whose it is. */
  private static void lookUp(Connection connection, String sql, int item, String... owner)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setInt(1, item);
      try (ResultSet rows = statement.executeQuery()) {
        WrongAnswer.unless(rows.next() && rows.getInt(1) == item * Tables.PRICE_PER_ID, owner[0]);
        for (int i = 0; i < owner.length; i++) {
          WrongAnswer.unless(owner[i].equals(rows.getString(i + 2)), owner[i]);
        }
        WrongAnswer.unless(!rows.next(), owner[0]);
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
}
