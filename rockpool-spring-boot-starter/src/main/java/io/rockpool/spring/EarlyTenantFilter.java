package io.rockpool.spring;

import io.rockpool.tenant.Tenants;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.util.WebUtils;

/** The filter of {@link TenantFilter#beforeSecurity}. */
final class EarlyTenantFilter extends TenantFilter implements Ordered {
  private static final String OWNER = "io.rockpool.tenant";

  EarlyTenantFilter(Tenants tenants, Function<HttpServletRequest, @Nullable String> tenantOf) {
    super(tenants, tenantOf);
  }

  /** Boot puts Spring Security at -100, and Spring Session's filter well before. */
  @Override
  public int getOrder() {
    return -101;
  }

  @Override
  void proceed(
      String tenant, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    if (!claim(request.getSession(false), tenant)) {
      response.sendError(HttpServletResponse.SC_FORBIDDEN, "The session is another tenant's");
      return;
    }
    // A session is claimed as it is created, since its cookie can leave before the request ends.
    HttpServletRequest claiming =
        new HttpServletRequestWrapper(request) {
          @Override
          public HttpSession getSession() {
            return Objects.requireNonNull(getSession(true));
          }

          @Override
          public @Nullable HttpSession getSession(boolean create) {
            HttpSession session = super.getSession(create);
            claim(session, tenant);
            return session;
          }
        };
    chain.doFilter(claiming, response);
  }

  /** Returns false if the session is already another tenant's. */
  private static boolean claim(@Nullable HttpSession session, String tenant) {
    if (session == null) {
      return true;
    }
    synchronized (WebUtils.getSessionMutex(session)) {
      Object owner = session.getAttribute(OWNER);
      if (owner == null) {
        session.setAttribute(OWNER, tenant);
      }
      return owner == null || owner.equals(tenant);
    }
  }
}
