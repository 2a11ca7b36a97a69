package io.rockpool.benchmarks.replay;

import static io.rockpool.testkit.Statistics.median;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.benchmarks.Markdown;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ./benchmark scale neighbours}. Every host is a loopback port that it opens itself. */
@Command(
    name = "neighbours",
    description =
        "Measures what stuck tenants, silent hosts and waiting targets cost the others, and a cold start.")
final class Neighbours implements Callable<Integer> {
  private static final Duration LONG = Duration.ofSeconds(60);
  private static final int TRIES = 5;

  @Option(names = "--only", description = "stuck, silent, cold or waiting.")
  private List<String> only = List.of("stuck", "silent", "cold", "waiting");

  @Option(names = "--targets", split = ",", description = "The numbers of waiting targets.")
  private List<Integer> waitingTargets = List.of(100, 1_000, 10_000);

  private final List<List<String>> rows = new ArrayList<>();

  @Override
  public Integer call() throws Exception {
    try (PostgresServer server = PostgresServer.withRoomFor(300)) {
      List<Tenant> tenants = server.newTenants(50);
      try (PoolRegistry warmUp = PoolRegistry.builder().maxConnections(2).build()) {
        for (int i = 0; i < 300; i++) {
          millisFor(warmUp, tenants.get(i % 50).url());
        }
      }
      if (only.contains("stuck")) {
        stuck(server, tenants, 10, 1);
        stuck(server, tenants, 30, 6);
      }
      if (only.contains("silent")) {
        silent(server, tenants);
      }
      if (only.contains("cold")) {
        cold(server, tenants.subList(0, 40));
      }
      if (only.contains("waiting")) {
        // The first run only warms the JVM up.
        waiting(tenants, 100);
        rows.remove(rows.size() - 1);
        for (int targets : waitingTargets) {
          waiting(tenants, targets);
        }
      }
    }
    Markdown report = new Markdown();
    report.table(List.of("Case", "Result"), rows);
    report.publish("neighbours.md");
    return 0;
  }

  private void stuck(PostgresServer server, List<Tenant> tenants, int stuck, int servers)
      throws Exception {
    List<Relay> relays = Stream.generate(() -> Relay.to(server)).limit(servers).toList();
    try (PoolRegistry pools = registry().build();
        Connection admin = server.admin();
        Statement lock = admin.createStatement()) {
      lock.execute("select pg_advisory_lock(1)");
      for (int i = 0; i < 10 * stuck; i++) {
        String url = tenants.get(i / 10).via(relays.get(i / 10 % servers)).url();
        start(() -> query(pools, url, "select pg_advisory_xact_lock_shared(1)::text"));
      }
      Thread.sleep(3000);
      double slowest =
          slowest(i -> millisFor(pools, tenants.get(40 + i).via(relays.get(i % servers)).url()));
      add(
          "A newcomer beside %d stuck tenants on %d server(s)".formatted(stuck, servers),
          slowest,
          "ms");
    } finally {
      relays.forEach(Relay::close);
    }
  }

  private void silent(PostgresServer server, List<Tenant> tenants) throws Exception {
    List<AutoCloseable> ports = new ArrayList<>();
    try (PoolRegistry pools = registry().build()) {
      millisFor(pools, tenants.get(0).url());
      for (int i = 0; i < 1000; i++) {
        ServerSocket listener = new ServerSocket(0, 50, InetAddress.getAllByName(Tenant.HOST)[0]);
        ports.add(listener);
        start(() -> millisFor(pools, tenants.get(0).withPort(listener.getLocalPort()).url()));
      }
      double known = 0;
      double unseen = 0;
      // The tries span the time in which the silent hosts get their first turn and their second.
      for (int i = 1; i <= 2 * TRIES; i++) {
        Relay relay = Relay.to(server);
        ports.add(relay);
        known = Math.max(known, millisFor(pools, tenants.get(i).url()));
        unseen = Math.max(unseen, millisFor(pools, tenants.get(i).via(relay).url()));
        Thread.sleep(300);
      }
      add("A known server beside 1,000 silent hosts", known, "ms");
      add("A new server beside 1,000 silent hosts", unseen, "ms");
    } finally {
      for (AutoCloseable port : ports) {
        port.close();
      }
    }
  }

