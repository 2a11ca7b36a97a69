package io.rockpool.spring;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * The {@code spring.datasource.hikari.*} properties of an application that has moved to Rockpool.
 * Each is honoured, refused at startup, or has no effect on results.
 */
final class HikariProperties {
  static final String PREFIX = "spring.datasource.hikari";

  /** Properties that would change results and have no equivalent, each with what to do instead. */
  static final Map<String, String> REFUSED =
      Map.of(
          "connection-init-sql",
          "a session reset would undo it. Put settings in the URL, as options=-c%20name%3Dvalue,"
              + " or use ALTER ROLE ... SET",
          "credentials",
          "use spring.datasource.username and spring.datasource.password",
          "credentials-provider-class-name",
          "declare a DataSource bean that uses ConnectionString.withPasswordSupplier",
          "data-source-class-name",
          "name the database in spring.datasource.url",
          "data-source-j-n-d-i",
          "name the database in spring.datasource.url",
          "driver-class-name",
          "Rockpool connects through org.postgresql.Driver only");

  /** Properties that only tune or observe HikariCP itself. pgjdbc ignores a catalog. */
  static final List<String> WITHOUT_EFFECT =
      List.of(
          "allow-pool-suspension",
          "catalog",
          "connection-test-query",
          "exception-override-class-name",
          "health-check-properties",
          "initialization-fail-timeout",
          "isolate-internal-queries",
          "keepalive-time",
          "login-timeout",
          "minimum-idle",
          "pool-name",
          "register-mbeans",
          "validation-timeout");

  /** These say which database to reach, or how to log in to it, so they never reach a tenant. */
  private static final List<String> OF_ONE_DATABASE =
      List.of("data-source-properties", "jdbc-url", "password", "schema", "username");

  /** The values of refused properties that ask for nothing but what Rockpool does anyway. */
  private static final Map<String, String> HARMLESS =
      Map.of(
          "connection-init-sql", "(?i)select\\s+1\\s*;?",
          "driver-class-name", "org\\.postgresql\\.Driver");

  /** Driver properties that the URL always overrides, or that are read as credentials. */
  private static final Set<String> NOT_PARAMETERS =
      Set.of("PGHOST", "PGPORT", "PGDBNAME", "user", "password");

  private static final Logger log = LoggerFactory.getLogger(HikariProperties.class);

  private final Binder binder;
  private final boolean readOnly;
  private final @Nullable String isolation;

  private HikariProperties(Binder binder) {
    this.binder = binder;
    this.readOnly = bind("read-only", Boolean.class).orElse(false);
    this.isolation = text("transaction-isolation").map(HikariProperties::isolation).orElse(null);
  }

  /**
   * Reads the properties if the starter has taken HikariCP's place. Otherwise they belong to a pool
   * of the application's own, and the result is empty.
   *
   * @throws SetupException naming each property that cannot be honoured
   */
  static HikariProperties of(Environment environment, ConfigurableListableBeanFactory beans) {
    boolean hasDatabase = isOurs(beans, "dataSource") || isOurs(beans, "catalogDataSource");
    boolean hasTenants = isOurs(beans, "tenantDataSource");
    if (!(hasDatabase || hasTenants) || areBoundByAnotherBean(beans)) {
      return new HikariProperties(new Binder(List.of()));
    }
    HikariProperties properties = new HikariProperties(Binder.get(environment));
    properties.check(hasDatabase, hasTenants);
    return properties;
  }

  private static boolean isOurs(ConfigurableListableBeanFactory beans, String name) {
    return beans.containsBeanDefinition(name)
        && String.valueOf(beans.getBeanDefinition(name).getFactoryBeanName())
            .matches("io\\.rockpool\\.spring\\.\\w+AutoConfiguration");
  }

  private static boolean areBoundByAnotherBean(ConfigurableListableBeanFactory beans) {
    return Arrays.stream(beans.getBeanDefinitionNames())
        .map(name -> beans.findAnnotationOnBean(name, ConfigurationProperties.class, false))
        .anyMatch(annotation -> annotation != null && annotation.prefix().equals(PREFIX));
  }

