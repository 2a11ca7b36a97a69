package io.rockpool;

import io.rockpool.internal.net.NameLookup;
import io.rockpool.internal.target.Policy;
import java.util.function.LongSupplier;

/** The builder's package-private settings, for tests in other packages. */
public final class Seams {
  private Seams() {}

  public static PoolRegistry.Builder clock(PoolRegistry.Builder builder, LongSupplier clock) {
    return builder.clock(clock);
  }

  public static Policy defaultPolicy() {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      return pools.registry.settings.policy();
    }
  }

  public static PoolRegistry.Builder nameLookup(PoolRegistry.Builder builder, NameLookup lookup) {
    return builder.nameLookup(lookup);
  }
}
