package io.rockpool.example.quarkus;

import io.rockpool.quarkus.RequestTenant;
import jakarta.inject.Singleton;
import jakarta.ws.rs.core.HttpHeaders;
import org.jspecify.annotations.Nullable;

/** A real service takes the tenant from the authenticated caller, not from a bare header. */
@Singleton
class HeaderTenant implements RequestTenant {
  private final HttpHeaders headers;

  HeaderTenant(HttpHeaders headers) {
    this.headers = headers;
  }

  @Override
  public @Nullable String id() {
    return headers.getHeaderString("X-Tenant");
  }
}
