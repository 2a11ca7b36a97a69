package io.rockpool.quarkus.runtime;

import io.quarkus.hibernate.orm.runtime.RequestScopedSessionHolder;
import io.quarkus.hibernate.orm.runtime.RequestScopedStatelessSessionHolder;
import io.rockpool.tenant.Tenants;
import jakarta.annotation.Priority;
import jakarta.enterprise.context.RequestScoped;
import jakarta.enterprise.inject.Alternative;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.StatelessSession;

/**
 * Outside transactions, Quarkus keeps one session for a request. These keep one for each tenant.
 */
public final class RequestSessions {
  private RequestSessions() {}

  private static String name(String unit, Tenants tenants) {
    return tenants.current().map(id -> unit + '\0' + id).orElse(unit);
  }

  /** The ordinary sessions. */
  @RequestScoped
  @Alternative
  @Priority(1)
  public static class Stateful extends RequestScopedSessionHolder {
    private final Tenants tenants;

    Stateful(Tenants tenants) {
      this.tenants = tenants;
    }

    @Override
    public Session getOrCreateSession(String unit, SessionFactory factory) {
      return super.getOrCreateSession(name(unit, tenants), factory);
    }
  }

  /** The stateless sessions. */
  @RequestScoped
  @Alternative
  @Priority(1)
  public static class Stateless extends RequestScopedStatelessSessionHolder {
    private final Tenants tenants;

    Stateless(Tenants tenants) {
      this.tenants = tenants;
    }

    @Override
    public StatelessSession getOrCreateSession(String unit, SessionFactory factory) {
      return super.getOrCreateSession(name(unit, tenants), factory);
    }
  }
}
