package io.rockpool.spring;

import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows servers, pools, waiters and holders. It names tenants and databases, but no secret. */
@Endpoint(id = "rockpool")
public final class RockpoolEndpoint {
  private final PoolRegistry pools;

  RockpoolEndpoint(PoolRegistry pools) {
    this.pools = pools;
  }

  @ReadOperation
  public RegistryStats stats() {
    return pools.stats();
  }
}
