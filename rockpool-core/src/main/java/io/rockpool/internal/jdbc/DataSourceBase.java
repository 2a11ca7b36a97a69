package io.rockpool.internal.jdbc;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLNonTransientException;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** All of a {@link DataSource} but {@link #getConnection()}. */
public abstract class DataSourceBase implements DataSource {
  @Override
  public final Connection getConnection(String user, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException(
        "A login is part of the target. Use ConnectionString.withUser and withPassword.", "0A000");
  }

  @Override
  public final int getLoginTimeout() {
    return 0;
  }

  /** Accepted, since frameworks call it, and ignored: the registry's acquireTimeout applies. */
  @Override
  public final void setLoginTimeout(int seconds) {}

  @Override
  public final @Nullable PrintWriter getLogWriter() {
    return null;
  }

  /** Accepted, since frameworks call it, and ignored: Rockpool logs through SLF4J. */
  @Override
  public final void setLogWriter(@Nullable PrintWriter writer) {}

  @Override
  public final Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException("Rockpool logs through SLF4J.", "0A000");
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) {
    return type.isInstance(this);
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    if (!isWrapperFor(type)) {
      throw new SQLNonTransientException("This DataSource is no " + type.getName() + ".", "0A000");
    }
    return type.cast(this);
  }
}
