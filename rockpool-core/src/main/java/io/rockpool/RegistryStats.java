package io.rockpool;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * An immutable snapshot of a registry. It holds no secret.
 *
 * @param pools pools in the registry
 * @param handles open handles
 * @param waiters callers waiting for a connection
 * @param usage physical connections by state
 * @param limits the bounds in force
 * @param totals what has happened since the registry was built
 * @param perServer each server that a pool, a connection or a recent failure refers to
 * @param perPool each pool, least recently used first
 */
public record RegistryStats(
    int pools,
    int handles,
    int waiters,
    Usage usage,
    Limits limits,
    Totals totals,
    List<Server> perServer,
    List<Pool> perPool) {

  public RegistryStats {
    perServer = List.copyOf(perServer);
    perPool = List.copyOf(perPool);
  }

  /** Physical connections in any state. */
  public int connections() {
    return usage.total();
  }

  /** Leaves out the lists, which can be long and name every tenant. */
  @Override
  public String toString() {
    return "RegistryStats[pools=%d, handles=%d, waiters=%d, %s, %s, %s]"
        .formatted(pools, handles, waiters, usage, limits, totals);
  }

  /** Physical connections by state. All four count against the budgets. */
  public record Usage(int idle, int borrowed, int opening, int closing) {
    public int total() {
      return idle + borrowed + opening + closing;
    }
  }

  /** The registry-wide settings of the same names. */
  public record Limits(
      int maxPools, int poolSize, int maxConnectionsPerServer, int maxConnections) {}

  /**
   * Counts that only grow, whatever is evicted.
   *
   * @param borrows connections lent
   * @param waits requests that found no idle connection
   * @param waitTime how long those requests took, logins included
   * @param waitsWithin how many of them took less than 1, 2, 4 and so on up to 16,384 ms
   * @param logins connections opened
   * @param failedLogins logins that failed
   * @param poolEvictions pools evicted to stay within {@code maxPools}
   * @param connectionEvictions connections closed to make room for another pool's
   * @param refusals new targets refused because every pool was active
   * @param timeouts requests that reached {@code acquireTimeout}
   * @param resetsByReason full resets, which drop prepared statements, with every reason as a key
   * @param discards connections dropped as broken, or as impossible to clean
   * @param leakedHandles handles collected without being closed
   * @param leakedConnections borrowed connections collected without being closed
   * @param leakWarnings connections held for longer than {@code leakWarningAfter}
   * @param moves connections that went to another pool of the same login, with no close or login
   */
  public record Totals(
      long borrows,
      long waits,
      Duration waitTime,
      SortedMap<Duration, Long> waitsWithin,
      long logins,
      long failedLogins,
      long poolEvictions,
      long connectionEvictions,
      long refusals,
      long timeouts,
      Map<ResetReason, Long> resetsByReason,
      long discards,
      long leakedHandles,
      long leakedConnections,
      long leakWarnings,
      long moves) {
    /** Full resets, for any reason. */
    public long resets() {
      return resetsByReason.values().stream().mapToLong(Long::longValue).sum();
    }
  }

  /**
   * One server.
   *
   * @param address {@code host:port}, followed after a space by the tunnel, Cloud SQL instance or
   *     pooler project, if there is one
   * @param limit its connection budget
   * @param usage our connections to it
   * @param waiters callers waiting that would dial it
   * @param reachable false from a login that got no answer until the next that gets one
   * @param throttled true while Rockpool holds back because the server is full, or said "too many
   *     connections"
   */
  public record Server(
      String address, int limit, Usage usage, int waiters, boolean reachable, boolean throttled) {}

  /**
   * One pool.
   *
   * @param target user, hosts, database, schema and role; pools that differ otherwise print alike
   * @param tenant the id of the tenant that borrowed from it last, if known
   * @param limit its {@code poolSize}
   * @param handles open handles on it
   * @param usage its connections
   * @param waiters callers waiting on it
   * @param holders who has its borrowed connections
   */
  public record Pool(
      String target,
      @Nullable String tenant,
      int limit,
      int handles,
      Usage usage,
      int waiters,
      List<Holder> holders) {
    public Pool {
      holders = List.copyOf(holders);
    }
  }

  /** The thread that borrowed a connection, for which tenant if known, and how long ago. */
  public record Holder(String thread, @Nullable String tenant, Duration heldFor) {}
}
