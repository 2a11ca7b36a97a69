package io.rockpool.benchmarks;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import io.rockpool.benchmarks.app.ShopTables;
import io.rockpool.benchmarks.contenders.Tenancy;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.postgresql.PGConnection;
import org.springframework.util.FileSystemUtils;

/** The embedded server with its tenants and tables, and what it reports about them. */
public final class Site implements AutoCloseable {
  public static final int ITEMS = 1_000;

  static final int DATABASES = 4;
  static final Duration SAMPLE_INTERVAL = Duration.ofMillis(100);

  private static final int SCHEMAS_PER_TRANSACTION = 25;

  private final PostgresServer server;
  private final List<Tenant> tenants;
  private final Connection admin;
  private final ProcessHandle postmaster;
  private final Set<String> built = new HashSet<>();
  private final List<Path> directories = new ArrayList<>();
  private boolean durable;

  /** Give {@code maxConnections} room to spare: the server must never be what stops a contender. */
  public Site(int tenantCount, int maxConnections) throws SQLException {
    server =
        PostgresServer.builder()
            .setting("max_connections", maxConnections)
            .setting("shared_buffers", "512MB") // room for 10,000 schemas and their catalog
            .start();
    tenants = server.newTenants(tenantCount, Math.min(tenantCount, DATABASES));
    databases().forEach(database -> build(database, Tables.shop()));
    server.execute("checkpoint");
    admin = server.admin();
    int backend = admin.unwrap(PGConnection.class).getBackendPID();
    postmaster = ProcessHandle.of(backend).flatMap(ProcessHandle::parent).orElseThrow();
  }

  public PostgresServer server() {
    return server;
  }

  /** Roles dealt in turn to {@link #DATABASES} databases. */
  public List<Tenant> tenants() {
    return tenants;
  }

  /** The database of a scenario with one login, which is built at first use. */
  String database(Scenario scenario) {
    Tenancy tenancy = scenario.tenancy();
    int count = scenario.workload().targets();
    String name = tenancy.label() + "_" + count;
    if (scenario.request().ofApplication()) {
      return switch (tenancy) {
        case SCHEMAS -> database("app_" + name, ShopTables.EXTENSIONS, count, ShopTables::schema);
        case ROWS -> database("app_" + name, ShopTables.EXTENSIONS + ShopTables.underPolicy(count));
        default -> database("app_" + name, ShopTables.EXTENSIONS + ShopTables.together(count));
      };
    }
    return switch (tenancy) {
      case SCHEMAS -> database(name, "", count, Tables::schemaTenant);
      case ROWS -> database(name, Tables.rowTenants(count));
      default -> tenants.get(0).database();
    };
  }

  /**
   * Schemas of empty tables with primary keys, which whoever has {@code pg_read_all_data} can read.
   */
  String wideDatabase(int schemas) {
    String columns = "id int primary key, price int, name varchar(20), created timestamptz";
    return database("wide_" + schemas, "", schemas, i -> Tables.emptySchema(i, columns));
  }

  private String database(String name, String sql) {
    return database(name, sql, 0, i -> "");
  }

  private String database(String name, String common, int schemas, IntFunction<String> schema) {
    if (built.add(name)) {
      System.err.println("building " + name);
      server.execute("create database " + name + " strategy file_copy");
      build(name, common);
      IntStream.range(0, schemas)
          .boxed()
          .collect(groupingBy(i -> i / SCHEMAS_PER_TRANSACTION, mapping(schema::apply, joining())))
          .values()
          .parallelStream()
          .forEach(batch -> server.execute(name, batch));
      build(name, "");
      server.execute("checkpoint");
    }
    return name;
  }

  /** Autovacuum is off, so this gathers the statistics that it would have for the catalog. */
  private void build(String database, String sql) {
    server.execute(
        database,
        sql + "analyze pg_class, pg_namespace, pg_attribute, pg_type, pg_depend, pg_index");
  }

  /** Decides whether a commit to {@code sale} waits for the disk. At first it does not. */
  void durable(boolean wanted) {
    if (durable != wanted) {
      durable = wanted;
      String table = "alter table sale set " + (wanted ? "logged" : "unlogged");
      databases().forEach(database -> server.execute(database, "truncate sale;" + table));
      server.execute("alter system set fsync = " + wanted);
      server.execute("select pg_reload_conf()");
    }
  }

  /** Logins to the tenants' databases so far. A backend reports its own when it first goes idle. */
  long logins() throws SQLException {
    try (PreparedStatement statement =
        admin.prepareStatement("select sum(sessions) from pg_stat_database where datname <> ?")) {
      statement.setString(1, PostgresServer.COMMON_DATABASE);
      try (ResultSet rows = statement.executeQuery()) {
        rows.next();
        return rows.getLong(1);
      }
    }
  }

  /** The CPU time of all the server's processes so far. */
  double cpuNanos() {
    return ServerCpu.totalNanos(postmaster);
  }

  /** Starts to follow a run of these roles. */
  Watch watch(List<Tenant> roles) {
    SessionSampler sampler = server.sample(SAMPLE_INTERVAL, roles);
    double cpuBefore = cpuNanos();
    return new Watch() {
      private long earlier;
      private long later;

      @Override
      public void mark() throws SQLException {
        earlier = later;
        later = logins();
      }

      @Override
      public Result finish(Tally tally) {
        double spent = cpuNanos() - cpuBefore;
        sampler.close();
        return tally.result(later - earlier, sampler.peak(), spent);
      }
    };
  }

  /** Gives every run the same table to insert into. */
  void emptySales(Tenant tenant) {
    server.execute(tenant.database(), "truncate sale");
  }

  /** Waits until the last run has left no session behind. */
  void awaitEmpty() {
    long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
    for (int left; (left = server.sessions(tenants)) > 0; LockSupport.parkNanos(10_000_000)) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(left + " sessions outlived their contender");
      }
    }
  }

  /** A temporary directory, which is deleted with the server. */
  Path newDirectory() throws IOException {
    Path directory = Files.createTempDirectory("rockpool-benchmark");
    directories.add(directory);
    return directory;
  }

  private List<String> databases() {
    return tenants.stream().map(Tenant::database).distinct().toList();
  }

  @Override
  public void close() throws SQLException, IOException {
    try (server) {
      admin.close();
      for (Path directory : directories) {
        FileSystemUtils.deleteRecursively(directory);
      }
    }
  }
}
