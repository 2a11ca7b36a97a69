package io.rockpool.internal.registry;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.sql.SQLException;
import java.util.OptionalInt;

/** Asks a server how much of {@code max_connections} is left. */
public final class Capacity {
  /**
   * Counts client sessions, and leaves out workers, which have slots of their own. A role cannot
   * see the type of another role's session. There, sessions of one role that are running on the
   * same snapshot may be a parallel query, so they count once, as far as {@code
   * max_parallel_workers} allows.
   *
   * <p>A pooler gives us a process id of its own, and has its own limits. Operators are qualified
   * too, as the answer affects the server's other tenants.
   */
  private static final String FREE =
      """
      WITH sessions AS (
        SELECT backend_type IS NULL AND backend_xmin IS NOT NULL AS may_be_worker,
          pg_catalog.concat_ws(' ', datid, usesysid, backend_xmin, application_name) AS work
        FROM pg_catalog.pg_stat_get_activity(NULL)
        WHERE datid IS NOT NULL AND usesysid IS NOT NULL
          AND coalesce(backend_type OPERATOR(pg_catalog.=) 'client backend', true))
      SELECT pg_catalog.current_setting('max_connections')::int
        OPERATOR(pg_catalog.-) pg_catalog.current_setting('superuser_reserved_connections')::int
        OPERATOR(pg_catalog.-)
          coalesce(pg_catalog.current_setting('reserved_connections', true)::int, 0)
        OPERATOR(pg_catalog.-) (SELECT pg_catalog.count(*) FROM sessions)
        OPERATOR(pg_catalog.+) least(pg_catalog.current_setting('max_parallel_workers')::int,
          (SELECT pg_catalog.count(*) OPERATOR(pg_catalog.-) pg_catalog.count(DISTINCT work)
            FROM sessions WHERE may_be_worker))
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
