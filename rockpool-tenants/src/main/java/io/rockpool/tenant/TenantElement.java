package io.rockpool.tenant;

import java.util.Objects;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.ThreadContextElement;
import org.jspecify.annotations.Nullable;

/**
 * Gives a Kotlin coroutine and its children a tenant, on whichever thread they resume. It needs
 * {@code kotlinx-coroutines-core}.
 *
 * <pre>{@code
 * withContext(Dispatchers.IO + TenantElement(tenants, "acme")) { orders.add(order) }
 * }</pre>
 *
 * <p>It may run on an event loop, so it never asks the directory. The first borrow does.
 */
public final class TenantElement extends AbstractCoroutineContextElement
    implements ThreadContextElement<TenantScope> {
  private record KeyOf(Tenants tenants) implements CoroutineContext.Key<TenantElement> {}

  private final Scopes scopes;
  private final @Nullable Tenant tenant;

  /** For the tenant that is current now, or for none. */
  public TenantElement(Tenants tenants) {
    this(tenants, tenants.scopes.capture());
  }

  /** For the tenant with that id. */
  public TenantElement(Tenants tenants, String tenant) {
    this(tenants, tenants.answers.tenant(Objects.requireNonNull(tenant, "tenant")));
  }

  private TenantElement(Tenants tenants, @Nullable Tenant tenant) {
    super(new KeyOf(tenants));
    this.scopes = tenants.scopes;
    this.tenant = tenant;
  }

  @Override
  public TenantScope updateThreadContext(CoroutineContext context) {
    return scopes.open(tenant, Scope.Kind.COROUTINE);
  }

  @Override
  public void restoreThreadContext(CoroutineContext context, TenantScope scope) {
    scope.close();
  }
}
