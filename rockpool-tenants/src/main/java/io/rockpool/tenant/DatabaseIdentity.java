package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Asks the server for numbers that a recreated cluster, database or schema does not get again. */
final class DatabaseIdentity {
  private static final String INSUFFICIENT_PRIVILEGE = "42501";
  private static final String SELECT =
      """
      select concat_ws('.', %s
        (select oid from pg_catalog.pg_database where datname = current_database()),
        (select oid from pg_catalog.pg_namespace where nspname = current_schema()))
      """;
  private static final String WITHIN_CLUSTER = SELECT.formatted("");
  private static final String WITH_CLUSTER =
      SELECT.formatted("(select system_identifier from pg_catalog.pg_control_system()),");

  private DatabaseIdentity() {}

  static String of(Connection connection, ConnectionString url) throws SQLException {
    try {
      return value(connection, WITH_CLUSTER);
    } catch (SQLException e) {
      if (!INSUFFICIENT_PRIVILEGE.equals(e.getSQLState())) {
        throw e;
      }
      // A hardened server keeps its identifier to itself. Its address is the next best thing.
      return url.hosts() + "." + value(connection, WITHIN_CLUSTER);
    }
  }

  private static String value(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getString(1);
    }
  }
}
