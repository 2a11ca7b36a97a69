package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Maps a tenant id to its connection string. It is called on the caller's thread with no tenant
 * set, and its answers are remembered, so it needs no cache of its own.
 */
@FunctionalInterface
public interface TenantDirectory {

  /** The tenant's connection string, or null if there is no such tenant. */
  @Nullable String url(String tenant) throws SQLException;

  /** Adds what the string leaves out, such as a password or a supplier of short-lived tokens. */
  default ConnectionString complete(String tenant, ConnectionString url) throws SQLException {
    return url;
  }
}
