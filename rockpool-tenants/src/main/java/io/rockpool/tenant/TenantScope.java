package io.rockpool.tenant;

import java.lang.ref.Reference;

/**
 * Keeps a tenant set on one thread until it is closed, for code that cannot be a lambda.
 *
 * <p>A scope that is never closed is ended and logged as an error when the scope around it ends, or
 * once the garbage collector finds that nobody can close it any more.
 */
public final class TenantScope implements AutoCloseable {
  private final Scopes scopes;
  private final Scope scope;

  TenantScope(Scopes scopes, Scope scope) {
    this.scopes = scopes;
    this.scope = scope;
  }

  /**
   * Returns the thread to the tenant that it had. A second call does nothing.
   *
   * @throws IllegalStateException if another thread opened this scope; that thread loses the tenant
   *     all the same
   */
  @Override
  public void close() {
    try {
      scopes.close(scope);
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
