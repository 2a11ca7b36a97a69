package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The drains of one offboarding, which share its timeout and are lifted together. */
final class Drains implements AutoCloseable {
  private static final Duration CLEARING_WAIT = Duration.ofMillis(500);

  private final PoolRegistry pools;
  private final Duration timeout;
  private final long start = System.nanoTime();
  private final List<Drain> open = new ArrayList<>();

  Drains(PoolRegistry pools, Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("timeout must not be negative: " + timeout);
    }
    this.pools = pools;
    this.timeout = timeout;
  }

  /**
   * Drains the tenant that {@code url} selects, or the whole database if it selects none.
   *
   * @param hasNeighbours whether other tenants are known to be in that database
   */
  void drain(ConnectionString url, boolean hasNeighbours) throws SQLException {
    if (Answer.selectors(url).isEmpty()) {
      open.add(pools.drain(url, left()));
      return;
    }
    open.add(pools.drainTarget(url, left()));
    if (!hasNeighbours) {
      closeOtherConnections(url);
    }
  }

  /**
   * A tenant with a database of its own may name a schema too, and that database is about to be
   * dropped. A migration tool's idle connection would prevent that. The drain is lifted at once,
   * since the database may just as well hold the catalog that the removal needs.
   */
  private void closeOtherConnections(ConnectionString url) throws SQLException {
    Duration left = left();
    try {
      pools.drain(url, left.compareTo(CLEARING_WAIT) < 0 ? left : CLEARING_WAIT).close();
    } catch (SQLTimeoutException stillInUse) {
      // Somebody else is working there, so the database is shared after all.
    }
  }

  private Duration left() {
    Duration left = timeout.minusNanos(System.nanoTime() - start);
    return left.isNegative() ? Duration.ZERO : left;
  }

  @Override
  public void close() {
    open.forEach(Drain::close);
  }
}
