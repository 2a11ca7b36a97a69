package io.rockpool.internal.registry;

import io.rockpool.internal.jdbc.Borrow;
import io.rockpool.internal.jdbc.DataSourceBase;
import io.rockpool.internal.target.Source;
import java.sql.Connection;
import java.sql.SQLException;

/** Borrows from whichever pool its router names at the moment. */
public final class RoutedDataSource extends DataSourceBase {
  /** Names the target of one call. */
  public interface Router {
    Source source() throws SQLException;
  }

  private final Registry registry;
  private final Router router;
  private final String label;

  public RoutedDataSource(Registry registry, Router router, String label) {
    this.registry = registry;
    this.router = router;
    this.label = label;
  }

  @Override
  public Connection getConnection() throws SQLException {
    return Borrow.open(registry.borrow(router.source()));
  }

  @Override
  public String toString() {
    return "DataSource[" + label + "]";
  }
}
