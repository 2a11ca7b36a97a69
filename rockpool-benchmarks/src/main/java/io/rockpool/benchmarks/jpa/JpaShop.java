package io.rockpool.benchmarks.jpa;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.rockpool.benchmarks.app.Operation;
import io.rockpool.benchmarks.app.Visit;
import io.rockpool.benchmarks.contenders.OnePool;
import io.rockpool.benchmarks.contenders.Target;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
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
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;

/** The running Spring Boot application, with Boot's defaults. */
public final class JpaShop implements AutoCloseable {
  static {
    System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
  }

  private final ConfigurableApplicationContext context;
  private final ShopService service;
  private final BiConsumer<Target, Runnable> asTenant;

  @EnableAutoConfiguration
  @Import(ShopService.class)
  static class Application {}

  private JpaShop(ConfigurableApplicationContext context, BiConsumer<Target, Runnable> asTenant) {
    this.context = context;
    this.asTenant = asTenant;
    service = context.getBean(ShopService.class);
  }

  /** The starter, given nothing but its sizes, and one string or a directory of the tenants'. */
  public static JpaShop onRockpool(int poolSize, int budget, List<Target> targets) {
    Map<String, Object> properties = new HashMap<>();
    properties.put("rockpool.pool-size", poolSize);
    properties.put("rockpool.max-connections-per-server", budget);
    if (!targets.get(0).tenancy().shared()) {
      properties.put("spring.datasource.url", targets.get(0).url());
      return new JpaShop(start(properties, beans -> {}), (target, work) -> work.run());
    }
    Map<String, String> urls = targets.stream().collect(toMap(Target::name, Target::url));
    ConfigurableApplicationContext context =
        start(properties, beans -> beans.registerBean(TenantDirectory.class, () -> urls::get));
    Tenants tenants = context.getBean(Tenants.class);
    return new JpaShop(context, (target, work) -> tenants.run(target.name(), work::run));
  }

  /** Without the starter. The application closes the pool. */
  public static JpaShop on(OnePool pool) {
    PeerTenants tenants = new PeerTenants(pool);
    String starter =
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> name.startsWith("io.rockpool."))
            .collect(joining(","));
    ConfigurableApplicationContext context =
        start(
            Map.of("spring.autoconfigure.exclude", starter),
            beans -> {
              beans.registerBean(OnePool.class, () -> pool);
              beans.registerBean(
                  DataSource.class, pool::dataSource, bean -> bean.setDestroyMethodName(""));
              beans.registerBean(PeerTenants.class, () -> tenants);
            });
    return new JpaShop(context, tenants::run);
  }

  private static ConfigurableApplicationContext start(
      Map<String, Object> properties,
      ApplicationContextInitializer<GenericApplicationContext> beans) {
    return new SpringApplicationBuilder(Application.class)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .registerShutdownHook(false)
        .properties(properties)
        .initializers(beans)
        .run();
  }

  public void run(Operation operation, Visit visit) {
    asTenant.accept(
        visit.target(),
        operation.writes()
            ? () -> service.write(operation, visit)
            : () -> service.read(operation, visit));
  }

  public void findById(Visit visit) {
    asTenant.accept(visit.target(), () -> service.findById(visit));
  }

  @Override
  public void close() {
    context.close();
  }
}
