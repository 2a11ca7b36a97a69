package io.rockpool.spring;

import io.rockpool.PoolRegistry;

/** A bean that adjusts the registry after the {@code rockpool.*} properties have been applied. */
@FunctionalInterface
public interface RockpoolCustomizer {
  void customize(PoolRegistry.Builder builder);
}
