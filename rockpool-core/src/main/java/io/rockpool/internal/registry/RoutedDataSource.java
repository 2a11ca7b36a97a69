package io.rockpool.internal.registry;

import io.rockpool.RegistryStats;
import io.rockpool.internal.jdbc.Borrow;
import io.rockpool.internal.jdbc.DataSourceBase;
import io.rockpool.internal.target.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** Borrows from whichever pool its router names at the moment. */
public final class RoutedDataSource extends DataSourceBase {
  /** Names the target of one call. */
  public interface Router {
    Source source() throws SQLException;
  }

  private final Registry registry;
  private final Router router;
  private final String label;
  private final @Nullable String tenant;

  public RoutedDataSource(Registry registry, Router router, String label, @Nullable String tenant) {
    this.registry = registry;
    this.router = router;
    this.label = label;
    this.tenant = tenant;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // every borrower reads the profile, so writes are costly
  public Connection getConnection() throws SQLException {
    PoolEntry entry;
    try {
      entry = registry.borrow(router.source());
    } catch (SQLTransientConnectionException e) {
      String message = Log.name(String.valueOf(e.getMessage()), tenant);
      throw tenant == null
          ? e
          : new SQLTransientConnectionException(message, e.getSQLState(), e.getCause());
    }
    entry.borrower.tenant = tenant;
    Profile profile = registry.pools.profileOf(entry.slot.pool());
    if (tenant != null && profile.tenant != tenant) {
      profile.tenant = tenant;
    }
    return Borrow.open(entry);
  }

  public RegistryStats.Pool stats() throws SQLException {
    return Snapshots.take(registry, registry.access(router.source()));
  }

  @Override
  public String toString() {
    return "DataSource[" + label + "]";
  }
}
