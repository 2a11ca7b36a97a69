package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.DriverText;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Returns one server session to its state at login, in one round trip. */
final class Reset {
  private static final SecureRandom SEEDS = new SecureRandom();

  /** What a pooler such as PgBouncer applies with SET, so that DISCARD ALL loses it. */
  private static final List<String> SET_BY_POOLERS =
      List.of(
          "client_encoding",
          "DateStyle",
          "IntervalStyle",
          "TimeZone",
          "application_name",
          "search_path",
          "standard_conforming_strings");

  private static final String FIND_LOGIN_TRIGGER =
      "SELECT 'trigger' FROM pg_catalog.pg_database"
          + " WHERE datname = pg_catalog.current_database() AND dathasloginevt";

  private final DriverConnection driver;
  private final Map<String, String> atLogin = new LinkedHashMap<>();

  /** The first reset also finds out what lies between us and the server, and behind the login. */
  private boolean first = true;

  private boolean behindPooler;
  private boolean lostLoginState;

  Reset(DriverConnection driver) {
    this.driver = driver;
    for (String name : SET_BY_POOLERS) {
      String value = driver.reportedSettings().get(name);
      if (value != null) {
        atLogin.put(name, value);
      }
    }
    // Reapplying "off" would hide a demotion.
    if ("on".equals(driver.reportedSettings().get(ReportedSettings.READ_ONLY))) {
      atLogin.put(ReportedSettings.READ_ONLY, "on");
    }
  }

  /** Rolls back first, if need be. A new seed costs the server more than all the rest. */
  void run(boolean reseed) throws SQLException {
    StringBuilder sql = new StringBuilder();
    if (driver.isInTransaction()) {
      sql.append("ROLLBACK;");
    }
    sql.append("DISCARD ALL;");
    if (driver.serverVersion() < 170_002) {
      // Until the minor releases of November 2024, DISCARD ALL dropped a login's default role.
      sql.append("RESET ROLE;");
    }
    if (reseed) {
      // DISCARD ALL keeps the seed of random(). SET would fill pg_stat_statements with its values.
      sql.append("SELECT pg_catalog.setseed(").append(SEEDS.nextDouble()).append(");");
    }
    if (first || behindPooler) {
      sql.append(reapplyBehindPooler());
    }
    if (first && driver.serverVersion() >= 170_000) {
      sql.append(" UNION ALL ").append(FIND_LOGIN_TRIGGER);
    }
    List<String> found = driver.run(sql.toString());
    first = false;
    behindPooler = found.contains("pooler");
    lostLoginState = found.contains("trigger");
  }

  /** Whether a login trigger may have configured the session, which only a new login redoes. */
  boolean lostLoginState() {
    return lostLoginState;
  }

  /** Gives a row only behind a pooler, which makes up the process id that it tells the driver. */
  private String reapplyBehindPooler() throws SQLException {
    StringBuilder sql = new StringBuilder("SELECT CASE WHEN pg_catalog.concat(''");
    for (Map.Entry<String, String> setting : atLogin.entrySet()) {
      sql.append(", pg_catalog.set_config('").append(setting.getKey()).append("', ");
      sql.append(DriverText.literal(setting.getValue())).append(", false)");
    }
    return sql
        + ") IS NOT NULL THEN 'pooler' END WHERE pg_catalog.pg_backend_pid() <> "
        + driver.backendPid();
  }
}
