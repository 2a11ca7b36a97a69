package io.rockpool.benchmarks.jpa;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.rockpool.benchmarks.contenders.OnePool;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** A running Spring Boot application with one repository, and Boot's defaults otherwise. */
public final class Shop implements AutoCloseable {
  static {
    System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
  }

  private final ConfigurableApplicationContext context;
  private final Stocks stocks;
  private final Scope scope;

  /** Runs work for a tenant. */
  private interface Scope {
    Optional<Stock> call(String tenant, Supplier<Optional<Stock>> work);
  }

  @EnableAutoConfiguration
  static class Application {}

  private Shop(ConfigurableApplicationContext context, Scope scope) {
    this.context = context;
    this.scope = scope;
    stocks = context.getBean(Stocks.class);
  }

  /** The starter, given nothing but the budget and a directory of the tenants' strings. */
  public static Shop onRockpool(int budget, List<Target> targets) {
    Map<String, String> urls = targets.stream().collect(toMap(Target::name, Target::url));
    ConfigurableApplicationContext context =
        start(
            "rockpool.max-connections-per-server=" + budget,
            beans -> beans.registerBean(TenantDirectory.class, () -> urls::get));
    Tenants tenants = context.getBean(Tenants.class);
    return new Shop(context, (tenant, work) -> tenants.call(tenant, work::get));
  }

  /** Without the starter. The application closes the pool. */
  public static Shop on(OnePool pool) {
    PeerTenants tenants = new PeerTenants(pool);
    String starter =
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> name.startsWith("io.rockpool."))
            .collect(joining(","));
    ConfigurableApplicationContext context =
        start(
            "spring.autoconfigure.exclude=" + starter,
            beans -> {
              beans.registerBean(OnePool.class, () -> pool);
              beans.registerBean(
                  DataSource.class, pool::dataSource, bean -> bean.setDestroyMethodName(""));
              beans.registerBean(PeerTenants.class, () -> tenants);
            });
    return new Shop(context, tenants::call);
  }

  private static ConfigurableApplicationContext start(
      String property, ApplicationContextInitializer<GenericApplicationContext> beans) {
    return new SpringApplicationBuilder(Application.class)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .registerShutdownHook(false)
        .properties(property)
        .initializers(beans)
        .run();
  }

  /** Spring Data runs this in a read-only transaction. */
  public Optional<Stock> find(String tenant, int id) {
    return scope.call(tenant, () -> stocks.findById(id));
  }

  @Override
  public void close() {
    context.close();
  }
}
