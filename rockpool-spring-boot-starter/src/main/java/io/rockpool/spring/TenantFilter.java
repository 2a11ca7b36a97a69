package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLTransientConnectionException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.ErrorResponse;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Runs each request as its tenant. Declare it as a bean; it then runs after Spring Security.
 * Whether the caller may act for the tenant is for you to check.
 *
 * <p>Where the application does not handle the failure itself, the filter answers 404 for an
 * unknown tenant, 400 if a request without a tenant needs a connection, and 503 with {@code
 * Retry-After} if the tenant is paused or no connection can be had for now.
 */
public sealed class TenantFilter extends OncePerRequestFilter permits EarlyTenantFilter {
  private static final String RETRY_AFTER_SECONDS = "1";

  private final Tenants tenants;
  private final Function<HttpServletRequest, @Nullable String> tenantOf;

  /** {@code tenantOf} gives a request's tenant id, or null to run it with no tenant. */
  public TenantFilter(Tenants tenants, Function<HttpServletRequest, @Nullable String> tenantOf) {
    this.tenants = tenants;
    this.tenantOf = tenantOf;
  }

  /**
   * A filter that runs before Spring Security, so that users can be kept in the tenant's tables. It
   * ties each HTTP session to the first tenant that uses it, and answers 403 if it comes with
   * another, since a login at one tenant would otherwise hold for all.
   */
  public TenantFilter beforeSecurity() {
    return new EarlyTenantFilter(tenants, tenantOf);
  }

  /**
   * What this filter would answer for {@code failure}, or nothing if it is not one of Rockpool's.
   * An exception handler that catches everything can return it.
   */
  public Optional<ErrorResponse> responseFor(Throwable failure) {
    OptionalInt code = tenants.httpStatusOf(failure);
    if (code.isEmpty()) {
      return Optional.empty();
    }
    HttpStatus status = HttpStatus.valueOf(code.getAsInt());
    // The failure's own message names hosts and users, so it does not go to the caller.
    ErrorResponse.Builder response =
        switch (status) {
          case NOT_FOUND -> ErrorResponse.builder(failure, status, "Unknown tenant");
          case BAD_REQUEST -> ErrorResponse.builder(failure, status, "The request names no tenant");
          default ->
              ErrorResponse.builder(failure, status, "Try again later")
                  .header(HttpHeaders.RETRY_AFTER, RETRY_AFTER_SECONDS);
        };
    return Optional.of(response.build());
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
        tenants.run(tenant, () -> proceed(tenant, request, response, chain));
      }
    } catch (ServletException | IOException | RuntimeException e) {
      if (response.isCommitted() || !answer(e, tenant != null, response)) {
        throw e;
      }
    } catch (Exception e) {
      throw new ServletException(e); // Java infers Exception for two checked types
    }
  }

  /** Passes the request on, with {@code tenant} set. */
  void proceed(
      String tenant, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    chain.doFilter(request, response);
  }

  /** Sends the status for {@code failure}, or returns false if it is not one of Rockpool's. */
  private boolean answer(Throwable failure, boolean hadTenant, HttpServletResponse response)
      throws IOException {
    ErrorResponse answer = responseFor(failure).orElse(null);
    // If the request named a tenant, it is the application that lost it.
    if (answer == null || (hadTenant && answer.getStatusCode() == HttpStatus.BAD_REQUEST)) {
      return false;
    }
    if (answer.getStatusCode() == HttpStatus.SERVICE_UNAVAILABLE) {
      logger.warn("Answering 503: " + transientCause(failure).getMessage());
      response.setHeader(HttpHeaders.RETRY_AFTER, RETRY_AFTER_SECONDS);
    }
    response.sendError(answer.getStatusCode().value(), answer.getBody().getDetail());
    return true;
  }

  private static Throwable transientCause(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null || failure instanceof SQLTransientConnectionException
        ? failure
        : transientCause(cause);
  }
}
