package io.rockpool.benchmarks.micro;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.rockpool.benchmarks.contenders.AgroalPools;
import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.benchmarks.contenders.HikariPools;
import io.rockpool.benchmarks.contenders.PoolMaker;
import java.util.concurrent.ExecutionException;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/**
 * A peer at its fastest: the cache holds as many pools as Rockpool does by default, so it evicts
 * nothing here, and requests pay for no guard against eviction.
 */
@State(Scope.Benchmark)
public abstract class PeerCache {
  final LoadingCache<String, DataSource> pools;
  private final PoolMaker maker;

  PeerCache(PoolMaker maker) {
    this.maker = maker;
    pools = Caffeine.newBuilder().maximumSize(1_000).build(maker::make);
  }

  @Setup
  public void fill(BenchmarkParams run) throws InterruptedException, ExecutionException {
    Borrow.fill(run, pools::get);
  }

  @TearDown
  public void close() {
    pools.asMap().values().forEach(maker::retire);
    maker.close();
  }

  /** HikariCP in Caffeine. */
  public static class Hikari extends PeerCache {
    public Hikari() {
      super(new HikariPools(Entrant.USUAL_SIZE));
    }
  }

  /** Agroal in Caffeine. */
  public static class Agroal extends PeerCache {
    public Agroal() {
      super(new AgroalPools(Entrant.USUAL_SIZE));
    }
  }
}
