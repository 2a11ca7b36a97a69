package io.rockpool.micrometer;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.RegistryStats.Totals;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class RockpoolMetricsTest {
  private static PostgresServer server;

  private final PrometheusMeterRegistry prometheus =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final ExecutorService threads = Executors.newFixedThreadPool(4);
  private final Tenant tenant = server.newTenant();

  @BeforeAll
  static void start() {
    // No SCRAM for one role, which makes its 10,000 logins affordable.
    server = PostgresServer.builder().hostRule("host all visitor 127.0.0.1/32 trust").start();
    server.execute("create role visitor login");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  @Test
  void gaugesAgreeWithTheServer() throws Exception {
    Tenant other = server.newTenant();
    try (PoolRegistry pools = bound(PoolRegistry.builder().poolSize(2).maxConnectionsPerServer(4));
        Database db = pools.connect(tenant.url())) {
      pools.connect(other.url()).close();
      Future<?> waiter;
      try (Connection first = db.getConnection();
          Connection second = db.getConnection()) {
        waiter = threads.submit(() -> db.query("select 1"));
        await().until(() -> scrape().get("waiters") == 1);

        assertThat(server.sessions(tenant)).isEqualTo(2);
        assertThat(server.sessions(other)).isEqualTo(1);
        assertThat(scrape())
            .containsEntry("pools", 2.0)
            .containsEntry("pools_active", 1.0)
            .containsEntry("pools_max", 1000.0)
            .containsEntry("handles", 1.0)
            .containsEntry("connections{state=borrowed}", 2.0)
            .containsEntry("connections{state=idle}", 1.0)
            .containsEntry("connections_max", 200.0)
            .containsEntry("servers", 1.0)
            .containsEntry("servers_utilization_max", 0.5)
            .containsEntry("logins_total{outcome=success}", 3.0);
        assertThat(scrape().get("longest_hold_seconds")).isStrictlyBetween(0.0, 60.0);
      }
      waiter.get();
      assertThat(scrape()).containsEntry("waiters", 0.0).containsEntry("longest_hold_seconds", 0.0);
    }
  }

  @Test
  void failuresAreCountedByCause() throws Exception {
    var settings = PoolRegistry.builder().maxPools(1).poolSize(1);
    try (PoolRegistry pools = bound(settings.acquireTimeout(Duration.ofSeconds(2)))) {
      assertThatThrownBy(() -> pools.connect(tenant.withPassword("wrong").url()))
          .hasFieldOrPropertyWithValue("SQLState", "28P01");
      try (Database db = pools.connect(tenant.url())) {
        db.execute("set work_mem = '5MB'");
        assertThatThrownBy(() -> pools.connect(server.newTenant().url()))
            .hasFieldOrPropertyWithValue("SQLState", "53400");
        try (Connection held = db.getConnection()) {
          assertThatThrownBy(db::getConnection).hasFieldOrPropertyWithValue("SQLState", "HYT00");
        }
      }
      assertThat(scrape())
          .containsEntry("logins_total{outcome=failure}", 1.0)
          .containsEntry("refusals_total", 1.0)
          .containsEntry("timeouts_total", 1.0)
          .containsEntry("resets_total{reason=setting}", 1.0)
          .containsEntry("resets_total{reason=ddl}", 0.0);
      assertThat(scrape().get("waits_seconds_sum")).isBetween(1.9, 60.0);
    }
  }

  @Test
  void aLeakIsCountedAndTheMetersOutliveTheBinder() throws Exception {
    try (PoolRegistry pools = bound(PoolRegistry.builder())) {
      pools.dataSource(tenant.url()).getConnection();
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () -> {
                System.gc();
                assertThat(scrape())
                    .containsEntry("leaks_total{kind=connection}", 1.0)
                    .containsEntry("pools", 1.0);
              });
    }
  }

  @Test
  void eachTotalHasItsOwnSeries() {
    var within = new TreeMap<>(Map.of(Duration.ofMillis(1), 0L, Duration.ofMillis(2500), 1L));
    Totals totals =
        new Totals(
            1,
            2,
            Duration.ofDays(365_000),
            within,
            4,
            5,
            6,
            7,
            8,
            9,
            Map.of(io.rockpool.ResetReason.DDL, 10L),
            11,
            12,
            13,
            14,
            15);
    new RockpoolMetrics(() -> statsWith(totals), Tags.empty(), List.of()).bindTo(prometheus);
    assertThat(scrape())
        .containsEntry("borrows_total", 1.0)
        .containsEntry("waits_seconds_count", 2.0)
        .containsEntry("waits_seconds_sum", 365_000 * 86_400.0)
        .containsEntry("waits_histogram_total{le=0.001}", 0.0)
        .containsEntry("waits_histogram_total{le=2.5}", 1.0)
        .containsEntry("waits_histogram_total{le=+Inf}", 2.0)
        .containsEntry("logins_total{outcome=success}", 4.0)
        .containsEntry("logins_total{outcome=failure}", 5.0)
        .containsEntry("evictions_total{kind=pool}", 6.0)
        .containsEntry("evictions_total{kind=connection}", 7.0)
        .containsEntry("refusals_total", 8.0)
        .containsEntry("timeouts_total", 9.0)
        .containsEntry("resets_total{reason=ddl}", 10.0)
        .containsEntry("discards_total", 11.0)
        .containsEntry("leaks_total{kind=handle}", 12.0)
        .containsEntry("leaks_total{kind=connection}", 13.0)
        .containsEntry("leak_warnings_total", 14.0);
  }

  @Test
  void seriesStayBoundedAndTotalsSurviveEvictionThroughTenThousandTargets() throws Exception {
    Tenant visitor = new Tenant("visitor", "unused", PostgresServer.COMMON_DATABASE, server.port());
    Set<String> addresses = ConcurrentHashMap.newKeySet();
    try (PoolRegistry pools = bound(PoolRegistry.builder().maxPools(40))) {
      Set<String> series = scrape().keySet();
      visit(pools, tenant.url());
      double borrows = scrape().get("borrows_total");
      List<Callable<Object>> visits =
          IntStream.range(0, 10_000)
              .<Callable<Object>>mapToObj(
                  i ->
                      () -> {
                        // Every tenth target is behind a port of its own: another server.
                        try (Relay relay = i % 10 == 0 ? Relay.to(server) : null) {
                          Tenant target = relay == null ? visitor : visitor.via(relay);
                          addresses.add(target.address());
                          pools
                              .connect(target.url() + "?sslmode=disable&application_name=t" + i)
                              .close();
                        }
                        return i % 500 == 0 ? assertThat(scrape()).containsOnlyKeys(series) : i;
                      })
              .toList();
      for (Future<Object> visit : threads.invokeAll(visits)) {
        visit.get();
      }

      assertThat(addresses).hasSizeGreaterThan(500);
      Map<String, Double> last = scrape();
      assertThat(last)
          .containsOnlyKeys(series)
          .containsEntry("pools", 40.0)
          .containsEntry("evictions_total{kind=pool}", 10_001.0 - 40);
      // Each server needs a login, and the other targets share a few connections.
      assertThat(last.get("logins_total{outcome=success}")).isGreaterThan(1000);
      assertThat(server.sessions(tenant)).as("the first pool was evicted").isZero();
      assertThat(last.get("borrows_total")).isPositive().isGreaterThanOrEqualTo(borrows);
      assertThat(prometheus.scrape()).doesNotContain("visitor", Tenant.HOST);
    }
  }

  @Test
  void aScrapeTakesOneSnapshotAndTheNextTakesAnother() throws Exception {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      AtomicInteger snapshots = new AtomicInteger();
      new RockpoolMetrics(
              () -> {
                snapshots.incrementAndGet();
                return pools.stats();
              },
              Tags.empty(),
              List.of(server.address()))
          .bindTo(prometheus);
      assertThat(scrape()).containsEntry("handles", 0.0);
      snapshots.set(0);
      try (Database db = pools.connect(tenant.url())) {
        assertThat(scrape()).containsEntry("handles", 1.0);
      }
      assertThat(scrape()).containsEntry("handles", 0.0);
      assertThat(snapshots).hasValue(2);
    }
  }

  @Test
  void aMeterReadAloneIsAtMostASecondOld() throws Exception {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      AtomicLong now = new AtomicLong();
      SharedSnapshot snapshot = new SharedSnapshot(pools::stats, now::get);
      assertThat(snapshot.reader(RegistryStats::handles).applyAsDouble(snapshot)).isZero();
      visit(pools, tenant.url());
      now.set(Duration.ofMillis(1001).toNanos());
      assertThat(snapshot.reader(RegistryStats::pools).applyAsDouble(snapshot)).isOne();
    }
  }

  @Test
  void namedServersGetSeriesOfTheirOwn() throws Exception {
    try (PoolRegistry pools = PoolRegistry.builder().build();
        Relay silent = Relay.to(server)) {
      Tenant unanswered = tenant.via(silent);
      new RockpoolMetrics(pools)
          .withServers(server.address(), unanswered.address(), " DB.example ")
          .bindTo(prometheus);
      visit(pools, tenant.url());
      silent.stall();
      assertThatThrownBy(() -> pools.connect(unanswered.url() + "?connect_timeout=1"))
          .isInstanceOf(SQLException.class);
      assertThat(scrape())
          .containsEntry("server_connections{server=" + server.address() + ",state=idle}", 1.0)
          .containsEntry("server_unreachable{server=" + server.address() + "}", 0.0)
          .containsEntry("server_unreachable{server=" + unanswered.address() + "}", 1.0)
          .containsEntry("servers_unreachable", 1.0)
          .containsEntry("server_connections{server=db.example:5432,state=idle}", 0.0);
    }
  }

  @Test
  void aConnectionStringIsNoServerName() {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      for (String address : List.of(tenant.url(), "", "a:5432,b:5432", "db:port")) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> new RockpoolMetrics(pools).withServers(address))
            .withMessageContaining("host:port")
            .withMessageNotContaining(tenant.password());
      }
    }
  }

  @Test
  void tagsTellRegistriesApart() throws Exception {
    try (PoolRegistry web = PoolRegistry.builder().build();
        PoolRegistry jobs = PoolRegistry.builder().build()) {
      new RockpoolMetrics(web, Tags.of("name", "web")).bindTo(prometheus);
      new RockpoolMetrics(jobs, Tags.of("name", "jobs")).bindTo(prometheus);
      visit(web, tenant.url());
      assertThat(scrape())
          .containsEntry("pools{name=web}", 1.0)
          .containsEntry("pools{name=jobs}", 0.0);
    }
  }

  @Test
  void theManualNamesExactlyTheSeriesThatExist() throws Exception {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      new RockpoolMetrics(pools).withServers(server.address()).bindTo(prometheus);
      assertThat(names(Files.readString(Path.of("../docs/metrics.md"))))
          .hasSameElementsAs(names(prometheus.scrape().replaceAll("(?m)^#.*", "")));
    }
  }

  private PoolRegistry bound(PoolRegistry.Builder settings) {
    PoolRegistry pools = settings.build();
    new RockpoolMetrics(pools).bindTo(prometheus);
    return pools;
  }

  private static void visit(PoolRegistry pools, String url) throws SQLException {
    try (Database db = pools.connect(url)) {
      db.query("select 1");
    }
  }

  private static RegistryStats statsWith(Totals totals) {
    var usage = new RegistryStats.Usage(0, 0, 0, 0);
    var limits = new RegistryStats.Limits(1, 1, 1, 1);
    return new RegistryStats(0, 0, 0, usage, limits, totals, List.of(), List.of());
  }

  private static List<String> names(String text) {
    return Pattern.compile("rockpool_\\w+")
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .toList();
  }

  /** The text that Prometheus would get, by series, without the prefix and the quotes. */
  private Map<String, Double> scrape() {
    return prometheus
        .scrape()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.replaceAll("^rockpool_|\"", "").split(" ", 2))
        .collect(toMap(sample -> sample[0], sample -> Double.valueOf(sample[1])));
  }
}
