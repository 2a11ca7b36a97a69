package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The drains of one offboarding, which share its timeout and are lifted together. */
final class Drains implements AutoCloseable {
  private final PoolRegistry pools;
  private final Duration timeout;
  private final List<Drain> open = new ArrayList<>();

  Drains(PoolRegistry pools, Duration timeout) {
    this.pools = pools;
    this.timeout = timeout;
  }

  void drain(Collection<ConnectionString> urls) throws SQLException {
    long start = System.nanoTime();
    Duration left = timeout;
    for (ConnectionString url : urls) {
      open.add(pools.drain(url, left));
      left = timeout.minusNanos(System.nanoTime() - start);
      left = left.isNegative() ? Duration.ZERO : left;
    }
  }

  @Override
  public void close() {
    open.forEach(Drain::close);
  }
}
