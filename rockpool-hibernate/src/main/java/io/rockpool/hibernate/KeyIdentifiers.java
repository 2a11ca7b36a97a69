package io.rockpool.hibernate;

import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;

/**
 * Hibernate files cache entries and sequence blocks under the tenant identifier. Giving it the
 * {@link TenantKey} rather than the id keeps them from a recreated tenant too.
 */
record KeyIdentifiers(Tenants tenants) implements Identifiers {
  static final TenantKey NONE = new TenantKey("", "none");

  @Override
  public Object current() {
    return new SessionKey(Objects.requireNonNullElse(tenants.key(), NONE));
  }

  @Override
  public Connection connect(Object identifier) throws SQLException {
    if (identifier instanceof TenantKey given) {
      return tenants.connect(given);
    }
    if (!(identifier instanceof SessionKey session) || session.key().equals(NONE)) {
      throw Identifiers.noTenant();
    }
    try {
      return tenants.connect(session.key());
    } catch (SQLException failure) {
      TenantKey newer = Identifiers.newKey(tenants, session.key(), failure);
      if (!session.tryFollow(newer)) {
        throw failure;
      }
      return tenants.connect(newer);
    } finally {
      session.use();
    }
  }
}
