package io.rockpool.example.quarkus;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.TenantDirectory;
import jakarta.inject.Singleton;
import java.sql.SQLException;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** The one bean that Rockpool needs: where each tenant's data is. */
@Singleton
class Directory implements TenantDirectory {
  private final PoolRegistry pools;
  private final String url;

  Directory(PoolRegistry pools, @ConfigProperty(name = "database.url") String url) {
    this.pools = pools;
    this.url = url;
  }

  @Override
  public @Nullable String url(String tenant) throws SQLException {
    try (Database db = pools.connect(url)) {
      return db.queryOne("select id from tenant where id = ?", tenant).isPresent() ? url : null;
    }
  }

  @Override
  public ConnectionString complete(String tenant, ConnectionString parsed) {
    return parsed.withSetting("app.tenant", tenant);
  }
}
