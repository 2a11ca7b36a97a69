package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.survey.Finding;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Notices that a session's server no longer takes the writes that its target is meant for. */
final class Demotion {
  enum Finding {
    NONE,
    /** The server never took our writes, but its name may lead to one that does by now. */
    STANDBY,
    /** The server took writes before. */
    DEMOTED
  }

  /** Unlike the current value, reset_val is beyond the reach of a borrower's SET. */
  private static final String WHY_READ_ONLY =
      """
      SELECT CASE WHEN pg_catalog.pg_is_in_recovery() OR source = 'configuration file'
        THEN 'server' ELSE 'login' END FROM pg_catalog.pg_settings
      WHERE name = 'default_transaction_read_only' AND (reset_val = 'on' OR pg_catalog.pg_is_in_recovery())""";

  private static final Pattern FOR_READING =
      Pattern.compile("(?i).*(secondary|standby|read-?only)");

  private final DriverConnection driver;
  private final ReportedSettings reported;
  private final boolean meantToRead;

  /** False too if the server did not say. */
  final boolean writableAtLogin;

  Demotion(DriverConnection driver, ReportedSettings reported, Map<String, String> parameters)
      throws SQLException {
    this.driver = driver;
    this.reported = reported;
    meantToRead =
        driver.jdbc().isReadOnly()
            || FOR_READING.matcher(parameters.getOrDefault("targetServerType", "")).matches();
    writableAtLogin = reported.includeReadOnly() && !reported.sayReadOnly() && !meantToRead;
  }

  /** Asks the server, which takes a round trip, only if there is a sign. Needs an idle session. */
  Finding check(boolean writeRefused, boolean everWritable) throws SQLException {
    boolean turned = writableAtLogin && reported.haveChanged() && reported.sayReadOnly();
    List<String> why =
        turned || (writeRefused && !meantToRead) ? driver.run(WHY_READ_ONLY) : List.of();
    if (why.isEmpty()) {
      return Finding.NONE;
    }
    return turned || everWritable
        ? Finding.DEMOTED
        : why.contains("server") ? Finding.STANDBY : Finding.NONE;
  }
}
