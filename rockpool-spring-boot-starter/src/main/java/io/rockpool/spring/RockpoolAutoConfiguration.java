package io.rockpool.spring;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.TenantDirectory;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.context.LifecycleProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The registry, and the {@code DataSource} for {@code spring.datasource.url}. */
@AutoConfiguration(before = DataSourceAutoConfiguration.class)
@EnableConfigurationProperties({RockpoolProperties.class, DataSourceProperties.class})
public final class RockpoolAutoConfiguration {

  @Bean
  static EnvironmentVariables rockpoolEnvironmentVariables(ConfigurableEnvironment environment) {
    return new EnvironmentVariables(environment);
  }

  @Bean
  HikariProperties rockpoolHikariProperties(
      Environment environment, ConfigurableListableBeanFactory beans) {
    return HikariProperties.of(environment, beans);
  }

  @Bean
  DataSourceSettings rockpoolDataSourceSettings(HikariProperties hikari, Environment environment) {
    return DataSourceSettings.of(hikari, environment);
  }

  /** A registry of the application's own may serve other contexts too, so it is left running. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnMissingBean(PoolRegistry.class)
  static class WithOurRegistry {
    @Bean
    RegistryLifecycle rockpoolLifecycle(
        PoolRegistry pools, ConfigurableApplicationContext context, Environment environment) {
      Duration timeout =
          Binder.get(environment)
              .bindOrCreate("spring.lifecycle", LifecycleProperties.class)
              .getTimeoutPerShutdownPhase();
      return new RegistryLifecycle(pools, context, timeout);
    }
  }

  @Bean
  @ConditionalOnMissingBean
  PoolRegistry poolRegistry(
      HikariProperties hikari,
      RockpoolProperties properties,
      EnvironmentVariables variables,
      ObjectProvider<RockpoolCustomizer> customizers) {
    PoolRegistry.Builder builder = PoolRegistry.builder();
    hikari.applyTo(builder);
    builder.environment(variables.asMap());
    properties.applyTo(builder);
    customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
    try {
      return builder.build();
    } catch (IllegalStateException unsupportedDriver) {
      throw new SetupException(String.valueOf(unsupportedDriver.getMessage()), unsupportedDriver);
    }
  }

  @Bean
  @Conditional(OnPostgresUrl.class)
  @ConditionalOnMissingBean({DataSource.class, TenantDirectory.class})
  DataSource dataSource(
      PoolRegistry pools,
      DataSourceProperties properties,
      HikariProperties hikari,
      DataSourceSettings settings,
      ObjectProvider<JdbcConnectionDetails> details)
      throws SQLException {
    return settings.applyTo(pools.dataSource(target(properties, hikari, details)));
  }

  /** Not a default candidate: nothing may reach the catalog believing that it is a tenant. */
  @Bean(defaultCandidate = false)
  @Catalog
  @Conditional(OnPostgresUrl.class)
  @ConditionalOnBean(TenantDirectory.class)
  @ConditionalOnMissingBean(name = "catalogDataSource")
  DataSource catalogDataSource(
      PoolRegistry pools,
      DataSourceProperties properties,
      HikariProperties hikari,
      DataSourceSettings settings,
      ObjectProvider<JdbcConnectionDetails> details)
      throws SQLException {
    return settings.applyTo(pools.dataSource(target(properties, hikari, details)));
  }

  private static ConnectionString target(
      DataSourceProperties properties,
      HikariProperties hikari,
      ObjectProvider<JdbcConnectionDetails> provider)
      throws SQLException {
    JdbcConnectionDetails details = provider.getIfAvailable();
    String url =
        details != null
            ? details.getJdbcUrl()
            : hikari.jdbcUrl().orElseGet(properties::determineUrl);
    String user =
        details != null
            ? details.getUsername()
            : hikari.username().orElse(properties.getUsername());
    String password =
        details != null
            ? details.getPassword()
            : hikari.password().orElse(properties.getPassword());
    ConnectionString target = hikari.forDatabase(ConnectionString.parseTrusted(url));
    if (StringUtils.hasLength(user)) {
      target = target.withUser(user);
    }
    return StringUtils.hasLength(password) ? target.withPassword(password) : target;
  }
}
