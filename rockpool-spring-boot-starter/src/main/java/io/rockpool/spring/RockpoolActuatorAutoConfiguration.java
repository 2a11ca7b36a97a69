package io.rockpool.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.micrometer.RockpoolMetrics;
import io.rockpool.tenant.Tenants;
import java.util.Map;
import java.util.Objects;
import javax.sql.DataSource;
import liquibase.integration.spring.SpringLiquibase;
import org.flywaydb.core.Flyway;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.SimpleAutowireCandidateResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.cache.metrics.CacheMeterBinderProvider;
import org.springframework.boot.flyway.actuate.endpoint.FlywayEndpoint;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.CompositeHealthContributor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthContributor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.jdbc.health.DataSourceHealthIndicator;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.boot.liquibase.actuate.endpoint.LiquibaseEndpoint;
import org.springframework.boot.util.LambdaSafe;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Health, metrics and the {@code rockpool} endpoint, each where its library is present. */
@AutoConfiguration(
    after = TenantAutoConfiguration.class,
    beforeName = {
      "org.springframework.boot.jdbc.autoconfigure.health.DataSourceHealthContributorAutoConfiguration",
      "org.springframework.boot.jdbc.autoconfigure.metrics.DataSourcePoolMetricsAutoConfiguration"
    })
public final class RockpoolActuatorAutoConfiguration {

  /** Boot makes its {@code jdbc.connections} meters from this. */
  @Bean
  DataSourcePoolMetadataProvider rockpoolPoolMetadataProvider(
      ObjectProvider<PoolRegistry> pools, ObjectProvider<Tenants> tenants) {
    return source ->
        tenants.stream().anyMatch(each -> each.isBehind(source))
            ? PoolMetadata.ofAll(pools.getObject())
            : PoolMetadata.ofOne(source);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class WithEndpoints {
    @Bean
    @ConditionalOnAvailableEndpoint
    RockpoolEndpoint rockpoolEndpoint(PoolRegistry pools) {
      return new RockpoolEndpoint(pools);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({ConditionalOnAvailableEndpoint.class, Flyway.class, FlywayEndpoint.class})
  @ConditionalOnBean(Tenants.class)
  static class WithFlywayEndpoint {
    @Bean
    static BeanPostProcessor tenantFlywayEndpoint(ApplicationContext context) {
      return new MigrationEndpoints<>(
          context,
          FlywayEndpoint.class,
          FlywayEndpoint::new,
          Flyway.class,
          flyway -> flyway.getConfiguration().getDataSource());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({
    ConditionalOnAvailableEndpoint.class,
    SpringLiquibase.class,
    LiquibaseEndpoint.class
  })
  @ConditionalOnBean(Tenants.class)
  static class WithLiquibaseEndpoint {
    @Bean
    static BeanPostProcessor tenantLiquibaseEndpoint(ApplicationContext context) {
      return new MigrationEndpoints<>(
          context,
          LiquibaseEndpoint.class,
          LiquibaseEndpoint::new,
          SpringLiquibase.class,
          SpringLiquibase::getDataSource);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthContributor.class)
  @ConditionalOnBean(Tenants.class)
  static class WithHealth {

    /** Takes the place of Boot's, which would need a tenant. Other databases are still checked. */
    @Bean
    @ConditionalOnEnabledHealthIndicator("db")
    @ConditionalOnMissingBean(name = {"dbHealthIndicator", "dbHealthContributor"})
    HealthContributor dbHealthContributor(
        ConfigurableListableBeanFactory beans, Tenants tenants, PoolRegistry pools) {
      Map<String, DataSource> sources =
          SimpleAutowireCandidateResolver.resolveAutowireCandidates(
              beans, DataSource.class, false, true);
      HealthIndicator tenantsHealth = () -> describe(pools.stats());
      return CompositeHealthContributor.fromMap(
          sources,
          source ->
              tenants.isBehind(source) ? tenantsHealth : new DataSourceHealthIndicator(source));
    }

    // Restarting this process, or taking it out of rotation, would not bring a tenant back.
    private static Health describe(RegistryStats stats) {
      return Health.up()
          .withDetail("pools", stats.pools())
          .withDetail("connections", stats.connections())
          .withDetail("waiters", stats.waiters())
          .withDetail(
              "unreachableServers", stats.perServer().stream().filter(s -> !s.reachable()).count())
          .build();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class WithMetrics {
    @Bean
    @ConditionalOnMissingBean
    RockpoolMetrics rockpoolMetrics(PoolRegistry pools) {
      return new RockpoolMetrics(pools);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({MeterRegistry.class, CacheMeterBinderProvider.class})
  @ConditionalOnBean(Tenants.class)
  static class WithCacheMetrics {

    /** Boot picks a cache's metrics by its class, which the tenant's view hides. */
    @Bean
    @SuppressWarnings("unchecked")
    CacheMeterBinderProvider<TenantCache> tenantCacheMeterBinderProvider(
        ObjectProvider<CacheMeterBinderProvider<?>> providers) {
      return (cache, tags) ->
          LambdaSafe.callbacks(
                  CacheMeterBinderProvider.class, providers.stream().toList(), cache.target())
              .<MeterBinder>invokeAnd(provider -> provider.getMeterBinder(cache.target(), tags))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(null);
    }
  }
}
