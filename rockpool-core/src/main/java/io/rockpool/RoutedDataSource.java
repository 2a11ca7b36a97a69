package io.rockpool;

import io.rockpool.jdbc.Lease;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Supplier;

/** Borrows from whichever pool its supplier names at the moment. */
final class RoutedDataSource extends DataSourceBase {
  private final Engine engine;
  private final Supplier<?> target;
  private final String label;

  RoutedDataSource(Engine engine, Supplier<?> target, String label) {
    this.engine = engine;
    this.target = target;
    this.label = label;
  }

  @Override
  public Connection getConnection() throws SQLException {
    Object source = target.get();
    if (!(source instanceof String || source instanceof ConnectionString)) {
      throw Failures.noTarget(source);
    }
    return Lease.open(engine.borrow(source));
  }

  @Override
  public String toString() {
    return "DataSource[" + label + "]";
  }
}
