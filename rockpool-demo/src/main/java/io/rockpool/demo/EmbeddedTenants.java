package io.rockpool.demo;

import io.rockpool.PoolRegistry;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Tenants on the embedded PostgreSQL, which ends with the JVM. */
final class EmbeddedTenants {
  private static final int DATABASES = 5;

  private EmbeddedTenants() {}

  static Tenants start(Options options, PrintStream out) {
    out.println("Starting an embedded PostgreSQL...");
    PostgresServer server;
    try {
      // It takes 400 connections, twice the highest --max-connections, so it hides no broken bound.
      server = PostgresServer.shared();
    } catch (IllegalStateException e) {
      throw new CannotStart("The embedded PostgreSQL did not start: " + e.getMessage());
    }
    int databases = Math.min(DATABASES, options.tenants());
    List<Tenant> tenants = server.newTenants(options.tenants(), databases);
    out.printf(
        "PostgreSQL %d on %s has %,d tenants, each with its own role and password.%n",
        server.majorVersion(), server.address(), tenants.size());
    return of(server, tenants);
  }

  static Tenants of(PostgresServer server, List<Tenant> tenants) {
    List<Tenants.Entry> entries = new ArrayList<>();
    for (Tenant tenant : tenants) {
      String identity = Service.identity(tenant.user(), tenant.database());
      entries.add(Tenants.Entry.at(entries.size(), tenant.url(), identity));
    }
    return new Tenants(
        entries,
        PoolRegistry.builder(),
        List.of(server.sample(Duration.ofMillis(20), tenants)),
        () -> {});
  }
}
