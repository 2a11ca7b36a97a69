package io.rockpool.tenant;

import io.micrometer.context.ThreadLocalAccessor;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lets Micrometer's context propagation, and so Reactor, carry the tenant's id. It needs {@code
 * io.micrometer:context-propagation}.
 *
 * <pre>{@code
 * ContextRegistry.getInstance().registerThreadLocalAccessor(new TenantAccessor(tenants));
 * }</pre>
 *
 * <p>It may run on an event loop, so it never asks the directory. The first borrow does.
 */
public final class TenantAccessor implements ThreadLocalAccessor<String> {
  /** The key of the tenant's id in a context, such as Reactor's. */
  public static final String KEY = "rockpool.tenant";

  private final Tenants tenants;

  /** Carries the tenant of {@code tenants}. */
  public TenantAccessor(Tenants tenants) {
    this.tenants = Objects.requireNonNull(tenants, "tenants");
  }

  @Override
  public Object key() {
    return KEY;
  }

  @Override
  public @Nullable String getValue() {
    Tenant tenant = tenants.scopes.own();
    return tenant == null ? null : tenant.id;
  }

  @Override
  public void setValue(String id) {
    tenants.scopes.propagate(tenants.answers.tenant(id));
  }

  @Override
  public void setValue() {
    tenants.scopes.propagate(null);
  }

  @Override
  public void restore(String previous) {
    restore();
  }

  @Override
  public void restore() {
    tenants.scopes.endPropagated();
  }
}
