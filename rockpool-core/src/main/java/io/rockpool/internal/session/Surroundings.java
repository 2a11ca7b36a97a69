package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Literals;
import java.sql.SQLException;
import java.util.List;

/**
 * What lies around a session and decides how it can be reset.
 *
 * @param behindPooler whether a pooler such as PgBouncer lies between us and the server
 * @param loginTrigger whether a login trigger may have configured the session, which no reset
 *     redoes
 * @param outdated whether a new login would get another schema path than this session has
 * @param disconnects the statements that close the session's connections to other servers
 */
record Surroundings(
    boolean behindPooler,
    boolean loginTrigger,
    boolean outdated,
    List<String> disconnects,
    Stamp stamp) {
  private static final String PID =
      "SELECT pg_catalog.concat('pid ', pg_catalog.pg_backend_pid()) ";

  // The two tables are tiny, and reading them whole costs a new backend far less than planning a
  // condition.
  private static final String CATALOG =
      """
      UNION ALL SELECT pg_catalog.concat('extension ', extname) FROM pg_catalog.pg_extension
      UNION ALL SELECT pg_catalog.concat('on ', evtevent, ' ', evtenabled) FROM pg_catalog.pg_event_trigger
      """;

  // Language 13 is C.
  private static final String LINKS =
      """
      SELECT pg_catalog.concat(proname, ' ', pronamespace::pg_catalog.regnamespace)
      FROM pg_catalog.pg_proc
      WHERE proname IN ('dblink_get_connections', 'postgres_fdw_disconnect_all') AND prolang = 13
        AND pg_catalog.has_schema_privilege(pronamespace, 'USAGE')
        AND pg_catalog.has_function_privilege(oid, 'EXECUTE')""";

  // The server fails session_user once the role has been dropped.
  private static final String OUTDATED =
      """
      UNION ALL SELECT pg_catalog.concat('user ', session_user)
      UNION ALL SELECT 'outdated' FROM pg_catalog.pg_settings
        WHERE name = 'search_path' AND source NOT IN ('client', 'session')
          AND CASE WHEN source IN ('global', 'database', 'user', 'database user') THEN setting END
          IS DISTINCT FROM (
            SELECT pg_catalog.substr(entry, 13)
            FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) entry
            WHERE setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
              AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
              AND pg_catalog.starts_with(entry, 'search_path=')
            ORDER BY setrole DESC, setdatabase DESC LIMIT 1)
      """;

  // dblink does not list its unnamed connection, so we can only try to close it.
  private static final String CLOSE_DBLINKS =
      """
      BEGIN
        PERFORM %1$s.dblink_disconnect(name) FROM pg_catalog.unnest(%1$s.dblink_get_connections()) name;
        BEGIN
          PERFORM %1$s.dblink_disconnect();
        EXCEPTION WHEN connection_does_not_exist THEN NULL;
        END;
      END""";

  /**
   * Takes one round trip, and a second where links are possible.
   *
   * @param first statements to run in the same round trip, each with its semicolon
   * @param checkLogin whether to find out {@link #outdated}, which takes a millisecond more
   */
  static Surroundings ask(
      DriverConnection driver, String first, boolean checkLogin, long schemaVersion, long now)
      throws SQLException {
    List<String> rows = driver.run(first + PID + CATALOG + (checkLogin ? OUTDATED : ""));
    boolean links = rows.contains("extension dblink") || rows.contains("extension postgres_fdw");
    boolean pooler = showPooler(rows, driver);
    return new Surroundings(
        pooler,
        rows.stream().anyMatch(row -> row.startsWith("on login ") && !row.endsWith("D")),
        rows.contains("outdated") && !pooler,
        links ? driver.run(LINKS).stream().map(Surroundings::disconnect).toList() : List.of(),
        new Stamp(schemaVersion, now));
  }

  /** As {@link #ask}, but finds out only whether a pooler answers, and reads no table. */
  static boolean askForPooler(DriverConnection driver, String first) throws SQLException {
    return showPooler(driver.run(first + PID), driver);
  }

  /** A pooler makes up the process id that it tells the driver. */
  private static boolean showPooler(List<String> rows, DriverConnection driver) {
    return !rows.contains("pid " + driver.backendPid());
  }

  /** Whether nothing was found that a reset has to allow for. */
  boolean areOrdinary() {
    return !behindPooler && !loginTrigger && !outdated && disconnects.isEmpty();
  }

  private static String disconnect(String link) {
    String schema = link.substring(link.indexOf(' ') + 1);
    return link.startsWith("dblink")
        ? "DO " + Literals.quote(CLOSE_DBLINKS.formatted(schema))
        : "SELECT " + schema + ".postgres_fdw_disconnect_all()";
  }
}
