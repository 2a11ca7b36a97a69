package io.rockpool.hibernate;

import io.rockpool.tenant.Tenants;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.hibernate.service.UnknownUnwrapTypeException;

/** Connects a session to the database of the tenant it was opened for, and to no other. */
@SuppressWarnings("serial") // Hibernate's services are Serializable in name only
final class TenantConnections implements MultiTenantConnectionProvider<Object> {
  private final TenantResolver resolver;
  private final DataSource through;

  TenantConnections(TenantResolver resolver, DataSource through) {
    this.resolver = resolver;
    this.through = through;
  }

  @Override
  public Connection getConnection(Object tenant) throws SQLException {
    Tenants tenants = resolver.tenants();
    Identifiers identifiers = resolver.identifiers();
    return tenants.dataSource().equals(through)
        ? identifiers.connect(tenant)
        : WrappedConnection.open(tenants, through, () -> identifiers.connect(tenant));
  }

  /** For schema tools, which thus work on the current tenant. */
  @Override
  public Connection getAnyConnection() throws SQLException {
    return through.getConnection();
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
