package io.rockpool.isolation;

import static io.rockpool.isolation.Neighbours.LOGIN;
import static io.rockpool.isolation.Neighbours.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;

/** What the server has parsed, planned and run for the login, by its own log. */
final class ServerLog {
  private final int start = SERVER.log().length();

  private ServerLog() {}

  /** Has the server log all that the login's new sessions do, and plan only when it must. */
  static void turnOn() throws SQLException {
    Neighbours.asSuperuser(
        """
        alter role %1$s set log_min_duration_statement = 0;
        alter role %1$s set log_planner_stats = on;
        alter role %1$s set plan_cache_mode = force_generic_plan"""
            .formatted(LOGIN.user()));
  }

  static ServerLog fromNow() {
    return new ServerLog();
  }

  List<String> lines() {
    return SERVER.log().substring(start).lines().toList();
  }

  /** Asserts that the statement, of one line, has run and was neither parsed nor planned. */
  void assertKept(String sql) {
    List<String> lines = lines().stream().filter(line -> line.endsWith(sql)).toList();
    assertThat(count(lines, " execute ")).as("times run").isPositive();
    assertThat(count(lines, " parse ")).as("times parsed again").isZero();
    // The planner's statistics are the only entries that name a statement in this way.
    assertThat(count(lines, "STATEMENT: ")).as("times planned again").isZero();
  }

  private static long count(List<String> lines, String kind) {
    return lines.stream().filter(line -> line.contains(kind)).count();
  }
}
