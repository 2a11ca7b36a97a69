package io.rockpool.tenant;

/** How a framework keeps its own state from passing between tenants. */
public interface TenantListener {

  /**
   * The calling thread has just changed tenant, perhaps from or to none.
   *
   * @return what to run on that thread when the scope ends
   */
  default Runnable switched() {
    return () -> {};
  }

  /**
   * Whether {@link #switched} sets aside the framework's thread-bound sessions. A session that is
   * used under another tenant is then one that the application passed there, and is let through.
   */
  default boolean suspendsSessions() {
    return false;
  }

  /** The tenant was offboarded: whatever is kept for it must go. Called with no tenant set. */
  default void offboarded(String tenant) {}

  /**
   * Whether the connection that the calling thread is about to borrow is for a read-only
   * transaction, and should come from the tenant's replica. Unlike {@link Tenants#readOnly}, this
   * leaves it to the framework to make the connection read-only.
   */
  default boolean prefersReplica() {
    return false;
  }

  /**
   * Whether this listener files anything under {@link Tenants#key()}. Only then do borrowed
   * connections get asked which database they are on.
   */
  default boolean usesKeys() {
    return false;
  }
}
