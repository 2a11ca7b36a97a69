package io.rockpool.benchmarks.jpa;

import io.rockpool.benchmarks.contenders.OnePool;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.cfg.AvailableSettings;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.AbstractDataSourceBasedMultiTenantConnectionProviderImpl;
import org.springframework.boot.hibernate.autoconfigure.HibernatePropertiesCustomizer;

/** Hibernate's own hooks for multi-tenancy, over one pool that sets the tenant on each borrow. */
@SuppressWarnings("serial") // Hibernate's services are Serializable in name only
final class PeerTenants extends AbstractDataSourceBasedMultiTenantConnectionProviderImpl<String>
    implements CurrentTenantIdentifierResolver<String>, HibernatePropertiesCustomizer {
  /** Spring Data opens sessions at startup, which touch no table. */
  private static final String NONE = "none";

  @SuppressWarnings("ThreadLocalUsage") // each application has tenants of its own
  private final ThreadLocal<String> current = ThreadLocal.withInitial(() -> NONE);

  private final OnePool pool;

  PeerTenants(OnePool pool) {
    this.pool = pool;
  }

  <T> T call(String tenant, Supplier<T> work) {
    current.set(tenant);
    try {
      return work.get();
    } finally {
      current.set(NONE);
    }
  }

  @Override
  public void customize(Map<String, Object> settings) {
    settings.put(AvailableSettings.MULTI_TENANT_CONNECTION_PROVIDER, this);
    settings.put(AvailableSettings.MULTI_TENANT_IDENTIFIER_RESOLVER, this);
  }

  @Override
  public String resolveCurrentTenantIdentifier() {
    return current.get();
  }

  @Override
  public boolean validateExistingCurrentSessions() {
    return false;
  }

  @Override
  public Connection getConnection(String tenant) throws SQLException {
    return pool.borrow(tenant);
  }

  @Override
  public void releaseConnection(String tenant, Connection connection) throws SQLException {
    pool.release(connection);
  }

  @Override
  protected DataSource selectAnyDataSource() {
    return pool.dataSource();
  }

  @Override
  protected DataSource selectDataSource(String tenant) {
    return pool.dataSource();
  }
}
