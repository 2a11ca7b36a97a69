package io.rockpool.spring;

import io.rockpool.tenant.TenantJob;
import java.util.Map;
import java.util.function.Supplier;
import liquibase.Scope;
import liquibase.changelog.FastCheckService;
import liquibase.exception.LiquibaseException;
import liquibase.exception.UnexpectedLiquibaseException;
import liquibase.integration.spring.SpringLiquibase;
import org.springframework.util.StringUtils;

/**
 * Runs the application's Liquibase change log on tenants' databases and schemas, as {@link
 * TenantMigrations} runs Flyway.
 */
public final class TenantLiquibase {
  private final MigrationRunner runner;
  private final Supplier<SpringLiquibase> liquibase;

  TenantLiquibase(MigrationRunner runner, Supplier<SpringLiquibase> liquibase) {
    this.runner = runner;
    this.liquibase = liquibase;
  }

  /**
   * Brings one tenant up to date. If its string names a schema, that schema is created if need be,
   * and holds the tenant's own history table.
   *
   * @throws UnexpectedLiquibaseException around Liquibase's own failure
   */
  public void migrate(String tenant) {
    SpringLiquibase changeLog = liquibase.get();
    runner.migrate(tenant, schema -> checkSchema(schema, changeLog), () -> update(changeLog));
  }

  /** As {@link #migrateAll(TenantJob)}, for all that the directory lists. */
  public void migrateAll() {
    migrateAll(runner.tenants().job());
  }

  /** As {@link #migrateAll(TenantJob)}, for the given tenants, in order. */
  public void migrateAll(Iterable<String> ids) {
    migrateAll(runner.tenants().job(ids));
  }

  /**
   * Brings each tenant of {@code job} up to date. One that fails does not stop the rest. Liquibase
   * keeps global state, so it works on one at a time, whatever the job's parallelism.
   *
   * @throws TenantMigrationException at the end, if any failed
   */
  public void migrateAll(TenantJob job) {
    TenantJob.Report report = job.parallelism(1).run(this::migrate);
    if (!report.failures().isEmpty()) {
      throw new TenantMigrationException(report, Map.of());
    }
  }

  private static void checkSchema(String schema, SpringLiquibase changeLog) {
    String configured = changeLog.getDefaultSchema();
    if (StringUtils.hasText(configured) && !configured.equals(schema)) {
      throw MigrationRunner.notMigrated("spring.liquibase.default-schema");
    }
    // With one history table for all, only the first tenant would get any table.
    String history = changeLog.getLiquibaseSchema();
    if (StringUtils.hasText(history) && !history.equals(schema) && !schema.equals(configured)) {
      throw MigrationRunner.notMigrated("spring.liquibase.liquibase-schema");
    }
  }

  private static SpringLiquibase update(SpringLiquibase changeLog) {
    // Liquibase remembers that a URL was up to date, even if the database behind it has changed.
    Scope.getCurrentScope().getSingleton(FastCheckService.class).clearCache();
    changeLog.setShouldRun(true);
    try {
      changeLog.afterPropertiesSet();
      return changeLog;
    } catch (LiquibaseException e) {
      throw new UnexpectedLiquibaseException(e);
    } finally {
      changeLog.setShouldRun(false);
    }
  }
}
