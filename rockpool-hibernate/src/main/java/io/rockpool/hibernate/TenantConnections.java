package io.rockpool.hibernate;

import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.hibernate.service.UnknownUnwrapTypeException;

/** Connects a session to the database of the tenant it was opened for, and to no other. */
@SuppressWarnings("serial") // Hibernate's services are Serializable in name only
final class TenantConnections implements MultiTenantConnectionProvider<Object> {
  private final Tenants tenants;

  TenantConnections(Tenants tenants) {
    this.tenants = tenants;
  }

  @Override
  public Connection getConnection(Object tenant) throws SQLException {
    if (tenant instanceof TenantKey key && !key.equals(TenantResolver.NONE)) {
      return tenants.connect(key);
    }
    throw new SQLNonTransientConnectionException(
        "No tenant is set for this session; open it inside Tenants.run or Tenants.call, and leave"
            + " its tenant identifier to Rockpool",
        "22004");
  }

  /** For schema tools, which thus work on the current tenant. */
  @Override
  public Connection getAnyConnection() throws SQLException {
    return tenants.dataSource().getConnection();
  }

  @Override
  public void releaseConnection(Object tenant, Connection connection) throws SQLException {
    connection.close();
  }

  @Override
  public void releaseAnyConnection(Connection connection) throws SQLException {
    connection.close();
  }

  @Override
  public boolean supportsAggressiveRelease() {
    return false;
  }

  @Override
  public boolean isUnwrappableAs(Class<?> type) {
    return type.isInstance(this);
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    if (!isUnwrappableAs(type)) {
      throw new UnknownUnwrapTypeException(type);
    }
    return type.cast(this);
  }
}
