package io.rockpool.spring;

import io.rockpool.tenant.TenantJob;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.Configuration;
import org.flywaydb.core.api.output.MigrateResult;

/** Runs the application's Flyway migrations on tenants' databases and schemas. */
public final class TenantMigrations {
  private final MigrationRunner runner;
  private final Supplier<Flyway> flyway;

  TenantMigrations(MigrationRunner runner, Supplier<Flyway> flyway) {
    this.runner = runner;
    this.flyway = flyway;
  }

  /**
   * Brings one tenant up to date. If its string names a schema, that schema is created if need be,
   * and holds the tenant's own history table.
   */
  public MigrateResult migrate(String tenant) {
    Flyway migrations = flyway.get();
    return runner.migrate(
        tenant, schema -> checkSchema(schema, migrations.getConfiguration()), migrations::migrate);
  }

  /** As {@link #migrateAll(TenantJob)}, for all that the directory lists, one at a time. */
  public Map<String, MigrateResult> migrateAll() {
    return migrateAll(runner.tenants().job());
  }

  /** As {@link #migrateAll(TenantJob)}, for the given tenants, one at a time and in order. */
  public Map<String, MigrateResult> migrateAll(Iterable<String> ids) {
    return migrateAll(runner.tenants().job(ids));
  }

  /**
   * Brings each tenant of {@code job} up to date. One that fails does not stop the rest. Flyway
   * holds two or three connections for each, so the budgets must cover the job's parallelism.
   *
   * @throws TenantMigrationException at the end, if any failed
   */
  public Map<String, MigrateResult> migrateAll(TenantJob job) {
    Map<String, MigrateResult> found = new ConcurrentHashMap<>();
    TenantJob.Report report =
        job.run(id -> found.put(id, job.parallelism() == 1 ? migrate(id) : migrateAlongside(id)));
    Map<String, MigrateResult> results = new LinkedHashMap<>();
    report.succeeded().forEach(id -> results.put(id, found.get(id)));
    if (!report.failures().isEmpty()) {
      throw new TenantMigrationException(report, results);
    }
    return results;
  }

  /** A Flyway is not made for several threads, so each tenant gets a copy. */
  private MigrateResult migrateAlongside(String tenant) {
    Configuration settings = flyway.get().getConfiguration();
    Flyway own = Flyway.configure(settings.getClassLoader()).configuration(settings).load();
    return runner.migrateAlongside(tenant, schema -> checkSchema(schema, settings), own::migrate);
  }

  private static void checkSchema(String schema, Configuration flyway) {
    if (!flyway.isCreateSchemas()) {
      throw MigrationRunner.notMigrated("spring.flyway.create-schemas");
    }
    List<String> schemas = List.of(flyway.getSchemas());
    if (schemas.contains(schema) || schema.equals(flyway.getDefaultSchema())) {
      return;
    }
    if (flyway.getDefaultSchema() != null) {
      throw MigrationRunner.notMigrated("spring.flyway.default-schema");
    }
    if (!schemas.isEmpty()) {
      throw MigrationRunner.notMigrated("spring.flyway.schemas");
    }
  }
}
