package io.rockpool.benchmarks.replay;

import static io.rockpool.benchmarks.Markdown.number;
import static io.rockpool.benchmarks.Markdown.ratio;
import static io.rockpool.testkit.Statistics.median;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;

import io.rockpool.PoolRegistry;
import io.rockpool.benchmarks.Markdown;
import io.rockpool.internal.pool.Limits;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

/** {@code ./benchmark scale}. */
@Command(
    name = "scale",
    subcommands = Neighbours.class,
    description = "Measures the memory of a pool, and how costs grow from 100 to 100,000 pools.")
public final class Scale implements Callable<Integer> {
  private static final int[] SIZES = {100, 1_000, 10_000, 100_000};
  private static final int BUDGET = 50;
  private static final int ROUNDS = 9;
  private static final int MEASURED_POOLS = 2_000;

  @Override
  public Integer call() throws IOException, SQLException {
    Target target = Access.parse("postgres://tenant@simulated/db").target();
    List<Filled> registries = IntStream.of(SIZES).mapToObj(n -> new Filled(n, target)).toList();
    double[][] acquire = new double[SIZES.length][ROUNDS];
    double[][] evict = new double[SIZES.length][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      for (int i = 0; i < SIZES.length; i++) {
        evict[i][round] = nanosEach(20_000, registries.get(i)::admitOne);
        acquire[i][round] = nanosEach(1_000_000, registries.get(i)::borrowOne);
      }
    }
    List<List<String>> rows = new ArrayList<>();
    for (int i = 0; i < SIZES.length; i++) {
      rows.add(
          List.of(
              number(SIZES[i]),
              number(median(acquire[i])),
              ratio(median(acquire[i]) / median(acquire[0])),
              number(median(evict[i])),
              ratio(median(evict[i]) / median(evict[0]))));
    }
    Markdown report = new Markdown();
    report.paragraph(
        "The state machine alone, with no I/O. Acquire: find, pin, borrow, return and unpin one of"
            + " the pools that have a connection. Evict: admit a new pool to a full registry, which"
            + " also moves a connection.");
    report.table(List.of("Pools", "Acquire ns", "vs 100", "Evict ns", "vs 100"), rows);
    report.paragraph(
        "A pool without connections keeps %s bytes of heap, over %d real pools."
            .formatted(number(bytesPerPool()), MEASURED_POOLS));
    report.publish("scale.md");
    return 0;
  }

  /** All that the registry keeps, its table of known strings included. */
  private static double bytesPerPool() throws SQLException {
    try (PostgresServer server = PostgresServer.builder().start()) {
      List<Tenant> tenants = server.newTenants(MEASURED_POOLS + 1);
      try (PoolRegistry warmUp = PoolRegistry.builder().build()) {
        warmUp.connect(tenants.get(0).url()).close();
      }
      long before = heapUsed();
      try (PoolRegistry pools =
          PoolRegistry.builder()
              .maxPools(tenants.size())
              .poolWarningThreshold(tenants.size())
              .maxConnections(1)
              .build()) {
        for (Tenant tenant : tenants.subList(1, tenants.size())) {
          pools.connect(tenant.url()).close();
        }
        return (heapUsed() - before) / (double) pools.stats().pools();
      }
    }
  }

  private static long heapUsed() {
    // Cleaners free the driver's leftovers between collections.
    long least = Long.MAX_VALUE;
    for (int i = 0; i < 5; i++) {
      System.gc();
      least = Math.min(least, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }
    return least;
  }

  private static double nanosEach(int times, Runnable operation) {
    long start = System.nanoTime();
    for (int i = 0; i < times; i++) {
      operation.run();
    }
    return (System.nanoTime() - start) / (double) times;
  }

  /** A state machine that is full of pools. Its clock moves a second per new pool. */
  private static final class Filled {
    private final Pools<Object, Void> pools;
    private final Target target;
    private final PoolKey[] connected = new PoolKey[BUDGET];
    private long now;
    private long admitted;
    private int next;

    Filled(int size, Target target) {
      long forever = HOURS.toNanos(1_000_000);
      Limits limits = new Limits(size, false, size, BUDGET, host -> BUDGET, forever, forever);
      this.pools = new Pools<>(limits, () -> now, new Random(1));
      this.target = target;
      IntStream.range(0, size).forEach(i -> admitOne());
    }

    void admitOne() {
      now += 1_000_000_000;
      PoolKey key =
          new PoolKey(new Login(0, ++admitted * 0x9E3779B97F4A7C15L), SessionSettings.NONE);
      connected[(int) (admitted % BUDGET)] = key;
      Request request = new Request(true, now, Long.MAX_VALUE);
      pools.enter(request, key, target, 1, "");
      pools.ask(request, new Route(target.hosts().get(0), null, Map.of()), true, false);
      Slot victim = request.victim();
      pools.closed(victim == null ? List.of() : List.of(victim));
      pools.closed(pools.opened(request));
      pools.leave(request);
      pools.release(request.slot(), now);
    }

    void borrowOne() {
      Pool pool = pools.find(connected[next++ % BUDGET]);
      if (pool == null) {
        throw new IllegalStateException("A recent pool was evicted");
      }
      var pin = requireNonNull(pools.pin(pool));
      pools.release(requireNonNull(pool.take(now)), now);
      pools.unpin(pool, pin, true);
    }
  }
}
