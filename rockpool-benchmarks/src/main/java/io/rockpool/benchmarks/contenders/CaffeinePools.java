package io.rockpool.benchmarks.contenders;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Pools in a size-bounded Caffeine cache. Caffeine also evicts pools that are in use, and closing
 * those would fail their requests. So the last user closes an evicted pool, and a request that
 * finds one already closed asks the cache again.
 */
final class CaffeinePools implements Contender {
  private final PoolMaker maker;
  private final LoadingCache<String, Shared> cache;

  CaffeinePools(PoolMaker maker, int capacity) {
    this.maker = maker;
    cache =
        Caffeine.newBuilder()
            .maximumSize(capacity)
            .executor(
                Runnable::run) // on busy cores, evicting in the background overruns the budget
            .<String, Shared>removalListener(
                (url, shared, cause) -> requireNonNull(shared).release())
            .build(url -> new Shared(new LazyPool(maker, url)));
  }

  @Override
  public void serve(int thread, Target target, Work work) throws SQLException {
    Shared shared;
    do {
      shared = cache.get(target.url());
    } while (!shared.retain());
    try (Connection connection = shared.pool.getConnection()) {
      work.run(connection);
    } finally {
      shared.release();
    }
  }

  @Override
  public void close() {
    cache.invalidateAll();
    maker.close();
  }

  private static final class Shared {
    final LazyPool pool;
    private final AtomicInteger references = new AtomicInteger(1); // the first is the cache's

    Shared(LazyPool pool) {
      this.pool = pool;
    }

    boolean retain() {
      return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
      if (references.decrementAndGet() == 0) {
        pool.retire();
      }
    }
  }
}
