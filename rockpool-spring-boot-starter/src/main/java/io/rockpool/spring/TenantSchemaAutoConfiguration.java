package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.util.function.Predicate;
import javax.sql.DataSource;
import liquibase.integration.spring.SpringLiquibase;
import org.flywaydb.core.Flyway;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.flyway.autoconfigure.FlywayMigrationStrategy;
import org.springframework.boot.flyway.autoconfigure.FlywayProperties;
import org.springframework.boot.jdbc.autoconfigure.ApplicationDataSourceScriptDatabaseInitializer;
import org.springframework.boot.jdbc.autoconfigure.DataSourceInitializationAutoConfiguration;
import org.springframework.boot.sql.autoconfigure.init.ApplicationScriptDatabaseInitializer;
import org.springframework.boot.sql.autoconfigure.init.SqlInitializationProperties;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.StringUtils;

/** Keeps schema tools from running at startup, when there is no tenant to run them on. */
@AutoConfiguration(
    after = TenantAutoConfiguration.class,
    before = DataSourceInitializationAutoConfiguration.class)
@ConditionalOnBean(Tenants.class)
@EnableConfigurationProperties(SqlInitializationProperties.class)
public final class TenantSchemaAutoConfiguration {
  private static final Logger log = LoggerFactory.getLogger(TenantSchemaAutoConfiguration.class);

  /** Its {@code initializeDatabase()} still works inside a tenant's scope. */
  @Bean
  @ConditionalOnMissingBean(ApplicationScriptDatabaseInitializer.class)
  ApplicationDataSourceScriptDatabaseInitializer tenantScriptInitializer(
      DataSource dataSource, SqlInitializationProperties properties) {
    return new ApplicationDataSourceScriptDatabaseInitializer(dataSource, properties) {
      @Override
      public void afterPropertiesSet() {
        if (properties.getMode() == DatabaseInitializationMode.ALWAYS) {
          log.warn("Skipping the spring.sql.init scripts: no tenant is set at startup");
        }
      }
    };
  }

  @Bean
  MigrationRunner tenantMigrationRunner(Tenants tenants) {
    return new MigrationRunner(tenants);
  }

  private static <T> T toolOfTenants(ObjectProvider<T> tools, Predicate<T> test, String name) {
    return tools.stream()
        .filter(test)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    ("No %s bean uses the tenants' DataSource; is spring.%s.url set, or"
                            + " spring.%2$s.enabled false?")
                        .formatted(StringUtils.capitalize(name), name)));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({Flyway.class, FlywayMigrationStrategy.class})
  static class WithFlyway {

    /** A Flyway that has a database of its own, such as the catalog, migrates as usual. */
    @Bean
    @ConditionalOnMissingBean
    FlywayMigrationStrategy tenantMigrationStrategy(Tenants tenants) {
      return flyway -> {
        if (!isForTenants(flyway, tenants)) {
          flyway.migrate();
        }
      };
    }

    @Bean
    TenantMigrations tenantMigrations(
        Tenants tenants, MigrationRunner runner, ObjectProvider<Flyway> flyways) {
      return new TenantMigrations(
          runner, () -> toolOfTenants(flyways, flyway -> isForTenants(flyway, tenants), "flyway"));
    }

    /** Boot would connect to learn what {@code {vendor}} stands for. */
    @Bean
    static BeanPostProcessor tenantFlywayVendor() {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          if (bean instanceof FlywayProperties flyway) {
            flyway.setLocations(
                flyway.getLocations().stream()
                    .map(location -> location.replace("{vendor}", "postgresql"))
                    .toList());
          }
          return bean;
        }
      };
    }

    private static boolean isForTenants(Flyway flyway, Tenants tenants) {
      return tenants.isBehind(flyway.getConfiguration().getDataSource());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(SpringLiquibase.class)
  static class WithLiquibase {
    @Bean
    TenantLiquibase tenantLiquibase(
        Tenants tenants, MigrationRunner runner, ObjectProvider<SpringLiquibase> liquibases) {
      Predicate<SpringLiquibase> isForTenants = each -> tenants.isBehind(each.getDataSource());
      return new TenantLiquibase(
          runner, () -> toolOfTenants(liquibases, isForTenants, "liquibase"));
    }

    @Bean
    static BeanPostProcessor tenantLiquibaseSkipper(ObjectProvider<Tenants> tenants) {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          if (bean instanceof SpringLiquibase liquibase
              && tenants.getObject().isBehind(liquibase.getDataSource())) {
            log.info("Liquibase bean '{}' runs only when TenantLiquibase is called", name);
            liquibase.setShouldRun(false);
          }
          return bean;
        }
      };
    }
  }
}
