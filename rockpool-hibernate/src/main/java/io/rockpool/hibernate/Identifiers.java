package io.rockpool.hibernate;

import io.rockpool.tenant.TenantException;
import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Objects;

/** What one factory gives Hibernate as a session's tenant identifier, and where that leads. */
sealed interface Identifiers permits KeyIdentifiers, ColumnIdentifiers {

  /** Frameworks open sessions before any tenant is set. Those get one too, and no connection. */
  Object current();

  Connection connect(Object identifier) throws SQLException;

  static SQLException noTenant() {
    return new SQLNonTransientConnectionException(
        "No tenant is set for this session; open it inside Tenants.run or Tenants.call, and leave"
            + " its tenant identifier to Rockpool",
        "22004");
  }

  static TenantKey keyOf(Tenants tenants, String id) {
    return tenants.call(id, () -> Objects.requireNonNull(tenants.key()));
  }

  /**
   * The key that has taken the place of {@code old}, after connecting by that one failed.
   *
   * @throws SQLException {@code failure}, if it had another cause
   */
  static TenantKey newKey(Tenants tenants, TenantKey old, SQLException failure)
      throws SQLException {
    if ("57P03".equals(failure.getSQLState())) {
      try {
        TenantKey current = keyOf(tenants, old.id());
        if (!current.equals(old)) {
          return current;
        }
      } catch (TenantException e) {
        failure.addSuppressed(e);
      }
    }
    throw failure;
  }
}
