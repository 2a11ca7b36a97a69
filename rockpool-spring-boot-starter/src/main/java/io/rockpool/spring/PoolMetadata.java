package io.rockpool.spring;

import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.RegistryStats.Usage;
import java.sql.SQLException;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;

/** The figures behind a {@code DataSource}, as Boot's {@code jdbc.connections} meters read them. */
final class PoolMetadata implements DataSourcePoolMetadata {
  private final Supplier<@Nullable Usage> usage;
  private final int max;

  private PoolMetadata(Supplier<@Nullable Usage> usage, int max) {
    this.usage = usage;
    this.max = max;
  }

  /** For the tenants' {@code DataSource}, which draws on the whole registry. */
  static PoolMetadata ofAll(PoolRegistry pools) {
    return new PoolMetadata(() -> pools.stats().usage(), pools.stats().limits().maxConnections());
  }

  /** Returns null unless {@code source} leads to one of Rockpool's pools. */
  static @Nullable PoolMetadata ofOne(DataSource source) {
    RegistryStats.Pool first = poolOf(source);
    if (first == null) {
      return null;
    }
    return new PoolMetadata(
        () -> {
          RegistryStats.Pool now = poolOf(source);
          return now == null ? null : now.usage();
        },
        first.limit());
  }

  private static RegistryStats.@Nullable Pool poolOf(DataSource source) {
    try {
      return PoolRegistry.stats(source);
    } catch (SQLException | RuntimeException anotherPoolOrNowhereToRoute) {
      return null;
    }
  }

  @Override
  public @Nullable Float getUsage() {
    Integer active = getActive();
    return active == null ? null : (float) active / max;
  }

  @Override
  public @Nullable Integer getActive() {
    Usage now = usage.get();
    return now == null ? null : now.borrowed();
  }

  @Override
  public @Nullable Integer getIdle() {
    Usage now = usage.get();
    return now == null ? null : now.idle();
  }

  @Override
  public Integer getMax() {
    return max;
  }

  @Override
  public Integer getMin() {
    return 0;
  }

  @Override
  public @Nullable String getValidationQuery() {
    return null;
  }

  @Override
  public @Nullable Boolean getDefaultAutoCommit() {
    return null;
  }
}
