package io.rockpool.benchmarks.contenders;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import javax.sql.DataSource;

/** HikariCP, set up to log in only on demand and to validate nothing. */
public final class HikariPools implements PoolMaker {
  private static final Logger POOL_LOG = Logger.getLogger(HikariPool.class.getName());

  static {
    // By default, a connection idle for half a second costs a round trip to validate.
    System.setProperty("com.zaxxer.hikari.aliveBypassWindowMs", "3600000");
    // A closing pool waits as long as the JVM's login timeout, which is zero after Agroal has run.
    POOL_LOG.setFilter(line -> !line.getMessage().startsWith("Timed-out waiting for add"));
  }

  private final int size;
  private final ScheduledThreadPoolExecutor housekeeping = new ScheduledThreadPoolExecutor(1);

  // Closing a pool waits for its connection adder, which sleeps 30 ms after each login. Neither a
  // request nor another pool's closing should queue behind that.
  private final ExecutorService closers = Executors.newCachedThreadPool();

  public HikariPools(int size) {
    this.size = size;
    housekeeping.setRemoveOnCancelPolicy(true);
  }

  @Override
  public DataSource make(String url) {
    HikariConfig config = new HikariConfig();
    config.setPoolName("peer"); // a generated name takes a JVM-wide lock
    config.setJdbcUrl(url);
    PeerSettings.DRIVER_PROPERTIES.forEach(config::addDataSourceProperty);
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(0);
    config.setInitializationFailTimeout(-1); // or each new pool logs in twice
    config.setKeepaliveTime(0);
    config.setConnectionTimeout(PeerSettings.ACQUIRE_TIMEOUT.toMillis());
    config.setScheduledExecutor(housekeeping);
    return new HikariDataSource(config);
  }

  @Override
  public void retire(DataSource pool) {
    closers.execute(((HikariDataSource) pool)::close);
  }

  @Override
  public void close() {
    closers.shutdown();
    try {
      closers.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    housekeeping.shutdownNow();
  }
}
