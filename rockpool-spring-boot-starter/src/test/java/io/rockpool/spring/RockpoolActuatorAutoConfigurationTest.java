package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.metrics.DataSourcePoolMetricsAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

class RockpoolActuatorAutoConfigurationTest {
  private static final PostgresServer server = PostgresServer.shared();

  private final Tenant login = server.newTenant();
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  RockpoolAutoConfiguration.class,
                  TenantAutoConfiguration.class,
                  RockpoolActuatorAutoConfiguration.class,
                  DataSourceAutoConfiguration.class,
                  DataSourcePoolMetricsAutoConfiguration.class))
          .withBean(SimpleMeterRegistry.class)
          .withPropertyValues("spring.datasource.url=" + login.url(), "rockpool.pool-size=7");

  @Test
  void bootsMetersShowThePoolBehindAWrappedDataSource() {
    runner
        .withPropertyValues("spring.datasource.hikari.auto-commit=false")
        .run(
            context -> {
              MeterRegistry meters = bound(context);
              assertThat(activeIdleMax(meters, "dataSource")).containsExactly(0, 0, 7);
              DataSource source = context.getBean(DataSource.class);
              try (Connection held = source.getConnection()) {
                source.getConnection().close();
                assertThat(activeIdleMax(meters, "dataSource")).containsExactly(1, 1, 7);
                assertThat(server.sessions(login)).isEqualTo(2);
              }
            });
  }

  @Test
  void bootsMetersShowTheRegistryForTenantsAndItsOwnPoolForTheCatalog() {
    Tenant acme = server.newTenant();
    runner
        .withBean(TenantDirectory.class, () -> id -> acme.url())
        .run(
            context -> {
              MeterRegistry meters = bound(context);
              Tenants tenants = context.getBean(Tenants.class);
              tenants.run(
                  "acme",
                  () -> {
                    try (Connection held = context.getBean(DataSource.class).getConnection()) {
                      assertThat(activeIdleMax(meters, "tenant")).containsExactly(1, 0, 200);
                      assertThat(activeIdleMax(meters, "catalog")).containsExactly(0, 0, 7);
                    }
                  });
            });
  }

  private static MeterRegistry bound(ApplicationContext context) {
    MeterRegistry meters = context.getBean(MeterRegistry.class);
    context.getBeanProvider(MeterBinder.class).forEach(binder -> binder.bindTo(meters));
    return meters;
  }

  private static List<Integer> activeIdleMax(MeterRegistry meters, String name) {
    return Stream.of("active", "idle", "max")
        .map(each -> (int) meters.get("jdbc.connections." + each).tag("name", name).gauge().value())
        .toList();
  }
}
