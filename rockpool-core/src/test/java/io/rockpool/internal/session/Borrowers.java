package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.StringJoiner;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One tenant with a database of its own, and what its borrowers do. Pools have one connection. */
abstract class Borrowers {
  static final PostgresServer SERVER = PostgresServer.shared();

  /**
   * More requests than it takes Rockpool to survey the database, and the driver and server to plan.
   */
  static final int WARM = 40;

  private static Tenant owner;

  @RegisterExtension final Registries registries = new Registries();

  Tenant tenant;
  PoolRegistry pools;
  DataSource pool;

  interface Borrower {
    void use(Connection connection) throws SQLException;
  }

  @BeforeEach
  void emptyTheDatabase() throws SQLException {
    if (owner == null) {
      owner = SERVER.newTenantWithDatabase();
    }
    tenant = owner;
    SERVER.execute(
        tenant.database(),
        """
        drop schema if exists public, a, b cascade; create schema public authorization %1$s;
        alter database %2$s reset all; alter role %1$s reset all;
        alter role %1$s in database %2$s reset all"""
            .formatted(tenant.user(), tenant.database()));
    SERVER.execute(tenant.database(), "grant usage on schema public to public");
    outside(
        "create function leak() returns int return length(set_config('app.x', 'leaked', false))");
    pools = registries.build(builder -> builder.poolSize(1));
    pool = pools.dataSource(tenant.url());
  }

  /** Runs SQL as another process would, unseen by the registry. */
  void outside(String sql) throws SQLException {
    try (Connection connection = tenant.open()) {
      run(connection, sql);
    }
  }

  void asSuperuser(String sql) {
    SERVER.execute(tenant.database(), sql);
  }

  void borrow(Borrower borrower) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      borrower.use(connection);
    }
  }

  void repeat(Borrower borrower) throws SQLException {
    for (int i = 0; i < WARM; i++) {
      borrow(borrower);
    }
  }

  String request(String sql, Object... values) throws SQLException {
    return request(pool, sql, values);
  }

  static String request(DataSource from, String sql, Object... values) throws SQLException {
    try (Connection connection = from.getConnection()) {
      return run(connection, sql, values);
    }
  }

  void warm(String sql, Object... values) throws SQLException {
    repeat(connection -> run(connection, sql, values));
  }

  String leaked() throws SQLException {
    return request("select coalesce(current_setting('app.x', true), '')");
  }

  long fullResets() {
    return pools.stats().totals().resets();
  }

  /** Returns the last result, as in "a|b,c|d". Strings are sent without a type. */
  static String run(Connection connection, String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        if (values[i] instanceof String) {
          statement.setObject(i + 1, values[i], Types.OTHER);
        } else {
          statement.setObject(i + 1, values[i]);
        }
      }
      String last = "";
      for (boolean rows = statement.execute();
          rows || statement.getUpdateCount() >= 0;
          rows = statement.getMoreResults()) {
        last = rows ? text(statement.getResultSet()) : last;
      }
      return last;
    }
  }

  private static String text(ResultSet rows) throws SQLException {
    StringJoiner all = new StringJoiner(",");
    while (rows.next()) {
      StringJoiner row = new StringJoiner("|");
      for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
        row.add(rows.getString(i));
      }
      all.merge(row);
    }
    return all.toString();
  }

  /** Runs the statements in one transaction, and returns the last one's result. */
  static String transaction(Connection connection, String... statements) throws SQLException {
    connection.setAutoCommit(false);
    String last = "";
    for (String sql : statements) {
      last = run(connection, sql);
    }
    connection.setAutoCommit(true);
    return last;
  }

  static void fails(String sqlState, ThrowingCallable call) {
    assertThatThrownBy(call).hasFieldOrPropertyWithValue("SQLState", sqlState);
  }
}
