package io.rockpool.quarkus.runtime;

import io.quarkus.arc.Arc;
import io.quarkus.arc.impl.LazyValue;
import jakarta.enterprise.inject.Any;
import java.sql.Connection;
import java.sql.SQLException;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.hibernate.service.UnknownUnwrapTypeException;

/** Takes the place of Quarkus's provider, which remembers every identifier for good. */
@SuppressWarnings("serial") // Hibernate's services are Serializable in name only
final class SessionConnections implements MultiTenantConnectionProvider<String> {
  /** This object is made before any bean exists. */
  private final LazyValue<SessionTenants> tenants =
      new LazyValue<>(
          () -> Arc.container().instance(SessionTenants.class, Any.Literal.INSTANCE).get());

  @Override
  public Connection getConnection(String identifier) throws SQLException {
    return tenants.get().connect(identifier);
  }

  /** For schema tools, which thus work on the current tenant. */
  @Override
  public Connection getAnyConnection() throws SQLException {
    return getConnection(tenants.get().resolveTenantId());
  }

  @Override
  public void releaseConnection(String identifier, Connection connection) throws SQLException {
    connection.close();
  }

  @Override
  public void releaseAnyConnection(Connection connection) throws SQLException {
    connection.close();
  }

  /** The transaction keeps the connection, so Hibernate gets the same one again. */
  @Override
  public boolean supportsAggressiveRelease() {
    return true;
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
