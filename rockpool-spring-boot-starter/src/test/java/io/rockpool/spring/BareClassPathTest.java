package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** A filtering class loader would hide the optional libraries from conditions, not from linking. */
class BareClassPathTest {
  @Test
  void worksWithoutJpaFlywayActuatorWebOrHikari() throws Exception {
    Tenant tenant = PostgresServer.shared().newTenant();
    ChildJvm child = ChildJvm.run(List.of(), Bare.class, tenant.url());
    assertThat(child.output()).contains("served " + tenant.user());
    assertThat(child.exitCode()).isZero();
  }

  @Test
  void liquibaseMigratesTenantsWithoutFlyway() throws Exception {
    Tenant tenant = PostgresServer.shared().newTenant();
    List<Path> jars =
        ChildJvm.jarsNamed("spring-boot-liquibase|liquibase-core|snakeyaml|commons-.*");
    ChildJvm child = ChildJvm.run(jars, OnlyLiquibase.class, tenant.url());
    assertThat(child.output()).contains("failed [nobody]");
    String count = "select count(*) from " + tenant.user() + ".item";
    assertThat(PostgresServer.shared().value(Long.class, count)).isZero();
  }

  @EnableAutoConfiguration
  static class OnlyLiquibase {
    @Bean
    TenantDirectory directory(@Value("${url}") String url) {
      return new TenantDirectory() {
        @Override
        public String url(String id) {
          return id.equals("a") ? url : null;
        }

        @Override
        public List<String> ids() {
          return List.of("nobody", "a");
        }
      };
    }

    public static void main(String[] args) {
      try (var context =
          SpringApplication.run(
              OnlyLiquibase.class,
              "--url=" + args[0],
              "--spring.liquibase.analytics-enabled=false",
              "--spring.liquibase.change-log=classpath:db/postgresql/V1__items.sql")) {
        context.getBean(TenantLiquibase.class).migrateAll();
      } catch (TenantMigrationException e) {
        System.out.println("failed " + e.failures().keySet());
      }
    }
  }

  @EnableAutoConfiguration
  static class Bare {
    private static String url;

    @Bean
    TenantDirectory directory() {
      return id -> url;
    }

    @Bean
    CacheManager caches() {
      return new ConcurrentMapCacheManager();
    }

    public static void main(String[] args) {
      url = args[0];
      try (var context = SpringApplication.run(Bare.class)) {
        Tenants tenants = context.getBean(Tenants.class);
        Cache cache = context.getBean(CacheManager.class).getCache("users");
        JdbcClient.MappedQuerySpec<String> query =
            context.getBean(JdbcClient.class).sql("select current_user").query(String.class);
        TransactionTemplate transaction = context.getBean(TransactionTemplate.class);
        String user =
            tenants.call(
                "a",
                () ->
                    transaction.execute(
                        tx -> {
                          cache.clear();
                          return tenants.call("b", () -> cache.get("user", query::single));
                        }));
        System.out.println("served " + user);
      }
    }
  }
}