  private void cold(PostgresServer server, List<Tenant> tenants) throws Exception {
    try (Relay relay = Relay.to(server)) {
      relay.delay(Duration.ofMillis(25));
      double[] ours = new double[TRIES];
      double[] plain = new double[TRIES];
      for (int i = 0; i < TRIES; i++) {
        try (PoolRegistry pools = registry().build()) {
          ours[i] = millisForAll(tenants, tenant -> millisFor(pools, tenant.via(relay).url()));
        }
        plain[i] =
            millisForAll(
                tenants,
                tenant -> {
                  Tenant far = tenant.via(relay);
                  try (Connection connection =
                          DriverManager.getConnection(
                              far.jdbcUrl() + "&assumeMinServerVersion=9.0");
                      Statement statement = connection.createStatement()) {
                    statement.execute("select 1");
                  }
                  return 0;
                });
      }
      add("Cold start of 40 tenants at 50 ms a round trip", median(ours), "ms");
      add("The same with the driver alone", median(plain), "ms");
    }
  }

  /** Each thread asks for a new target as soon as it has been served, so all keep waiting. */
  private void waiting(List<Tenant> tenants, int targets) throws Exception {
    try (PoolRegistry pools = registry().maxPools(100_000).maxConnectionsPerServer(20).build()) {
      // These callers keep the server full until all the others are waiting.
      List<Connection> held = new ArrayList<>();
      for (Tenant tenant : tenants.subList(0, 20)) {
        held.add(pools.dataSource(tenant.url()).getConnection());
      }
      AtomicInteger next = new AtomicInteger();
      for (int i = 0; i < targets; i++) {
        start(
            () -> {
              while (true) {
                int target = next.getAndIncrement();
                // The parameter makes each target a login of its own.
                millisFor(
                    pools, tenants.get(target % 50).url() + "?socketTimeout=" + (100 + target));
              }
            });
      }
      while (pools.stats().waiters() < targets) {
        Thread.sleep(100);
      }
      for (Connection connection : held) {
        connection.close();
      }
      Thread.sleep(2000);
      long before = pools.stats().totals().logins();
      long start = System.nanoTime();
      Thread.sleep(5000);
      double rate = (pools.stats().totals().logins() - before) * 1e9 / (System.nanoTime() - start);
      add("Logins with %,d waiting targets".formatted(targets), rate, "a second");
    }
  }

  private interface Measure<T> {
    double of(T input) throws Exception;
  }

  private static PoolRegistry.Builder registry() {
    return PoolRegistry.builder().acquireTimeout(LONG).closeTimeout(Duration.ZERO);
  }

  private static double slowest(Measure<Integer> measure) throws Exception {
    double slowest = 0;
    for (int i = 0; i < TRIES; i++) {
      slowest = Math.max(slowest, measure.of(i));
    }
    return slowest;
  }

  private static double millisForAll(List<Tenant> tenants, Measure<Tenant> work) throws Exception {
    long start = System.nanoTime();
    for (Future<?> caller : tenants.stream().map(tenant -> start(() -> work.of(tenant))).toList()) {
      caller.get();
    }
    return (System.nanoTime() - start) / 1e6;
  }

  private static double millisFor(PoolRegistry pools, String url) throws SQLException {
    long start = System.nanoTime();
    query(pools, url, "select 1");
    return (System.nanoTime() - start) / 1e6;
  }

  private static Object query(PoolRegistry pools, String url, String sql) throws SQLException {
    try (Database db = pools.connect(url)) {
      return db.query(sql);
    }
  }

  /**
   * A caller that is still running when its registry closes ends with an error that nobody reads.
   */
  @CanIgnoreReturnValue
  private static Future<?> start(Callable<?> caller) {
    FutureTask<?> task = new FutureTask<>(caller);
    Thread thread = new Thread(null, task, "caller", 256 * 1024);
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  private void add(String what, double value, String unit) {
    rows.add(List.of(what, Markdown.number(value) + " " + unit));
  }
}
