package io.rockpool.quarkus.runtime;

import io.quarkus.runtime.StartupEvent;
import io.rockpool.hibernate.TenantIntegrator;
import io.rockpool.tenant.Tenants;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Any;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import org.hibernate.SessionFactory;
import org.hibernate.boot.internal.SessionFactoryOptionsBuilder;
import org.hibernate.engine.spi.SessionFactoryImplementor;

/** Ties the default persistence unit to the tenants, once Quarkus has started it. */
@Singleton
public class FactorySetup {

  void setUp(
      @Observes StartupEvent start,
      Tenants tenants,
      @Any SessionTenants resolver,
      Instance<SessionFactory> factories) {
    if (!factories.isResolvable()) {
      return; // The application has no entity.
    }
    SessionFactoryImplementor factory = factories.get().unwrap(SessionFactoryImplementor.class);
    tenants.addListener(new TenantIntegrator.Cleaner(factory));
    // Quarkus's resolver gives the same answers, but searches for our bean at each session.
    if (factory.getSessionFactoryOptions() instanceof SessionFactoryOptionsBuilder options) {
      options.applyCurrentTenantIdentifierResolver(resolver);
    }
  }
}
