package io.rockpool.spring;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  /**
   * Brings each tenant up to date, in order. One that fails does not stop the rest.
   *
   * @throws TenantMigrationException at the end, if any failed
   */
  public Map<String, MigrateResult> migrateAll(Iterable<String> ids) {
    Map<String, MigrateResult> results = new LinkedHashMap<>();
    Map<String, RuntimeException> failures =
        MigrationRunner.tryAll(ids, tenant -> results.put(tenant, migrate(tenant)));
    if (!failures.isEmpty()) {
      throw new TenantMigrationException(results.size(), results, failures);
    }
    return results;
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
