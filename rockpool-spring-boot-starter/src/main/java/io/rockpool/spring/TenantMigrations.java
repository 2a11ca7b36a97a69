package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.output.MigrateResult;

/** Runs the application's Flyway migrations on tenants' databases. */
public final class TenantMigrations {
  private final Tenants tenants;
  private final Supplier<Flyway> flyway;

  // Flyway holds one connection while it asks for the next. Several runs at once could each take
  // one from a small budget and then wait for one another.
  private final Lock oneAtATime = new ReentrantLock(true);

  TenantMigrations(Tenants tenants, Supplier<Flyway> flyway) {
    this.tenants = tenants;
    this.flyway = flyway;
  }

  /** Brings one tenant up to date. */
  public MigrateResult migrate(String tenant) {
    Flyway migrations = flyway.get();
    oneAtATime.lock();
    try {
      return tenants.call(tenant, migrations::migrate);
    } finally {
      oneAtATime.unlock();
      tenants.refresh(tenant); // Flyway may have created the schema, which is part of the key
    }
  }

  /**
   * Brings each tenant up to date, in order. One that fails does not stop the rest.
   *
   * @throws TenantMigrationException at the end, if any failed
   */
  public Map<String, MigrateResult> migrateAll(Iterable<String> ids) {
    Map<String, MigrateResult> results = new LinkedHashMap<>();
    Map<String, RuntimeException> failures = new LinkedHashMap<>();
    for (String tenant : ids) {
      try {
        results.put(tenant, migrate(tenant));
      } catch (RuntimeException e) {
        failures.put(tenant, e);
      }
    }
    if (!failures.isEmpty()) {
      throw new TenantMigrationException(results, failures);
    }
    return results;
  }
}
