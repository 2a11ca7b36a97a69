package io.rockpool.hibernate;

import io.rockpool.tenant.Tenants;
import org.hibernate.HibernateException;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.type.descriptor.java.JavaType;
import org.jspecify.annotations.Nullable;

/** Gives each new session the current tenant, as the kind of identifier that its factory needs. */
final class TenantResolver implements CurrentTenantIdentifierResolver<Object> {
  private final Tenants tenants;

  /** Set under this object's monitor, when the first factory's mappings are known. */
  private volatile @Nullable Identifiers identifiers;

  TenantResolver(Tenants tenants) {
    this.tenants = tenants;
  }

  Tenants tenants() {
    return tenants;
  }

  Identifiers identifiers() {
    Identifiers chosen = identifiers;
    return chosen == null ? new KeyIdentifiers(tenants) : chosen;
  }

  synchronized void useKeys() {
    if (identifiers instanceof ColumnIdentifiers) {
      throw reused();
    }
    identifiers = new KeyIdentifiers(tenants);
  }

  synchronized ColumnIdentifiers useColumns(JavaType<Object> type) {
    if (identifiers == null) {
      identifiers = new ColumnIdentifiers(tenants, type);
    }
    if (identifiers instanceof ColumnIdentifiers columns
        && columns.type().getJavaTypeClass().equals(type.getJavaTypeClass())) {
      return columns;
    }
    throw reused();
  }

  private static HibernateException reused() {
    return new HibernateException(
        "These settings already serve a factory with other @TenantId columns; call"
            + " RockpoolHibernate.settings once for each factory");
  }

  @Override
  public Object resolveCurrentTenantIdentifier() {
    return identifiers().current();
  }

  @Override
  public boolean validateExistingCurrentSessions() {
    return true;
  }
}
