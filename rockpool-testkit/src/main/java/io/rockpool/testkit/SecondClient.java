package io.rockpool.testkit;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Another program behind the same pooler, which looks for what was left on the backends. */
public final class SecondClient implements AutoCloseable {
  /**
   * The settings left out are those that a pooler itself sets for each client, and the statements
   * left out are those that it prepares for them. The catalog does not list custom settings, so
   * they are asked for by name.
   */
  private static final String LEFTOVERS =
      """
      select name || ' = ' || setting from pg_settings
        where source = 'session' and setting <> reset_val and name not in ('application_name',
          'client_encoding', 'DateStyle', 'IntervalStyle', 'standard_conforming_strings', 'TimeZone')
      union all select name || ' = ' || current_setting(name) from unnest('{%s}'::text[]) name
        where current_setting(name, true) <> ''
      union all select 'role = ' || current_user where current_user <> session_user
      union all select 'statement ' || name || ': ' || statement from pg_prepared_statements
        where name not like 'PGBOUNCER%%'
      union all select 'cursor ' || name from pg_cursors
      union all select 'temporary ' || relname from pg_class where relnamespace = pg_my_temp_schema()
      union all select 'channel ' || pg_listening_channels()
      union all select 'advisory lock ' || objid from pg_locks
        where locktype = 'advisory' and pid = pg_backend_pid()
      """;

  private final List<Connection> connections = new ArrayList<>();
  private final String query;

  /**
   * @param front the login through the pooler
   * @param backends how many to hold at once; as many as the pooler has, so that none is missed
   * @param customSettings the names with a dot to look for
   */
  public SecondClient(Tenant front, int backends, String... customSettings) throws SQLException {
    query = LEFTOVERS.formatted(String.join(",", customSettings));
    // With these the driver itself neither prepares nor sets anything.
    String url =
        front.jdbcUrl() + "&preferQueryMode=simple&assumeMinServerVersion=12&socketTimeout=30";
    try {
      while (connections.size() < backends) {
        connections.add(DriverManager.getConnection(url));
      }
    } catch (SQLException e) {
      close();
      throw e;
    }
  }

  /** One line for each thing that a fresh session would not have. */
  public List<String> leftovers() throws SQLException {
    List<String> found = new ArrayList<>();
    for (Connection connection : connections) {
      try (Statement statement = connection.createStatement()) {
        statement.execute("begin");
        try (ResultSet row = statement.executeQuery(query)) {
          while (row.next()) {
            found.add(row.getString(1));
          }
        }
      }
    }
    for (Connection connection : connections) {
      try (Statement statement = connection.createStatement()) {
        statement.execute("rollback");
      }
    }
    return found;
  }

  @Override
  public void close() throws SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
  }
}
