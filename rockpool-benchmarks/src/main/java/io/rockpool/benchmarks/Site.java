package io.rockpool.benchmarks;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The embedded server with its tenants and tables, and what it reports about them. */
public final class Site implements AutoCloseable {
  public static final int ITEMS = 1_000;
  static final int PRICE_PER_ID = 7;
  static final int DATABASES = 4;
  static final Duration SAMPLE_INTERVAL = Duration.ofMillis(100);

  private static final String SCHEMA =
      """
      create table item as
        select id, id * %d as price, current_database()::text as origin
        from generate_series(0, %d - 1) id;
      alter table item add primary key (id);
      analyze item;
      create unlogged table sale (id bigint generated always as identity primary key, item int);
      grant select, insert, truncate on item, sale to public
      """
          .formatted(PRICE_PER_ID, ITEMS);

  private final PostgresServer server;
  private final List<Tenant> tenants;
  private final Connection admin;

  /** Give {@code maxConnections} room to spare: the server must never be what stops a contender. */
  public Site(int tenantCount, int maxConnections) throws SQLException {
    server = PostgresServer.builder().setting("max_connections", maxConnections).start();
    tenants = server.newTenants(tenantCount, Math.min(tenantCount, DATABASES));
    databases().forEach(database -> server.execute(database, SCHEMA));
    server.execute("checkpoint");
    admin = server.admin();
  }

  public PostgresServer server() {
    return server;
  }

  /** Roles dealt in turn to {@link #DATABASES} databases. */
  public List<Tenant> tenants() {
    return tenants;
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

  SessionSampler sample(List<Tenant> some) {
    return server.sample(SAMPLE_INTERVAL, some);
  }

  /** Gives every run the same table to insert into. */
  void emptySales(Tenant tenant) {
    server.execute(tenant.database(), "truncate sale");
  }

  /** Waits until the last run has left no session behind. */
  void awaitEmpty() throws InterruptedException {
    long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
    for (int left; (left = server.sessions(tenants)) > 0; Thread.sleep(10)) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(left + " sessions outlived their contender");
      }
    }
  }

  private List<String> databases() {
    return tenants.stream().map(Tenant::database).distinct().toList();
  }

  @Override
  public void close() throws SQLException {
    try (server) {
      admin.close();
    }
  }
}
