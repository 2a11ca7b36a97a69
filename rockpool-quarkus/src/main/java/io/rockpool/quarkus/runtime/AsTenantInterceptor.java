package io.rockpool.quarkus.runtime;

import io.rockpool.quarkus.AsTenant;
import io.rockpool.quarkus.RequestTenant;
import io.rockpool.tenant.Tenants;
import jakarta.annotation.Priority;
import jakarta.interceptor.AroundInvoke;
import jakarta.interceptor.Interceptor;
import jakarta.interceptor.InvocationContext;
import org.jspecify.annotations.Nullable;

/** Its priority lies between those of security, 150, and of transactions, 200. */
@AsTenant
@Interceptor
@Priority(Interceptor.Priority.PLATFORM_BEFORE + 190)
public class AsTenantInterceptor {
  private final Tenants tenants;
  private final RequestTenant request;

  AsTenantInterceptor(Tenants tenants, RequestTenant request) {
    this.tenants = tenants;
    this.request = request;
  }

  @AroundInvoke
  @Nullable Object around(InvocationContext method) throws Exception {
    String id = tenants.current().isPresent() ? null : request.id();
    return id == null ? method.proceed() : tenants.call(id, method::proceed);
  }
}
