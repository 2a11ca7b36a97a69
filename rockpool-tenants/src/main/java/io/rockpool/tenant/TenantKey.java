package io.rockpool.tenant;

import java.io.Serializable;

/**
 * One life of a tenant: what to file cached data under. Every process arrives at the same key, a
 * new password keeps it, and a database or schema that is recreated or restored gets another. So
 * does one whose server has restarted, since a client cannot tell that from a restore.
 *
 * @param id the tenant id
 * @param database opaque text that stands for the cluster, database, schemas and settings
 */
public record TenantKey(String id, String database) implements Serializable {
  /** What comes before the server's start time, at the end of {@code database}. */
  static final char STARTED = '@';

  /**
   * Whether {@code other} is the key of the same tenant, database and schema during another run of
   * the server. Between the two runs, the data may or may not have been restored from a backup.
   */
  public boolean differsOnlyByRestart(TenantKey other) {
    int start = database.lastIndexOf(STARTED) + 1;
    return start > 0
        && id.equals(other.id)
        && !database.equals(other.database)
        && database.regionMatches(0, other.database, 0, start);
  }

  /** Distinct for distinct keys, because some caches keep only this text. */
  @Override
  public String toString() {
    return database + "/" + id.length() + "/" + id;
  }
}
