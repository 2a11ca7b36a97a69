package io.rockpool.spring;

import java.util.Collections;
import java.util.Map;
import org.flywaydb.core.api.output.MigrateResult;

/** Some tenants could not be migrated. The cause is the first one's failure. */
@SuppressWarnings("serial") // Flyway's results are not Serializable
public final class TenantMigrationException extends RuntimeException {
  private final Map<String, MigrateResult> migrated;
  private final Map<String, RuntimeException> failures;

  TenantMigrationException(
      int successes, Map<String, MigrateResult> migrated, Map<String, RuntimeException> failures) {
    super(
        "%d of %d tenants could not be migrated, among them %s"
            .formatted(
                failures.size(),
                failures.size() + successes,
                failures.keySet().stream().limit(10).toList()),
        failures.values().iterator().next());
    this.migrated = Collections.unmodifiableMap(migrated);
    this.failures = Collections.unmodifiableMap(failures);
  }

  /** Flyway's result for each tenant that is up to date. Liquibase gives no results. */
  public Map<String, MigrateResult> migrated() {
    return migrated;
  }

  /** The others, each with its reason. */
  public Map<String, RuntimeException> failures() {
    return failures;
  }
}
