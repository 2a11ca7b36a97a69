package io.rockpool.micrometer;

import static java.util.Comparator.naturalOrder;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.RegistryStats.Holder;
import io.rockpool.RegistryStats.Pool;
import io.rockpool.RegistryStats.Server;
import io.rockpool.RegistryStats.Totals;
import io.rockpool.RegistryStats.Usage;
import io.rockpool.ResetReason;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The meters of one {@link PoolRegistry}, all named {@code rockpool.*}.
 *
 * <pre>{@code
 * new RockpoolMetrics(pools).bindTo(meterRegistry);
 * }</pre>
 *
 * <p>The set of series is fixed when it is bound: no connection string adds one, or reaches a tag.
 * A scrape takes one {@link PoolRegistry#stats()} snapshot, and requests pay nothing.
 */
public final class RockpoolMetrics implements MeterBinder {
  private static final Usage UNUSED = new Usage(0, 0, 0, 0);

  private final Supplier<RegistryStats> stats;
  private final Tags tags;
  private final List<String> servers;

  /** Meters without common tags. */
  public RockpoolMetrics(PoolRegistry pools) {
    this(pools, Tags.empty());
  }

  /** Meters that all carry {@code tags}, which tell several registries apart. */
  public RockpoolMetrics(PoolRegistry pools, Iterable<Tag> tags) {
    this(pools::stats, Tags.of(tags), List.of());
  }

  RockpoolMetrics(Supplier<RegistryStats> stats, Tags tags, List<String> servers) {
    this.stats = stats;
    this.tags = tags;
    this.servers = servers;
  }

  /**
   * A binder that also reports each of these servers by itself, under a {@code server} tag.
   *
   * @param addresses each a {@code host:port}, as connection strings write it
   * @throws IllegalArgumentException if one is anything else
   */
  public RockpoolMetrics withServers(String... addresses) {
    Stream<String> added = Stream.of(addresses).map(RockpoolMetrics::normalize);
    return new RockpoolMetrics(
        stats, tags, Stream.concat(servers.stream(), added).distinct().toList());
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Meters meters = new Meters(registry, new SharedSnapshot(stats, System::nanoTime), tags);
    bindPools(meters);
    bindServers(meters);
    bindTotals(meters);
    bindWaitHistogram(meters, stats.get().totals());
    servers.forEach(address -> bindServer(meters.tagged("server", address), address));
  }

  private static void bindPools(Meters meters) {
    meters.gauge("pools", "Pools in the registry", RegistryStats::pools);
    meters.gauge(
        "pools.active",
        "Pools that are in use, and so cannot be evicted",
        s -> (double) s.perPool().stream().filter(RockpoolMetrics::isActive).count());
    meters.gauge("pools.max", "The maxPools setting", s -> s.limits().maxPools());
    meters.gauge("handles", "Open handles", RegistryStats::handles);
    meters.gauge("waiters", "Callers waiting for a connection", RegistryStats::waiters);
    bindUsage(meters, "connections", RegistryStats::usage);
    meters.gauge("connections.max", "The maxConnections setting", s -> s.limits().maxConnections());
    meters.timeGauge(
        "longest.hold", "How long the oldest borrow has lasted", RockpoolMetrics::longestHold);
  }

  private static void bindServers(Meters meters) {
    meters.gauge("servers", "Servers known to the registry", s -> s.perServer().size());
    meters.gauge(
        "servers.unreachable",
        "Servers that did not answer the last login",
        s -> countServers(s, server -> !server.reachable()));
    meters.gauge(
        "servers.throttled",
        "Servers that said they have too many connections",
        s -> countServers(s, Server::throttled));
    meters.gauge(
        "servers.utilization.max",
        "The share of its budget that the busiest server has in use",
        s -> s.perServer().stream().mapToDouble(RockpoolMetrics::utilization).max().orElse(0));
  }

  private static void bindTotals(Meters meters) {
    meters.counter("borrows", "Connections lent", Totals::borrows);
    meters.timer(
        "waits", "Requests that found no idle connection", Totals::waits, Totals::waitTime);
    String logins = "Attempts to open a connection";
    meters.tagged("outcome", "success").counter("logins", logins, Totals::logins);
    meters.tagged("outcome", "failure").counter("logins", logins, Totals::failedLogins);
    meters.counter("refusals", "New targets refused while every pool was active", Totals::refusals);
    meters.counter("timeouts", "Requests that reached acquireTimeout", Totals::timeouts);
    for (ResetReason reason : ResetReason.values()) {
      meters
          .tagged("reason", reason.name().toLowerCase(Locale.ROOT))
          .counter(
              "resets",
              "Full resets, which drop prepared statements",
              totals -> totals.resetsByReason().getOrDefault(reason, 0L));
    }
    meters.counter("moves", "Connections moved between the pools of one login", Totals::moves);
    meters.counter("discards", "Connections dropped as broken or unclean", Totals::discards);
    meters.counter(
        "leak.warnings", "Connections held longer than leakWarningAfter", Totals::leakWarnings);

    Meters connection = meters.tagged("kind", "connection");
    String evictions = "Closed to make room for another";
    meters.tagged("kind", "pool").counter("evictions", evictions, Totals::poolEvictions);
    connection.counter("evictions", evictions, Totals::connectionEvictions);
    String leaks = "Collected without being closed";
    meters.tagged("kind", "handle").counter("leaks", leaks, Totals::leakedHandles);
    connection.counter("leaks", leaks, Totals::leakedConnections);
  }

  /**
   * Micrometer has no histogram that reads from a function, so each bucket is a counter with the
   * {@code le} tag that Prometheus's {@code histogram_quantile} expects.
   */
  private static void bindWaitHistogram(Meters meters, Totals shape) {
    String name = "waits.histogram";
    String description = "Waits that took less than this many seconds";
    for (Duration bound : shape.waitsWithin().keySet()) {
      meters
          .tagged("le", Double.toString(bound.toMillis() / 1000.0))
          .counter(name, description, totals -> totals.waitsWithin().getOrDefault(bound, 0L));
    }
    meters.tagged("le", "+Inf").counter(name, description, Totals::waits);
  }

  private static void bindServer(Meters meters, String address) {
    // The registry forgets a server that nothing refers to, and one address can lead to several.
    Function<RegistryStats, Stream<Server>> servers =
        s ->
            s.perServer().stream().filter(each -> (each.address() + " ").startsWith(address + " "));
    bindUsage(
        meters,
        "server.connections",
        s -> servers.apply(s).map(Server::usage).reduce(UNUSED, RockpoolMetrics::sum));
    meters.gauge(
        "server.waiters",
        "Callers waiting for a connection to the server",
        s -> servers.apply(s).mapToInt(Server::waiters).sum());
    meters.gauge(
        "server.utilization",
        "The share of the server's budget that is in use",
        s -> servers.apply(s).mapToDouble(RockpoolMetrics::utilization).max().orElse(0));
    meters.gauge(
        "server.unreachable",
        "1 if the server did not answer the last login",
        s -> servers.apply(s).allMatch(Server::reachable) ? 0 : 1);
    meters.gauge(
        "server.throttled",
        "1 if the server said it has too many connections",
        s -> servers.apply(s).anyMatch(Server::throttled) ? 1 : 0);
  }

  private static Usage sum(Usage a, Usage b) {
    return new Usage(
        a.idle() + b.idle(),
        a.borrowed() + b.borrowed(),
        a.opening() + b.opening(),
        a.closing() + b.closing());
  }

  private static void bindUsage(Meters meters, String name, Function<RegistryStats, Usage> usage) {
    String description = "Physical connections";
    meters.tagged("state", "idle").gauge(name, description, s -> usage.apply(s).idle());
    meters.tagged("state", "borrowed").gauge(name, description, s -> usage.apply(s).borrowed());
    meters.tagged("state", "opening").gauge(name, description, s -> usage.apply(s).opening());
    meters.tagged("state", "closing").gauge(name, description, s -> usage.apply(s).closing());
  }

  private static boolean isActive(Pool pool) {
    return pool.handles() + pool.waiters() + pool.usage().borrowed() + pool.usage().opening() > 0;
  }

  private static Duration longestHold(RegistryStats stats) {
    return stats.perPool().stream()
        .flatMap(pool -> pool.holders().stream())
        .map(Holder::heldFor)
        .max(naturalOrder())
        .orElse(Duration.ZERO);
  }

  private static double countServers(RegistryStats stats, Predicate<Server> condition) {
    return (double) stats.perServer().stream().filter(condition).count();
  }

  /** Idle connections are left out: they are given up on demand. */
  private static double utilization(Server server) {
    return (double) (server.usage().total() - server.usage().idle()) / server.limit();
  }

  /** The address as statistics print it. The message omits it: it may be a URL with a password. */
  private static String normalize(String address) {
    String problem = "withServers takes one host:port for each server";
    if (address.isBlank() || address.chars().anyMatch(c -> "/@?,=".indexOf(c) >= 0)) {
      throw new IllegalArgumentException(problem);
    }
    try {
      return ConnectionString.parse("postgresql://user@" + address.strip() + "/database")
          .hosts()
          .get(0)
          .toString();
    } catch (SQLException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }
}
