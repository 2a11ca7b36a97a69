package io.rockpool.quarkus.runtime;

import io.quarkus.hibernate.orm.PersistenceUnitExtension;
import io.quarkus.hibernate.orm.runtime.tenant.TenantResolver;
import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import jakarta.inject.Singleton;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;

/** Gives each new Hibernate session an identifier for the current tenant, and follows it back. */
public abstract class SessionTenants
    implements TenantResolver, CurrentTenantIdentifierResolver<String> {
  /** Hibernate needs an identifier even for a session that has no tenant. */
  private static final String NONE = "";

  final Tenants tenants;
  final Transactions transactions;

  SessionTenants(Tenants tenants, Transactions transactions) {
    this.tenants = tenants;
    this.transactions = transactions;
  }

  abstract String identifierOf(TenantKey key);

  abstract Connection connectTo(String identifier) throws SQLException;

  @Override
  public String getDefaultTenantId() {
    return NONE;
  }

  @Override
  public String resolveTenantId() {
    TenantKey key = tenants.key();
    if (key == null) {
      return NONE;
    }
    transactions.claim(key.id());
    return identifierOf(key);
  }

  @Override
  public String resolveCurrentTenantIdentifier() {
    return resolveTenantId();
  }

  @Override
  public boolean validateExistingCurrentSessions() {
    return false;
  }

  @Override
  public boolean isRoot(String identifier) {
    return false;
  }

  Connection connect(String identifier) throws SQLException {
    if (identifier.equals(NONE)) {
      throw new SQLNonTransientConnectionException(
          "No tenant is set for this session; use @AsTenant or Tenants.run", "22004");
    }
    return connectTo(identifier);
  }

  /**
   * Hibernate files cache entries and sequence blocks under the identifier. Making that from the
   * whole key keeps them from a recreated tenant too.
   */
  @Singleton
  @PersistenceUnitExtension
  public static class ByKey extends SessionTenants {
    ByKey(Tenants tenants, Transactions transactions) {
      super(tenants, transactions);
    }

    @Override
    String identifierOf(TenantKey key) {
      return key.id().length() + "/" + key.id() + key.database();
    }

    @Override
    Connection connectTo(String identifier) throws SQLException {
      int start = identifier.indexOf('/') + 1;
      int end = start + Integer.parseInt(identifier, 0, start - 1, 10);
      TenantKey key = new TenantKey(identifier.substring(start, end), identifier.substring(end));
      return transactions.connect(key.id(), () -> tenants.connect(key));
    }
  }

  /** For {@code @TenantId} columns, into which Hibernate writes the identifier. */
  @Singleton
  @PersistenceUnitExtension
  public static class ById extends SessionTenants {
    ById(Tenants tenants, Transactions transactions) {
      super(tenants, transactions);
    }

    @Override
    String identifierOf(TenantKey key) {
      return key.id();
    }

    @Override
    Connection connectTo(String id) throws SQLException {
      return transactions.connect(id, () -> tenants.call(id, tenants.dataSource()::getConnection));
    }
  }
}
