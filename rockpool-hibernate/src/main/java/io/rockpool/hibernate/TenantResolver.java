package io.rockpool.hibernate;

import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import java.util.Objects;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;

/**
 * Hibernate files cache entries and sequence blocks under the tenant identifier. Giving it the
 * {@link TenantKey} rather than the id keeps them from a recreated tenant too.
 */
record TenantResolver(Tenants tenants) implements CurrentTenantIdentifierResolver<TenantKey> {

  /** Frameworks open sessions before any tenant is set. Those get no connection. */
  static final TenantKey NONE = new TenantKey("", "none");

  @Override
  public TenantKey resolveCurrentTenantIdentifier() {
    return Objects.requireNonNullElse(tenants.key(), NONE);
  }

  @Override
  public boolean validateExistingCurrentSessions() {
    return true;
  }
}
