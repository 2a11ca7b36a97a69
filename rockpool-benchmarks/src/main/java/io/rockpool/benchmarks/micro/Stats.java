package io.rockpool.benchmarks.micro;

import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** A snapshot of a registry with default settings. */
@State(Scope.Benchmark)
public class Stats {
  static final int MOST_POOLS = 1_000;

  private final PoolRegistry registry = PoolRegistry.builder().build();

  @Param({"10", "" + MOST_POOLS})
  int pools;

  @Setup
  public void fill() throws SQLException {
    for (String url : Micro.urls(pools)) {
      registry.connect(url).close();
    }
    if (registry.stats().pools() != pools) {
      throw new IllegalStateException(registry.stats().pools() + " pools instead of " + pools);
    }
  }

  @Benchmark
  public RegistryStats rockpool() {
    return registry.stats();
  }

  @TearDown
  public void close() {
    registry.close();
  }
}
