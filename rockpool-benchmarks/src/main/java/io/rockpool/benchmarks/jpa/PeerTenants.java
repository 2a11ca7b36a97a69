package io.rockpool.benchmarks.jpa;

import static java.util.Objects.requireNonNull;

import io.rockpool.benchmarks.contenders.OnePool;
import io.rockpool.benchmarks.contenders.Target;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Has a peer's pool set the thread's tenant at the start of each of Spring's transactions. */
final class PeerTenants implements TransactionExecutionListener {
  @SuppressWarnings("ThreadLocalUsage") // each application has tenants of its own
  private final ThreadLocal<Target> current = new ThreadLocal<>();

  private final OnePool pool;

  PeerTenants(OnePool pool) {
    this.pool = pool;
  }

  void run(Target target, Runnable work) {
    current.set(target);
    work.run();
  }

  @Override
  public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
    if (failure != null) {
      return;
    }
    Connection connection = DataSourceUtils.getConnection(pool.dataSource());
    try {
      pool.begin(connection, requireNonNull(current.get()));
    } catch (SQLException e) {
      throw new UncategorizedSQLException("Setting the tenant", null, e);
    } finally {
      DataSourceUtils.releaseConnection(connection, pool.dataSource());
    }
  }
}
