package io.rockpool.tenant;

import io.rockpool.internal.jdbc.DataSourceBase;
import java.sql.Connection;
import java.sql.SQLException;

/** Lends connections to the current tenant's database. */
final class TenantDataSource extends DataSourceBase {
  private final Tenants tenants;

  TenantDataSource(Tenants tenants) {
    this.tenants = tenants;
  }

  @Override
  public Connection getConnection() throws SQLException {
    return tenants.connect();
  }
}
