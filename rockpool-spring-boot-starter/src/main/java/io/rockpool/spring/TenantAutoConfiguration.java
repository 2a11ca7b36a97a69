package io.rockpool.spring;

import io.micrometer.context.ContextRegistry;
import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.TenantAccessor;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.task.TaskDecorator;

/** With a {@link TenantDirectory} bean, makes the application follow the current tenant. */
@AutoConfiguration(
    after = RockpoolAutoConfiguration.class,
    before = DataSourceAutoConfiguration.class)
@ConditionalOnBean(TenantDirectory.class)
public final class TenantAutoConfiguration {

  @Bean
  Tenants tenants(
      PoolRegistry pools,
      ObjectProvider<TenantDirectory> directory,
      RockpoolProperties properties,
      HikariProperties hikari,
      TenantResources resources) {
    RockpoolProperties.Tenancy settings = properties.tenants();
    Tenants tenants =
        new Tenants(
            pools,
            new LazyDirectory(directory, hikari),
            settings.refreshAfter(),
            settings.maxCached(),
            settings.maxStale());
    tenants.addListener(new TransactionSwitch(tenants, resources));
    tenants.addListener(new TenantMdc(tenants));
    return tenants;
  }

  @Bean
  @ConditionalOnMissingBean
  TenantResources tenantResources() {
    return new TenantResources();
  }

  @Bean
  ReplicaRouting tenantReplicaRouting(Tenants tenants, TenantResources resources) {
    ReplicaRouting routing = new ReplicaRouting(tenants, resources);
    tenants.addListener(routing);
    return routing;
  }

  @Bean
  static BeanPostProcessor tenantReplicaInstaller(ObjectProvider<ReplicaRouting> routing) {
    return ReplicaRouting.installer(routing::getObject);
  }

  @Bean
  @Primary
  @ConditionalOnMissingBean(name = "tenantDataSource")
  DataSource tenantDataSource(Tenants tenants, DataSourceSettings settings) {
    return settings.applyTo(tenants.dataSource());
  }

  /** Boot combines all decorators; one injected by type stays the application's own. */
  @Bean
  @Fallback
  TaskDecorator tenantTaskDecorator(Tenants tenants) {
    return tenants::wrap;
  }

  @Bean
  static AsyncPostProcessor tenantAsyncPostProcessor(ObjectProvider<Tenants> tenants) {
    return new AsyncPostProcessor(tenants);
  }

  @Bean
  static AsTenantPostProcessor tenantArgumentPostProcessor(ObjectProvider<Tenants> tenants) {
    return new AsTenantPostProcessor(tenants);
  }

  @Bean
  static CachePostProcessor tenantCachePostProcessor(BeanFactory beans) {
    return new CachePostProcessor(beans);
  }

  /** Spring Data JDBC, jOOQ and Boot's JPA setup would otherwise ask a database what kind it is. */
  @Bean
  static BeanFactoryPostProcessor tenantDefaults(ConfigurableEnvironment environment) {
    Map<String, Object> defaults =
        Map.of(
            "spring.data.jdbc.dialect",
            "postgresql",
            "spring.jooq.sql-dialect",
            "postgres",
            "spring.jpa.hibernate.ddl-auto",
            "none");
    return beans ->
        environment.getPropertySources().addLast(new MapPropertySource("rockpool", defaults));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {"org.hibernate.Session", "org.springframework.orm.jpa.EntityManagerHolder"})
  static class Jpa {
    @Bean
    static JpaPostProcessor tenantJpaPostProcessor(ObjectProvider<Tenants> tenants) {
      return new JpaPostProcessor(tenants);
    }

    @Bean
    TenantResources tenantJpaResources() {
      return new JpaResources();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.session.jdbc.JdbcIndexedSessionRepository")
  static class Sessions {
    @Bean
    static BeanFactoryPostProcessor catalogSessions() {
      return new CatalogSessions();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.apache.ibatis.session.SqlSessionFactory")
  static class MyBatis {
    @Bean
    static MyBatisPostProcessor tenantMyBatisPostProcessor(ObjectProvider<Tenants> tenants) {
      return new MyBatisPostProcessor(tenants);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.context.ContextRegistry")
  static class Propagation {
    /** The registry is global, so a context that closes takes out its own accessor only. */
    @Bean
    @Lazy(false)
    DisposableBean tenantContextPropagation(Tenants tenants) {
      ContextRegistry registry = ContextRegistry.getInstance();
      TenantAccessor accessor = new TenantAccessor(tenants);
      registry.registerThreadLocalAccessor(accessor);
      return () -> {
        if (registry.getThreadLocalAccessors().contains(accessor)) {
          registry.removeThreadLocalAccessor(TenantAccessor.KEY);
        }
      };
    }
  }

  /** Found on first use, so that the directory may depend on beans that depend on tenants. */
  private record LazyDirectory(ObjectProvider<TenantDirectory> bean, HikariProperties hikari)
      implements TenantDirectory {
    @Override
    public @Nullable String url(String tenant) throws SQLException {
      return bean.getObject().url(tenant);
    }

    @Override
    public @Nullable String replicaUrl(String tenant) throws SQLException {
      return bean.getObject().replicaUrl(tenant);
    }

    @Override
    public Collection<String> ids() throws SQLException {
      return bean.getObject().ids();
    }

    @Override
    public ConnectionString complete(String tenant, ConnectionString url) throws SQLException {
      return bean.getObject().complete(tenant, hikari.forTransactions(url));
    }
  }
}
