package io.rockpool.spring;

import io.rockpool.tenant.TenantJob;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.flywaydb.core.api.output.MigrateResult;

/** Some tenants could not be migrated. The cause is the first one's failure. */
@SuppressWarnings("serial") // Flyway's results are not Serializable
public final class TenantMigrationException extends RuntimeException {
  private final Map<String, MigrateResult> migrated;
  private final Map<String, RuntimeException> failures = new LinkedHashMap<>();

  TenantMigrationException(TenantJob.Report report, Map<String, MigrateResult> migrated) {
    super(
        "%d of %d tenants could not be migrated, among them %s"
            .formatted(
                report.failures().size(),
                report.failures().size() + report.succeeded().size(),
                report.failures().keySet().stream().limit(10).toList()),
        report.failures().values().iterator().next());
    this.migrated = Collections.unmodifiableMap(migrated);
    report.failures().forEach((id, failure) -> failures.put(id, unchecked(failure)));
  }

  private static RuntimeException unchecked(Exception failure) {
    return failure instanceof RuntimeException same ? same : new IllegalStateException(failure);
  }

  /** Flyway's result for each tenant that is up to date. Liquibase gives no results. */
  public Map<String, MigrateResult> migrated() {
    return migrated;
  }

  /** The others, each with its reason. */
  public Map<String, RuntimeException> failures() {
    return Collections.unmodifiableMap(failures);
  }
}
