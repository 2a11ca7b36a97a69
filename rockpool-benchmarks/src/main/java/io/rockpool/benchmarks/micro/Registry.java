package io.rockpool.benchmarks.micro;

import io.rockpool.PoolRegistry;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** A registry with default settings, apart from a budget under which no connection has to move. */
@State(Scope.Benchmark)
public class Registry {
  static final int BUDGET = 320;

  final PoolRegistry pools = PoolRegistry.builder().maxConnectionsPerServer(BUDGET).build();

  @TearDown
  public void close() {
    pools.close();
  }
}
