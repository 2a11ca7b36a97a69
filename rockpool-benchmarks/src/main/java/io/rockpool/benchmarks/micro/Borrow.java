package io.rockpool.benchmarks.micro;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.benchmarks.contenders.Entrant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.BenchmarkParams;

/** Warm connect, borrow, return and close, with no statement between. */
@State(Scope.Benchmark)
public abstract class Borrow {
  private static final int TENANTS = Registry.BUDGET / Entrant.USUAL_SIZE;

  final String[] urls = Micro.urls(TENANTS).toArray(String[]::new);

  abstract String url();

  @Benchmark
  public Connection rockpool(Prepared prepared) throws SQLException {
    try (Database db = prepared.pools.connect(url())) {
      return cycle(db);
    }
  }

  @Benchmark
  public Connection hikari(PeerCache.Hikari cache) throws SQLException {
    return cycle(cache.pools.get(url()));
  }

  @Benchmark
  public Connection agroal(PeerCache.Agroal cache) throws SQLException {
    return cycle(cache.pools.get(url()));
  }

  /** Finds the pool of a URL. */
  interface Pools {
    DataSource of(String url) throws SQLException;
  }

  /** Gives every tenant a connection per thread beforehand, so that no login is measured. */
  static void fill(BenchmarkParams run, Pools pools)
      throws InterruptedException, ExecutionException {
    int depth = Math.min(run.getThreads(), Entrant.USUAL_SIZE);
    List<Callable<Integer>> tasks =
        Micro.urls(TENANTS).stream()
            .<Callable<Integer>>map(url -> () -> nest(pools.of(url), depth))
            .toList();
    ExecutorService threads = Executors.newFixedThreadPool(8); // HikariCP sleeps between logins
    try {
      for (Future<Integer> task : threads.invokeAll(tasks)) {
        task.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  /** Holds this many connections at once. */
  private static int nest(DataSource source, int depth) throws SQLException {
    try (Connection unused = source.getConnection()) {
      return depth == 1 ? 1 : 1 + nest(source, depth - 1);
    }
  }

  /** Returns the closed connection, so that no contender's wrapper is optimized away. */
  static Connection cycle(DataSource source) throws SQLException {
    try (Connection connection = source.getConnection()) {
      return connection;
    }
  }

  /** Every call passes the same string, or something made from it beforehand. */
  public static class OneUrl extends Borrow {
    @Override
    String url() {
      return urls[0];
    }

    @Benchmark
    public Connection rockpoolConnectionString(Prepared prepared) throws SQLException {
      try (Database db = prepared.pools.connect(prepared.parsed)) {
        return cycle(db);
      }
    }

    @Benchmark
    public Connection rockpoolDataSource(Prepared prepared) throws SQLException {
      return cycle(prepared.dataSource);
    }

    @Benchmark
    public Connection rockpoolRouting(Prepared prepared) throws SQLException {
      return cycle(prepared.routing);
    }
  }

  /** Every call passes one of many strings that the application keeps. */
  public static class ManyUrls extends Borrow {
    @Override
    String url() {
      return urls[ThreadLocalRandom.current().nextInt(TENANTS)];
    }
  }

  /** Every call builds its string anew, so neither its identity nor its hash is known. */
  public static class FreshUrl extends Borrow {
    private static final String SCHEME = "jdbc:postgresql://";

    private final String[] tails =
        Arrays.stream(urls).map(url -> url.substring(SCHEME.length())).toArray(String[]::new);

    @Override
    String url() {
      return SCHEME + tails[ThreadLocalRandom.current().nextInt(TENANTS)];
    }
  }

  /** A filled registry, and the other ways to name its first tenant. */
  public static class Prepared extends Registry {
    final ConnectionString parsed;
    final DataSource dataSource;
    final DataSource routing;

    public Prepared() {
      String url = Micro.urls(1).get(0);
      try {
        parsed = ConnectionString.parse(url);
        dataSource = pools.dataSource(url);
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
      routing = pools.routing(() -> url);
    }

    @Setup
    public void fill(BenchmarkParams run) throws InterruptedException, ExecutionException {
      Borrow.fill(run, pools::dataSource);
    }
  }
}
