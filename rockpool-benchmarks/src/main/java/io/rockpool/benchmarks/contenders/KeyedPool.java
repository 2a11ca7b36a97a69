package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.SQLException;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;

/** commons-pool2 lending raw connections: no wrapper, no validation, no reset. */
final class KeyedPool implements Contender {
  private final GenericKeyedObjectPool<String, Connection> pool;

  KeyedPool(int budget, int size) {
    GenericKeyedObjectPoolConfig<Connection> config = new GenericKeyedObjectPoolConfig<>();
    config.setMaxTotal(budget);
    config.setMaxTotalPerKey(size);
    config.setMaxIdlePerKey(size);
    config.setMaxWait(PeerSettings.ACQUIRE_TIMEOUT);
    config.setJmxEnabled(false);
    pool = new GenericKeyedObjectPool<>(new Logins(), config);
  }

  @Override
  public void serve(int thread, Target target, Work work)
      throws SQLException, InterruptedException {
    Connection connection;
    try {
      connection = pool.borrowObject(target.url());
    } catch (SQLException | InterruptedException e) {
      throw e;
    } catch (Exception e) {
      throw new SQLException(e);
    }
    try {
      work.run(connection);
    } finally {
      pool.returnObject(target.url(), connection);
    }
  }

  @Override
  public void close() {
    pool.close();
  }

  private static final class Logins extends BaseKeyedPooledObjectFactory<String, Connection> {
    @Override
    public Connection create(String url) throws SQLException {
      return PeerSettings.logIn(url);
    }

    @Override
    public PooledObject<Connection> wrap(Connection connection) {
      return new DefaultPooledObject<>(connection);
    }

    @Override
    public void destroyObject(String url, PooledObject<Connection> pooled) throws SQLException {
      pooled.getObject().close();
    }
  }
}
