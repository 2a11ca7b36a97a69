package io.rockpool.postgres;

import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.TransactionState;
import org.postgresql.core.Utils;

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

  private final QueryExecutor executor;

  /** The values at login. Emptied when the first reset shows that no pooler is in between. */
  private Map<String, String> toReapply = new LinkedHashMap<>();

  Reset(QueryExecutor executor) {
    this.executor = executor;
    for (String name : SET_BY_POOLERS) {
      String value = executor.getParameterStatus(name);
      if (value != null) {
        toReapply.put(name, value);
      }
    }
    // Reapplying "off" would hide a demotion.
    if ("on".equals(executor.getParameterStatus(ReportedSettings.READ_ONLY))) {
      toReapply.put(ReportedSettings.READ_ONLY, "on");
    }
  }

  /** Rolls back first, if need be. */
  void run() throws SQLException {
    StringBuilder sql = new StringBuilder();
    if (executor.getTransactionState() != TransactionState.IDLE) {
      sql.append("ROLLBACK;");
    }
    sql.append("DISCARD ALL;");
    if (executor.getServerVersionNum() < 170_002) {
      // Until the minor releases of November 2024, DISCARD ALL dropped a login's default role.
      sql.append("RESET ROLE;");
    }
    // DISCARD ALL keeps the seed of random(). SET would fill pg_stat_statements with its values.
    sql.append("SELECT pg_catalog.setseed(").append(SEEDS.nextDouble()).append(')');
    if (!toReapply.isEmpty()) {
      sql.append(';').append(reapplyBehindPooler());
    }
    if (Commands.run(executor, sql.toString()).isEmpty()) {
      toReapply = Map.of();
    }
  }

  /** Gives a row only behind a pooler, which makes up the process id that it tells the driver. */
  private String reapplyBehindPooler() throws SQLException {
    StringJoiner select =
        new StringJoiner(
            ", ", "SELECT ", " WHERE pg_catalog.pg_backend_pid() <> " + executor.getBackendPID());
    for (Map.Entry<String, String> setting : toReapply.entrySet()) {
      StringBuilder value = Utils.escapeLiteral(null, setting.getValue(), false);
      select.add("pg_catalog.set_config('" + setting.getKey() + "', E'" + value + "', false)");
    }
    return select.toString();
  }
}
