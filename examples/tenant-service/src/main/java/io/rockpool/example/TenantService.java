package io.rockpool.example;

import io.rockpool.spring.TenantFilter;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.MapPropertySource;

/**
 * Keeps notes for tenants, each in a database, a schema or rows of its own, on an embedded
 * PostgreSQL.
 */
@SpringBootApplication(proxyBeanMethods = false)
public class TenantService {

  public static void main(String[] args) {
    start(PostgresServer.shared(), args);
  }

  static ConfigurableApplicationContext start(PostgresServer postgres, String... args) {
    SpringApplication application = new SpringApplication(TenantService.class);
    // Outranks the environment, so that the example never creates tenants on another server.
    application.addInitializers(
        context ->
            context
                .getEnvironment()
                .getPropertySources()
                .addFirst(
                    new MapPropertySource(
                        "embedded", Map.of("spring.datasource.url", postgres.superuser().url()))));
    return application.run(args);
  }

  /** A real service takes the tenant from the authenticated caller, not from a bare header. */
  @Bean
  TenantFilter tenantFilter(Tenants tenants) {
    return new TenantFilter(tenants, request -> request.getHeader("X-Tenant"));
  }
}
