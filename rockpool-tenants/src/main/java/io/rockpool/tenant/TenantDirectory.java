package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Maps a tenant id to its connection string. It is called on the caller's thread with no tenant
 * set, and its answers are remembered, so it needs no cache of its own.
 */
@FunctionalInterface
public interface TenantDirectory {

  /**
   * The tenant's connection string, or null if there is no such tenant. An exception means that the
   * directory is out of order, and its last answer is then used for a while.
   *
   * @throws TenantPausedException to say that the tenant must do no work for now
   */
  @Nullable String url(String tenant) throws SQLException;

  /**
   * The connection string of the tenant's read replica, or null if it has none. Read-only
   * transactions go there.
   */
  default @Nullable String replicaUrl(String tenant) throws SQLException {
    return null;
  }

  /**
   * Adds what a string leaves out, such as a password or a supplier of short-lived tokens. It is
   * called for the replica's string too.
   */
  default ConnectionString complete(String tenant, ConnectionString url) throws SQLException {
    return url;
  }

  /** The ids of all tenants, for {@link Tenants#job()}. It is asked anew for each run. */
  default Collection<String> ids() throws SQLException {
    throw new SQLFeatureNotSupportedException(
        "The TenantDirectory does not list its tenants; override ids(), or name them", "0A000");
  }
}
