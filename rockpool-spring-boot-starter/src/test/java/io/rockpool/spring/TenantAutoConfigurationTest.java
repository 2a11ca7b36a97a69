package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import jakarta.persistence.EntityManagerFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionCallback;
import org.springframework.transaction.support.TransactionTemplate;

/** Applications that are wired in less usual ways than the shop. */
class TenantAutoConfigurationTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Tenant catalog = server.newTenant();
  static final List<Tenant> logins = server.newTenants(2);
  static final String A = logins.get(0).user();
  static final String B = logins.get(1).user();

  static final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(RockpoolAutoConfiguration.class, TenantAutoConfiguration.class))
          .withUserConfiguration(Directory.class)
          .withPropertyValues("spring.datasource.url=" + catalog.url());

  static class Directory {
    /** Depends on the beans that depend on it, and queries the catalog. */
    @Bean
    TenantDirectory directory(@Catalog DataSource source, Tenants tenants, DataSource primary) {
      return id -> {
        assertThat(user(source)).isEqualTo(catalog.user());
        assertThat(tenants.isBehind(primary)).isTrue();
        return logins.get(id.equals(A) ? 0 : 1).url();
      };
    }
  }

  @Test
  void withoutTheStarterAnotherTenantIsRefusedInsideATransaction() {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      Tenants tenants = new Tenants(pools, id -> logins.get(id.equals(A) ? 0 : 1).url());
      DataSource source = tenants.dataSource();
      TransactionCallback<String> asB = tx -> tenants.call(B, () -> user(source));
      assertThatThrownBy(() -> tenants.call(A, () -> transactions(source).execute(asB)))
          .hasStackTraceContaining("belongs to tenant \"" + A);
    }
  }

  @Test
  void catalogAndTenantsShareOneConnectionWithoutDeadlock() {
    runner
        .withUserConfiguration(OwnCaches.class)
        .withPropertyValues("rockpool.max-connections=1", "rockpool.tenants.refresh-after=0s")
        .run(
            context -> {
              Tenants tenants = context.getBean(Tenants.class);
              Users users = context.getBean(Users.class);
              TransactionTemplate transaction = transactions(tenants.dataSource());
              Function<String, String> request =
                  id -> tenants.call(id, () -> transaction.execute(tx -> users.byConfigurer()));
              List<CompletableFuture<String>> answers =
                  IntStream.range(0, 8)
                      .mapToObj(i -> i % 2 == 0 ? A : B)
                      .map(
                          id ->
                              CompletableFuture.supplyAsync(
                                  () -> request.apply(id), task -> new Thread(task).start()))
                      .toList();
              assertThat(answers.stream().map(CompletableFuture::join))
                  .containsExactly(A, B, A, B, A, B, A, B);
              assertThat(context.getBean(PoolRegistry.class).stats().totals().timeouts()).isZero();
            });
  }

  @Test
  void directoryIsForwardedInFull() {
    Class<?> forwarder =
        Arrays.stream(TenantAutoConfiguration.class.getDeclaredClasses())
            .filter(TenantDirectory.class::isAssignableFrom)
            .findFirst()
            .orElseThrow();
    assertThat(forwarder.getMethods())
        .noneMatch(method -> method.getDeclaringClass() == TenantDirectory.class);
  }

  @Test
  void fullRegistryIs503WithRetryAfter() throws Exception {
    try (PoolRegistry pools = PoolRegistry.builder().maxPools(1).build();
        Database held = pools.connect(catalog.url())) {
      Tenants tenants = new Tenants(pools, id -> logins.get(0).url());
      MockHttpServletResponse response = new MockHttpServletResponse();
      new TenantFilter(tenants, request -> A)
          .doFilter(
              new MockHttpServletRequest(), response, (in, out) -> user(tenants.dataSource()));
      assertThat(response.getStatus()).isEqualTo(503);
      assertThat(response.getHeader("Retry-After")).isEqualTo("1");
      assertThat(user(held)).isEqualTo(catalog.user());
    }
  }

  @Test
  void switchSeesThroughAWrappedDataSource() {
    runner.run(
        context -> {
          Tenants tenants = context.getBean(Tenants.class);
          LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy();
          lazy.setTargetDataSource(tenants.dataSource());
          String users =
              tenants.call(
                  A,
                  () ->
                      transactions(lazy)
                          .execute(tx -> user(lazy) + tenants.call(B, () -> user(lazy))));
          assertThat(users).isEqualTo(A + B);
        });
  }

  @Test
  void cachesThatComeFromNoManagerBeanAreScopedToo() {
    runner
        .withUserConfiguration(OwnCaches.class)
        .run(
            context -> {
              Tenants tenants = context.getBean(Tenants.class);
              Users users = context.getBean(Users.class);
              for (String id : List.of(A, B)) {
                assertThat(tenants.call(id, users::byConfigurer)).isEqualTo(id);
                assertThat(tenants.call(id, users::byResolver)).isEqualTo(id);
              }
            });
  }

  @EnableCaching
  @Import(Users.class)
  static class OwnCaches implements CachingConfigurer {
    @Override
    public CacheManager cacheManager() {
      return new ConcurrentMapCacheManager();
    }

    @Bean
    CacheResolver ownResolver() {
      List<ConcurrentMapCache> caches = List.of(new ConcurrentMapCache("own"));
      return call -> caches;
    }
  }

  public static class Users {
    private final DataSource source;

    Users(DataSource source) {
      this.source = source;
    }

    @Cacheable("users")
    public String byConfigurer() {
      return user(source);
    }

    @Cacheable(cacheResolver = "ownResolver")
    public String byResolver() {
      return user(source);
    }
  }

  @Test
  void persistenceUnitOnTheCatalogStaysOnTheCatalog() {
    runner
        .withUserConfiguration(CatalogUnit.class)
        .run(
            context -> {
              EntityManagerFactory unit = context.getBean(EntityManagerFactory.class);
              Object user =
                  context
                      .getBean(Tenants.class)
                      .call(
                          A,
                          () ->
                              unit.callInTransaction(
                                  em ->
                                      em.createNativeQuery("select current_user::text")
                                          .getSingleResult()));
              assertThat(user).isEqualTo(catalog.user());
            });
  }

  static class CatalogUnit {
    @Bean
    LocalContainerEntityManagerFactoryBean catalogUnit(@Catalog DataSource source) {
      LocalContainerEntityManagerFactoryBean unit = new LocalContainerEntityManagerFactoryBean();
      unit.setDataSource(source);
      unit.setManagedTypes(PersistenceManagedTypes.of());
      unit.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      return unit;
    }
  }

  static TransactionTemplate transactions(DataSource source) {
    return new TransactionTemplate(new JdbcTransactionManager(source));
  }

  static String user(DataSource source) {
    return JdbcClient.create(source).sql("select current_user").query(String.class).single();
  }
}
