package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import java.util.Deque;
import javax.sql.DataSource;

/** Knows the kinds of resource that Spring binds to a thread, and that belong to one tenant. */
class TenantResources {
  boolean belongsToTenant(Object key, Tenants tenants) {
    return key instanceof DataSource source && tenants.isBehind(source);
  }

  /** Gives the new tenant its own stand-in for a resource just set aside, if it needs one. */
  void replace(Object key, Object resource, Deque<Runnable> undo) {}

  /** Makes a resource that outlives transactions give back its connection, if it holds one. */
  void disconnect(Object key) {}

  /**
   * Keeps what the resource reads out of shared caches.
   *
   * @return what undoes that
   */
  Runnable stopCaching(Object key) {
    return () -> {};
  }
}
