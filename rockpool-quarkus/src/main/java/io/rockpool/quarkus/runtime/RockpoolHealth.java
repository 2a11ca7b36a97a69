package io.rockpool.quarkus.runtime;

import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** Always up, since taking this process out of rotation would not bring a tenant's server back. */
@Readiness
@Singleton
public class RockpoolHealth implements HealthCheck {
  private final PoolRegistry pools;

  RockpoolHealth(PoolRegistry pools) {
    this.pools = pools;
  }

  @Override
  public HealthCheckResponse call() {
    RegistryStats stats = pools.stats();
    return HealthCheckResponse.named("rockpool")
        .up()
        .withData("pools", stats.pools())
        .withData("connections", stats.connections())
        .withData("waiters", stats.waiters())
        .withData(
            "unreachableServers", stats.perServer().stream().filter(s -> !s.reachable()).count())
        .build();
  }
}
