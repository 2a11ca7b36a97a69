package io.rockpool.benchmarks.contenders;

import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * Agroal. By default it validates nothing, keeps no minimum and logs in on the caller's thread, and
 * with no timer set a pool starts no thread.
 */
public final class AgroalPools implements PoolMaker {
  private final int size;

  public AgroalPools(int size) {
    this.size = size;
  }

  @Override
  public DataSource make(String url) {
    var config = new AgroalDataSourceConfigurationSupplier();
    var logins =
        config
            .connectionPoolConfiguration()
            .maxSize(size)
            .acquisitionTimeout(PeerSettings.ACQUIRE_TIMEOUT)
            .connectionFactoryConfiguration()
            .jdbcUrl(url);
    PeerSettings.DRIVER_PROPERTIES.forEach(logins::jdbcProperty);
    // AgroalDataSource.from would scan the class path for a provider at every new pool.
    return new io.agroal.pool.DataSource(config.get());
  }

  /** Callers inside Agroal spin while another logs in for them, which starves the server of CPU. */
  @Override
  public void prime(DataSource pool) throws SQLException {
    pool.getConnection().close();
  }

  @Override
  public void retire(DataSource pool) {
    ((AgroalDataSource) pool).close();
  }

  @Override
  public void close() {}
}
