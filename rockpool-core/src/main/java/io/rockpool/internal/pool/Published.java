package io.rockpool.internal.pool;

import io.rockpool.internal.target.PoolKey;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** What any thread may read without the lock. Except for the counters, writing needs the lock. */
final class Published {
  /** Includes pools that are not admitted, while a request, handle or slot refers to them. */
  final Map<PoolKey, Pool> pools = new ConcurrentHashMap<>();

  final Counters counters = new Counters();
  final AtomicInteger waiting = new AtomicInteger();

  /** Whether there are more than {@code maxPools} pools. */
  volatile boolean overfull;

  volatile long reviewedAt;
  volatile boolean closed;

  /** Only {@link Budget#wanted} may be read without the lock. */
  final Budget total;

  Published(int maxConnections) {
    total = new Budget(maxConnections, false);
  }
}
