package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.util.Locale;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;

/** Runs a migration tool on a tenant, and first creates its schema if that is missing. */
final class MigrationRunner {
  /** A path from the server's or the role's settings is not a tenant's, and is left alone. */
  private static final String PATH_OF_THE_STRING =
      "select setting from pg_catalog.pg_settings"
          + " where name = 'search_path' and source in ('client', 'session')";

  private static final String SCHEMA_EXISTS =
      "select exists (select from pg_catalog.pg_namespace where nspname = ?::pg_catalog.name)";

  private static final Pattern FIRST_NAME =
      Pattern.compile("\\s*(?:\"((?:[^\"]|\"\")++)\"|([^\",\\s]+))");
  private static final Pattern CAPITAL = Pattern.compile("[A-Z]");

  private final Tenants tenants;

  // Flyway holds one connection while it asks for the next. Several runs at once could each take
  // one from a small budget and then wait for one another. Liquibase keeps global state.
  private final Lock oneAtATime = new ReentrantLock(true);

  MigrationRunner(Tenants tenants) {
    this.tenants = tenants;
  }

  Tenants tenants() {
    return tenants;
  }

  /** As {@link #migrateAlongside}, once no other call of this method is running. */
  <T> T migrate(String tenant, Consumer<String> checkSchema, Supplier<T> tool) {
    oneAtATime.lock();
    try {
      return migrateAlongside(tenant, checkSchema, tool);
    } finally {
      oneAtATime.unlock();
    }
  }

  /**
   * Runs {@code tool} as {@code tenant}.
   *
   * @param checkSchema is given the tenant's schema if that is missing, and throws to refuse it
   */
  <T> T migrateAlongside(String tenant, Consumer<String> checkSchema, Supplier<T> tool) {
    try {
      if (tenants.call(tenant, () -> createMissingSchema(checkSchema))) {
        tenants.refresh(tenant); // The schema is part of the TenantKey.
      }
      return tenants.call(tenant, tool::get);
    } finally {
      tenants.refresh(tenant); // The tool may have created a schema too.
    }
  }

  // Both tools migrate the first schema on the path that exists, which could be a shared one.
  private boolean createMissingSchema(Consumer<String> checkSchema) {
    JdbcTemplate template = new JdbcTemplate(tenants.dataSource());
    JdbcClient jdbc = JdbcClient.create(template);
    String schema =
        firstSchema(jdbc.sql(PATH_OF_THE_STRING).query(String.class).optional().orElse(""));
    if (schema == null || jdbc.sql(SCHEMA_EXISTS).param(schema).query(Boolean.class).single()) {
      return false;
    }
    checkSchema.accept(schema);
    template.execute("create schema if not exists \"" + schema.replace("\"", "\"\"") + "\"");
    return true;
  }

  /** Reads the path as the server does, which folds only the ASCII letters of an unquoted name. */
  private static @Nullable String firstSchema(String path) {
    Matcher first = FIRST_NAME.matcher(path);
    if (!first.lookingAt()) {
      return null;
    }
    String name =
        first.group(1) != null
            ? first.group(1).replace("\"\"", "\"")
            : CAPITAL.matcher(first.group(2)).replaceAll(c -> c.group().toLowerCase(Locale.ROOT));
    return name.equals("$user") || name.equals("pg_temp") ? null : name;
  }

  /** The refusal of a missing schema that {@code property} keeps the tool away from. */
  static IllegalStateException notMigrated(String property) {
    return new IllegalStateException(
        "The tenant's schema does not exist, and %s keeps migrations from creating it; unset that"
            .formatted(property));
  }
}
