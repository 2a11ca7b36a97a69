package io.rockpool.quarkus.runtime;

import io.rockpool.internal.jdbc.DataSourceBase;
import io.rockpool.tenant.Tenants;
import jakarta.annotation.Priority;
import jakarta.enterprise.inject.Alternative;
import jakarta.inject.Singleton;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * The current tenant's connections, inside the current transaction. It outranks a default Agroal
 * source, so that nothing reaches the catalog believing that it is a tenant.
 */
@Singleton
@Alternative
@Priority(1)
public class EnlistingDataSource extends DataSourceBase {
  private final Tenants tenants;
  private final Transactions transactions;

  EnlistingDataSource(Tenants tenants, Transactions transactions) {
    this.tenants = tenants;
    this.transactions = transactions;
  }

  @Override
  public Connection getConnection() throws SQLException {
    DataSource source = tenants.dataSource();
    String tenant = tenants.current().orElse(null);
    // With no tenant, the source says so.
    return tenant == null
        ? source.getConnection()
        : transactions.connect(tenant, source::getConnection);
  }
}
