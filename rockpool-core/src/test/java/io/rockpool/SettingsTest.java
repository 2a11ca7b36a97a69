package io.rockpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.RegistryStats.Limits;
import io.rockpool.internal.registry.Settings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @RegisterExtension final Registries registries = new Registries();

  @Test
  void theDefaultsAreAsDocumented() {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      Settings settings = pools.registry.settings;

      assertThat(settings.limits()).isEqualTo(new Limits(1000, 10, 50, 200));
      assertThat(settings.whenFull()).isEqualTo(WhenFull.REJECT);
      assertThat(settings.poolWarningThreshold()).isEqualTo(800);
      assertThat(settings.acquireTimeout()).hasSeconds(10);
      assertThat(settings.idleTimeout()).hasMinutes(5);
      assertThat(settings.maxLifetime()).hasMinutes(30);
      assertThat(settings.leakWarningAfter()).hasMinutes(5);
      assertThat(settings.closeTimeout()).hasSeconds(5);
      assertThat(settings.sessionReset()).isEqualTo(SessionReset.AUTO);
    }
  }

  @Test
  void unsetLimitsMoveOnlyAsFarAsNeeded() {
    assertThat(limits(it -> it.poolSize(60))).isEqualTo(new Limits(1000, 60, 60, 200));
    assertThat(limits(it -> it.poolSize(300))).isEqualTo(new Limits(1000, 300, 300, 300));
    assertThat(limits(it -> it.maxConnectionsPerServer(4))).isEqualTo(new Limits(1000, 4, 4, 200));
    assertThat(limits(it -> it.maxConnections(30))).isEqualTo(new Limits(1000, 10, 30, 30));
    assertThat(limits(it -> it.maxConnections(3))).isEqualTo(new Limits(1000, 3, 3, 3));
    assertThat(limits(it -> it.maxConnections(900))).isEqualTo(new Limits(1000, 10, 50, 900));
    assertThat(limits(it -> it.maxConnectionsPerServer("big.example.com", 400)))
        .isEqualTo(new Limits(1000, 10, 50, 400));
  }

  @Test
  void badOrContradictoryValuesAreRefusedByName() {
    assertRefused(it -> it.maxPools(0), "maxPools");
    assertRefused(it -> it.acquireTimeout(Duration.ZERO), "acquireTimeout");
    assertRefused(it -> it.closeTimeout(Duration.ofSeconds(-1)), "closeTimeout");
    assertRefused(it -> it.poolSize(9).maxConnectionsPerServer(8), "poolSize (9)");
    assertRefused(it -> it.poolSize(9).maxConnections(8), "maxConnections (8)");
    assertRefused(it -> it.maxConnectionsPerServer(9).maxConnections(8), "maxConnections (8)");
    assertRefused(it -> it.maxConnectionsPerServer("db", 9).maxConnections(8), "db:5432");
    assertRefused(it -> it.maxConnectionsPerServer("db:x", 9), "maxConnectionsPerServer");
    assertRefused(it -> it.maxPools(5).poolWarningThreshold(6), "poolWarningThreshold");
    assertRefused(it -> it.allowedHosts(), "allowedHosts");
    assertRefused(it -> it.allowedHosts("10.0.0.0/99"), "allowedHosts");
    assertRefused(it -> it.trustedParameters("socketFactry"), "trustedParameters");
  }

  @Test
  void foreverIsAnAcceptableTime() {
    Duration forever = ChronoUnit.FOREVER.getDuration();
    Settings settings = settings(it -> it.idleTimeout(forever).maxLifetime(forever));

    assertThat(settings.poolLimits().maxLifetimeNanos()).isGreaterThan(Long.MAX_VALUE / 4);
  }

  @Test
  void everyVariableIsRead() {
    Map<String, String> variables =
        Map.ofEntries(
            Map.entry("ROCKPOOL_MAX_POOLS", "2,000"),
            Map.entry("ROCKPOOL_POOL_SIZE", " 3\r\n"),
            Map.entry("ROCKPOOL_MAX_CONNECTIONS_PER_SERVER", "\"40\""),
            Map.entry("ROCKPOOL_MAX_CONNECTIONS", "'90'"),
            Map.entry("ROCKPOOL_WHEN_FULL", "overflow"),
            Map.entry("ROCKPOOL_POOL_WARNING_THRESHOLD", "1_500"),
            Map.entry("ROCKPOOL_ACQUIRE_TIMEOUT", "1.5s"),
            Map.entry("ROCKPOOL_IDLE_TIMEOUT", "2 min"),
            Map.entry("ROCKPOOL_MAX_LIFETIME", "PT1H"),
            Map.entry("ROCKPOOL_TRACE_LEAKS", "yes"),
            Map.entry("ROCKPOOL_LEAK_WARNING_AFTER", "750MS"),
            Map.entry("ROCKPOOL_CLOSE_TIMEOUT", "0s"),
            Map.entry("ROCKPOOL_SESSION_RESET", "Always"),
            Map.entry("ROCKPOOL_ALLOWED_HOSTS", "*.example.com, db.example.org"),
            Map.entry("ROCKPOOL_TRUSTED_PARAMETERS", "sslcert,sslkey"),
            Map.entry("ROCKPOOL_AMBIENT_CREDENTIALS", "TRUE"));
    PoolRegistry pools = registries.build(it -> it.environment(variables));
    Settings settings = pools.registry.settings;

    assertThat(settings.limits()).isEqualTo(new Limits(2000, 3, 40, 90));
    assertThat(settings.whenFull()).isEqualTo(WhenFull.OVERFLOW);
    assertThat(settings.poolWarningThreshold()).isEqualTo(1500);
    assertThat(settings.acquireTimeout()).hasMillis(1500);
    assertThat(settings.idleTimeout()).hasMinutes(2);
    assertThat(settings.maxLifetime()).hasHours(1);
    assertThat(settings.leakWarningAfter()).hasMillis(750);
    assertThat(settings.traceLeaks()).isTrue();
    assertThat(settings.sessionReset()).isEqualTo(SessionReset.ALWAYS);
    assertThatThrownBy(
            () -> {
              pools.dataSource("postgres://db.example.org/x?sslcert=c&gssencmode=require");
              pools.dataSource("postgres://other.example.org/x");
            })
        .hasMessageContaining("allowedHosts");
  }

  @Test
  void theNtntNamesApplyOnlyWhereOursAreUnset() {
    Map<String, String> variables =
        Map.of(
            "NTNT_POSTGRES_MAX_SHARED_POOLS", "70",
            "ROCKPOOL_MAX_POOLS", "",
            "NTNT_DB_POOL_SIZE", "7",
            "ROCKPOOL_POOL_SIZE", "8");

    assertThat(limits(it -> it.environment(variables))).isEqualTo(new Limits(70, 8, 50, 200));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ROCKPOOL_MAX_POOLS           | many        | whole number
          ROCKPOOL_MAX_POOLS           | 1.000       | whole number
          ROCKPOOL_MAX_POOLS           | 99999999999 | nine digits
          NTNT_DB_POOL_SIZE            | -1          | at least 1
          ROCKPOOL_ACQUIRE_TIMEOUT     | 30000       | with its unit
          ROCKPOOL_IDLE_TIMEOUT        | 5 moons     | with its unit
          ROCKPOOL_WHEN_FULL           | wait        | [REJECT, OVERFLOW]
          ROCKPOOL_AMBIENT_CREDENTIALS | maybe       | true or false
          ROCKPOOL_ALLOWED_HOSTS       | ,           | is empty
          """)
  void aMalformedVariableIsRefusedByName(String name, String value, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PoolRegistry.builder().environment(Map.of(name, value)))
        .withMessageContainingAll(name, cause);
  }

  private Settings settings(Consumer<PoolRegistry.Builder> change) {
    return registries.build(change).registry.settings;
  }

  private Limits limits(Consumer<PoolRegistry.Builder> change) {
    return registries.build(change).stats().limits();
  }

  private void assertRefused(Consumer<PoolRegistry.Builder> change, String name) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> registries.build(change))
        .withMessageContaining(name);
  }
}
