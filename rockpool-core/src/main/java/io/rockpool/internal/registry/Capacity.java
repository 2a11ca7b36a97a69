package io.rockpool.internal.registry;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.SQLException;
import java.util.OptionalInt;

/** Asks a server how much of {@code max_connections} is left. */
public final class Capacity {
  /**
   * Counts client sessions, and leaves out workers, which have slots of their own. A role cannot
   * see the type of another role's session. From PostgreSQL 17 on, clients have the lowest process
   * numbers. Before that, such a session has to count as a client.
   *
   * <p>A pooler gives us a process id of its own, and has its own limits. Operators are qualified
   * too, as the answer affects the server's other tenants.
   */
  private static final String FREE =
      """
      SELECT pg_catalog.current_setting('max_connections')::int
        OPERATOR(pg_catalog.-) pg_catalog.current_setting('superuser_reserved_connections')::int
        OPERATOR(pg_catalog.-)
          coalesce(pg_catalog.current_setting('reserved_connections', true)::int, 0)
        OPERATOR(pg_catalog.-) (SELECT pg_catalog.count(*) FROM pg_catalog.pg_stat_get_activity(NULL)
          WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND coalesce(
            backend_type OPERATOR(pg_catalog.=) 'client backend',
            pg_catalog.current_setting('server_version_num')::int OPERATOR(pg_catalog.<) 170000
              OR pid OPERATOR(pg_catalog.=) ANY (
                SELECT pg_catalog.pg_stat_get_backend_pid(number)
                FROM pg_catalog.pg_stat_get_backend_idset() AS number
                WHERE number OPERATOR(pg_catalog.<)
                  pg_catalog.current_setting('max_connections')::int)))
      WHERE pg_catalog.pg_backend_pid() OPERATOR(pg_catalog.=) %s""";

  private Capacity() {}

  /** Takes a round trip on an idle session. The answer is empty on a pooler or after an error. */
  public static OptionalInt free(DriverConnection driver) {
    try {
      return driver.run(FREE.formatted(driver.backendPid())).stream()
          .mapToInt(Integer::parseInt)
          .findFirst();
    } catch (SQLException e) {
      return OptionalInt.empty();
    }
  }
}
