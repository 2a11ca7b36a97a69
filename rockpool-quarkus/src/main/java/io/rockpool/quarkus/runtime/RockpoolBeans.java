package io.rockpool.quarkus.runtime;

import io.quarkus.arc.DefaultBean;
import io.quarkus.runtime.Startup;
import io.rockpool.PoolRegistry;
import io.rockpool.micrometer.RockpoolMetrics;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import jakarta.enterprise.inject.Disposes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import jakarta.transaction.TransactionManager;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.eclipse.microprofile.config.Config;

/** Makes the registry and the tenants from the {@code rockpool.*} properties. */
@Singleton
public class RockpoolBeans {

  /** A property has the name of its environment variable, so the registry reads them as those. */
  @Produces
  @Singleton
  @DefaultBean
  PoolRegistry poolRegistry(Config config) {
    Map<String, String> variables = new HashMap<>();
    for (String name : config.getPropertyNames()) {
      String variable = name.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
      if (variable.startsWith("ROCKPOOL_")) {
        config.getOptionalValue(name, String.class).ifPresent(it -> variables.put(variable, it));
      }
    }
    return PoolRegistry.builder().environment(variables).build();
  }

  void close(@Disposes PoolRegistry pools) {
    pools.close();
  }

  /** Made at startup, so that a bad setting or an old driver stops the application there. */
  @Produces
  @Singleton
  @Startup
  Tenants tenants(
      PoolRegistry pools,
      TenantDirectory directory,
      TransactionManager manager,
      Transactions transactions,
      Config config) {
    String prefix = "rockpool.tenants.";
    Tenants tenants =
        new Tenants(
            pools,
            OutsideTransactions.around(directory, manager),
            config
                .getOptionalValue(prefix + "refresh-after", Duration.class)
                .orElse(Tenants.DEFAULT_REFRESH_AFTER),
            config
                .getOptionalValue(prefix + "max-cached", Integer.class)
                .orElse(Tenants.DEFAULT_MAX_CACHED),
            config
                .getOptionalValue(prefix + "max-stale", Duration.class)
                .orElse(Tenants.DEFAULT_MAX_STALE));
    tenants.addListener(new TenantSwitch(tenants, transactions));
    return tenants;
  }

  /** Quarkus binds this if the application has its Micrometer extension. */
  @Produces
  @Singleton
  RockpoolMetrics metrics(PoolRegistry pools) {
    return new RockpoolMetrics(pools);
  }
}
