package io.rockpool.tenant;

import java.io.Serializable;

/**
 * One life of a tenant: what to file cached data under. Every process arrives at the same key, a
 * new password keeps it, and a database or schema that is dropped and recreated gets another.
 *
 * @param id the tenant id
 * @param database the server's identifiers of the cluster, database and schema
 */
public record TenantKey(String id, String database) implements Serializable {

  /** Distinct for distinct keys, because some caches keep only this text. */
  @Override
  public String toString() {
    return database + "/" + id.length() + "/" + id;
  }
}
