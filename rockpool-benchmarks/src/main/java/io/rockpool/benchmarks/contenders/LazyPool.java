package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A pool that its first caller makes, so that no lock of a cache is held meanwhile. */
final class LazyPool {
  private final PoolMaker maker;
  private final String url;
  private volatile @Nullable DataSource pool; // written under this object's lock

  LazyPool(PoolMaker maker, String url) {
    this.maker = maker;
    this.url = url;
  }

  Connection getConnection() throws SQLException {
    DataSource made = pool;
    return (made != null ? made : make()).getConnection();
  }

  private synchronized DataSource make() throws SQLException {
    DataSource made = pool;
    if (made == null) {
      made = maker.make(url);
      maker.prime(made);
      pool = made;
    }
    return made;
  }

  /** Call once, when nobody is using it. */
  void retire() {
    DataSource made = pool;
    if (made != null) {
      maker.retire(made);
    }
  }
}
