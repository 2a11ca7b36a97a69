package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * What the directory said about a tenant, ready to borrow from.
 *
 * @param identity shared by all tenants in the primary's database
 * @param askedAt when the lookup began, by the clock of {@link Answers}
 * @param generation the tenant's generation when the lookup began
 */
record Answer(
    ConnectionString url,
    DataSource source,
    DatabaseIdentity identity,
    @Nullable Replica replica,
    long askedAt,
    long generation) {

  /** A read replica, with the backoff that all tenants on its server share. */
  record Replica(ConnectionString url, DataSource source, Backoff server) {}

  /** The settings by which {@code url} picks one tenant among those of its database, sorted. */
  static Map<String, String> selectors(ConnectionString url) {
    Map<String, String> settings = new TreeMap<>(url.sessionSettings());
    settings.remove("application_name");
    return settings;
  }

  /** The primary's string, and the replica's if there is one. */
  List<ConnectionString> urls() {
    return replica == null ? List.of(url) : List.of(url, replica.url());
  }
}