  private void check(boolean hasDatabase, boolean hasTenants) {
    Map<String, String> refusals = new TreeMap<>();
    REFUSED.forEach(
        (name, advice) -> {
          String harmless = HARMLESS.getOrDefault(name, "");
          if (isSet(name) && text(name).filter(v -> v.strip().matches(harmless)).isEmpty()) {
            refusals.put(name, advice);
          }
        });
    List<String> ofOneDatabase = OF_ONE_DATABASE.stream().filter(this::isSet).toList();
    if (!hasDatabase) {
      ofOneDatabase.forEach(
          name -> refusals.put(name, "put it in the strings that the TenantDirectory gives"));
    }
    if (!refusals.isEmpty()) {
      throw new SetupException(
          refusals.entrySet().stream()
              .map(refusal -> refusal(refusal.getKey(), refusal.getValue()))
              .collect(Collectors.joining("\n")));
    }
    if (hasTenants && !ofOneDatabase.isEmpty()) {
      log.warn("Only the catalog gets {} of {}; tenants use their strings", ofOneDatabase, PREFIX);
    }
    List<String> unused = WITHOUT_EFFECT.stream().filter(this::isSet).toList();
    if (!unused.isEmpty()) {
      log.info("Rockpool has no use for {} of {}", unused, PREFIX);
    }
  }

  /** Sets the size and the times of every pool. */
  void applyTo(PoolRegistry.Builder builder) {
    bind("maximum-pool-size", Integer.class).ifPresent(builder::poolSize);
    time("connection-timeout").ifPresent(builder::acquireTimeout);
    time("idle-timeout").ifPresent(builder::idleTimeout);
    time("max-lifetime").ifPresent(builder::maxLifetime);
    time("leak-detection-threshold").ifPresent(builder::leakWarningAfter);
    bind("leak-detection-threshold", Long.class).ifPresent(time -> builder.traceLeaks(time > 0));
  }

  boolean autoCommit() {
    return bind("auto-commit", Boolean.class).orElse(true);
  }

  Optional<String> jdbcUrl() {
    return text("jdbc-url");
  }

  Optional<String> username() {
    return Optional.ofNullable(map("data-source-properties").get("user"))
        .or(() -> text("username"));
  }

  Optional<String> password() {
    return Optional.ofNullable(map("data-source-properties").get("password"))
        .or(() -> text("password"));
  }

  /** Adds all that the properties say about the database at {@code spring.datasource.url}. */
  ConnectionString forDatabase(ConnectionString url) {
    ConnectionString result = url;
    for (Map.Entry<String, String> property : map("data-source-properties").entrySet()) {
      String name = property.getKey();
      // pgjdbc lets the URL win over its properties.
      if (!url.parameters().containsKey(name) && !NOT_PARAMETERS.contains(name)) {
        result = with(result, name, property.getValue(), "data-source-properties." + name);
      }
    }
    Optional<String> schema = text("schema");
    if (schema.isPresent()) {
      result = with(result, "schema", schema.get(), "schema");
    }
    return forTransactions(result);
  }

  /** Adds how the application expects its transactions to behave, on any database. */
  ConnectionString forTransactions(ConnectionString url) {
    ConnectionString result = readOnly ? url.withParameter("readOnly", "true") : url;
    return isolation == null
        ? result
        : result.withSetting("default_transaction_isolation", isolation);
  }

  private static ConnectionString with(
      ConnectionString url, String name, String value, String property) {
    try {
      return url.withParameter(name, value);
    } catch (IllegalArgumentException e) {
      throw new SetupException(refusal(property, String.valueOf(e.getMessage())), e);
    }
  }

  private static String isolation(String value) {
    return switch (value.strip().toUpperCase(Locale.ROOT)) {
      case "TRANSACTION_READ_UNCOMMITTED", "1" -> "read uncommitted";
      case "TRANSACTION_READ_COMMITTED", "2" -> "read committed";
      case "TRANSACTION_REPEATABLE_READ", "4" -> "repeatable read";
      case "TRANSACTION_SERIALIZABLE", "8" -> "serializable";
      default ->
          throw new SetupException(
              refusal(
                  "transaction-isolation",
                  "name a level that PostgreSQL has, such as TRANSACTION_REPEATABLE_READ"));
    };
  }

  private static String refusal(String name, String advice) {
    return "Rockpool cannot honour %s.%s: %s".formatted(PREFIX, name, advice);
  }

  /** HikariCP counts in milliseconds, and takes zero for "never". */
  private Optional<Duration> time(String name) {
    return bind(name, Long.class)
        .map(millis -> millis == 0 ? ChronoUnit.FOREVER.getDuration() : Duration.ofMillis(millis));
  }

  private boolean isSet(String name) {
    return bind(name, String.class)
        .map(value -> !value.isEmpty())
        .orElseGet(() -> !map(name).isEmpty());
  }

  private Optional<String> text(String name) {
    return bind(name, String.class).filter(value -> !value.isEmpty());
  }

  private <T> Optional<T> bind(String name, Class<T> type) {
    return Optional.ofNullable(binder.bind(PREFIX + "." + name, type).orElse(null));
  }

  private Map<String, String> map(String name) {
    return binder
        .bind(PREFIX + "." + name, Bindable.mapOf(String.class, String.class))
        .orElseGet(Map::of);
  }
}
