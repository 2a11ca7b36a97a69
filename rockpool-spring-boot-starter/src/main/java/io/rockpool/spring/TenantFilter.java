package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import io.rockpool.tenant.UnknownTenantException;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Runs each request as its tenant, and answers 404 for an unknown one. Declare it as a bean; it
 * then runs after Spring Security. Whether the caller may act for the tenant is for you to check.
 */
public final class TenantFilter extends OncePerRequestFilter {
  private final Tenants tenants;
  private final Function<HttpServletRequest, @Nullable String> tenantOf;

  /** {@code tenantOf} gives a request's tenant id, or null to run it with no tenant. */
  public TenantFilter(Tenants tenants, Function<HttpServletRequest, @Nullable String> tenantOf) {
    this.tenants = tenants;
    this.tenantOf = tenantOf;
  }

  @Override
  protected boolean shouldNotFilterAsyncDispatch() {
    return false;
  }

  @Override
  protected void doFilterInternal(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    String tenant = tenantOf.apply(request);
    if (tenant == null) {
      chain.doFilter(request, response);
      return;
    }
    try {
      tenants.run(tenant, () -> chain.doFilter(request, response));
    } catch (UnknownTenantException e) {
      response.sendError(HttpServletResponse.SC_NOT_FOUND, "Unknown tenant");
    } catch (ServletException | IOException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new ServletException(e); // Java infers Exception for two checked types
    }
  }
}
