package io.rockpool.benchmarks.app;

import io.rockpool.benchmarks.contenders.Contender;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** One request of the application through plain JDBC. */
public final class JdbcShop {
  public static final String SEARCH_SQL =
      "select * from product where tenant = ? and name % ? order by similarity(name, ?) desc";

  private final Connection connection;
  private final Visit visit;

  private interface RowCheck {
    boolean isRight(ResultSet row) throws SQLException;
  }

  private JdbcShop(Connection connection, Visit visit) {
    this.connection = connection;
    this.visit = visit;
  }

  /** Makes the calls that Spring's transaction manager makes around a transaction. */
  public static void run(
      Contender contender, Connection connection, Operation operation, Visit visit)
      throws SQLException {
    boolean readOnly = !operation.writes();
    if (readOnly) {
      connection.setReadOnly(true);
    }
    connection.setAutoCommit(false);
    contender.begin(connection, visit.target());
    new JdbcShop(connection, visit).run(operation);
    connection.commit();
    connection.setAutoCommit(true);
    if (readOnly) {
      connection.setReadOnly(false);
    }
  }

  private void run(Operation operation) throws SQLException {
    switch (operation) {
      case LOG_IN ->
          query(
              1,
              row -> row.getLong("id") == visit.customer(),
              "select * from customer where email = ?::citext",
              visit.email());
      case SEARCH ->
          query(
              1,
              row -> row.getLong("id") == visit.product(),
              SEARCH_SQL,
              visit.tenant(),
              visit.word(),
              visit.word());
      case INVOICE -> {
        query(
            1,
            row -> row.getLong("total") == visit.total(),
            "select * from invoice where id = ?",
            visit.purchase());
        query(
            Visit.LINES,
            row -> row.getInt("quantity") == 1,
            "select r.tenant, r.name, r.price, l.quantity"
                + " from line l join product r on r.id = l.product_id where l.purchase_id = ?",
            visit.purchase());
      }
      case HISTORY -> {
        query(
            1,
            row -> row.getLong("id") == visit.customer(),
            "select * from customer where id = ?",
            visit.customer());
        query(
            Visit.HISTORY,
            row -> row.getLong("customer_id") == visit.customer(),
            "select * from purchase where customer_id = ? order by id limit " + Visit.HISTORY,
            visit.customer());
      }
      case COUNT_VISIT ->
          update("update customer set visits = visits + 1 where id = ?", visit.customer());
      case BUY -> buy();
    }
  }

  private void buy() throws SQLException {
    long purchase;
    try (PreparedStatement statement =
            prepare(
                "insert into purchase (tenant, customer_id) values (?, ?) returning id",
                visit.tenant(),
                visit.customer());
        ResultSet key = statement.executeQuery()) {
      visit.check(key.next());
      purchase = key.getLong(1);
    }
    update(
        "insert into line (tenant, purchase_id, product_id, quantity) values (?, ?, ?, 2)",
        visit.tenant(),
        purchase,
        visit.product());
  }

  private void query(int expected, RowCheck check, String sql, Object... values)
      throws SQLException {
    try (PreparedStatement statement = prepare(sql, values);
        ResultSet rows = statement.executeQuery()) {
      int count = 0;
      for (; rows.next(); count++) {
        visit.check(rows.getString("tenant"), check.isRight(rows));
      }
      visit.check(count == expected);
    }
  }

  private void update(String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values)) {
      visit.check(statement.executeUpdate() == 1);
    }
  }

  private PreparedStatement prepare(String sql, Object... values) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i]);
    }
    return statement;
  }
}
