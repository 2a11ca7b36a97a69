package io.rockpool.tenant;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Lends connections to the current tenant's database. */
final class TenantDataSource implements DataSource {
  private final Tenants tenants;

  TenantDataSource(Tenants tenants) {
    this.tenants = tenants;
  }

  @Override
  public Connection getConnection() throws SQLException {
    return tenants.connect();
  }

  @Override
  public Connection getConnection(String user, String password) throws SQLException {
    throw unsupported("Credentials come from the TenantDirectory");
  }

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return null;
  }

  @Override
  public void setLogWriter(@Nullable PrintWriter out) {}

  @Override
  public int getLoginTimeout() {
    return 0;
  }

  @Override
  public void setLoginTimeout(int seconds) {}

  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw unsupported("Rockpool logs through SLF4J");
  }

  @Override
  public boolean isWrapperFor(Class<?> type) {
    return type.isInstance(this);
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    if (!isWrapperFor(type)) {
      throw unsupported("Not a wrapper for " + type.getName());
    }
    return type.cast(this);
  }

  private static SQLFeatureNotSupportedException unsupported(String message) {
    return new SQLFeatureNotSupportedException(message, "0A000");
  }
}
