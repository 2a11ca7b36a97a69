package io.rockpool.fleet;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.RegistryStats.Limits;
import io.rockpool.fleet.Estate.Route;
import io.rockpool.fleet.Estate.Target;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Holds the server's own count of the soak's sessions to the bounds, across restarts. A session
 * that the relay's fault may have cut off from its client does not count: no client can end it.
 */
final class Census implements AutoCloseable {
  private final Estate estate;
  private final Excuses excuses;
  private final Limits limits;
  private final Map<String, Target> byRole;
  private final Set<Integer> cutOff = new HashSet<>();
  private Connection admin;
  private long sampledAt;
  private int samples;
  private long peak;

  Census(Estate estate, Excuses excuses, Limits limits) {
    this.estate = estate;
    this.excuses = excuses;
    this.limits = limits;
    byRole =
        estate
            .everybody()
            .collect(toMap(target -> target.tenant().user(), identity(), (first, sharer) -> first));
  }

  void sample() throws SQLException {
    long start = excuses.now();
    Map<Integer, Target> sessions;
    try {
      // One scan can show a backend and its successor. What two scans show was there in between.
      sessions = scan();
      sessions.keySet().retainAll(scan().keySet());
    } catch (SQLException e) {
      if (!excuses.hit(Excuses.SERVER, sampledAt)) {
        throw e;
      }
      close();
      return;
    }
    // A login that was on its way through the relay shows up a little after the fault.
    if (excuses.hit(Excuses.RELAY, sampledAt - 250_000_000)) {
      sessions.forEach(
          (pid, target) -> {
            if (target.route() != Route.DIRECT) {
              cutOff.add(pid);
            }
          });
    }
    cutOff.retainAll(sessions.keySet());
    sessions.keySet().removeAll(cutOff);
    check(sessions.values());
    sampledAt = start;
  }

  private void check(Collection<Target> sessions) {
    assertThat(sessions.size()).as("maxConnections").isLessThanOrEqualTo(limits.maxConnections());
    Map<Route, Long> byRoute = sessions.stream().collect(groupingBy(Target::route, counting()));
    byRoute.remove(Route.FAILOVER); // these may be on either
    byRoute.forEach(
        (route, count) ->
            assertThat(count)
                .as("maxConnectionsPerServer, %s", route)
                .isLessThanOrEqualTo(limits.maxConnectionsPerServer()));
    sessions.stream()
        .filter(target -> !target.sharesLogin()) // the server cannot tell sharers apart
        .collect(groupingBy(Target::tenant, counting()))
        .forEach(
            (tenant, count) ->
                assertThat(count)
                    .as("poolSize, %s", tenant)
                    .isLessThanOrEqualTo(limits.poolSize()));
    peak = Math.max(peak, sessions.size());
    samples++;
  }

  private Map<Integer, Target> scan() throws SQLException {
    if (admin == null) {
      admin = estate.server.admin();
    }
    Map<Integer, Target> sessions = new HashMap<>();
    try (Statement statement = admin.createStatement();
        ResultSet row =
            statement.executeQuery(
                "select pid, usename from pg_stat_activity where usename like 'tenant%'")) {
      while (row.next()) {
        sessions.put(row.getInt(1), byRole.get(row.getString(2)));
      }
    }
    return sessions;
  }

  /** A census that never saw the registry under pressure proves nothing. */
  void assertWasNotBlind() {
    assertThat(peak).as("peak sessions").isGreaterThan(limits.maxConnections() / 2);
  }

  @Override
  public void close() throws SQLException {
    if (admin != null) {
      admin.close();
      admin = null;
    }
  }

  @Override
  public String toString() {
    return "at most %d sessions of %d in %d samples"
        .formatted(peak, limits.maxConnections(), samples);
  }
}
