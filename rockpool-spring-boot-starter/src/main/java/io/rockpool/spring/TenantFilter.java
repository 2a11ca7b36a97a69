package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import io.rockpool.tenant.UnknownTenantException;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Runs each request as its tenant. Declare it as a bean; it then runs after Spring Security.
 * Whether the caller may act for the tenant is for you to check.
 *
 * <p>Where the application does not handle the failure itself, the filter answers 404 for an
 * unknown tenant, 400 if a request without a tenant needs a connection, and 503 with {@code
 * Retry-After} if no connection can be had for now.
 */
public final class TenantFilter extends OncePerRequestFilter {
  private static final String NO_TENANT = "22004";
  private static final String RETRY_AFTER_SECONDS = "1";

  /** Bounds the search of a chain of causes, which can be circular. */
  private static final int MAX_CAUSES = 50;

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
    try {
      if (tenant == null) {
        chain.doFilter(request, response);
      } else {
        tenants.run(tenant, () -> chain.doFilter(request, response));
      }
    } catch (ServletException | IOException | RuntimeException e) {
      if (response.isCommitted() || !answer(e, tenant != null, response)) {
        throw e;
      }
    } catch (Exception e) {
      throw new ServletException(e); // Java infers Exception for two checked types
    }
  }

  /** Sends the status for {@code failure}, or returns false if it is not one of Rockpool's. */
  private boolean answer(Throwable failure, boolean hasTenant, HttpServletResponse response)
      throws IOException {
    Throwable cause = failure;
    for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
      if (cause instanceof UnknownTenantException) {
        response.sendError(HttpServletResponse.SC_NOT_FOUND, "Unknown tenant");
        return true;
      }
      if (!hasTenant
          && cause instanceof SQLNonTransientConnectionException refusal
          && NO_TENANT.equals(refusal.getSQLState())) {
        response.sendError(HttpServletResponse.SC_BAD_REQUEST, "The request names no tenant");
        return true;
      }
      if (cause instanceof SQLTransientConnectionException) {
        // The cause names hosts and users, so it goes to the log and not to the caller.
        logger.warn("Answering 503: " + cause.getMessage());
        response.setHeader(HttpHeaders.RETRY_AFTER, RETRY_AFTER_SECONDS);
        response.sendError(HttpServletResponse.SC_SERVICE_UNAVAILABLE, "Try again later");
        return true;
      }
    }
    return false;
  }
}
