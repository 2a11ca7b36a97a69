package io.rockpool.hibernate;

import io.rockpool.tenant.TenantListener;
import org.hibernate.boot.Metadata;
import org.hibernate.boot.spi.BootstrapContext;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.id.OptimizableGenerator;
import org.hibernate.integrator.spi.Integrator;
import org.hibernate.service.spi.SessionFactoryServiceRegistry;
import org.jspecify.annotations.Nullable;

/**
 * Guards a factory's sessions, and empties its caches and sequence blocks when a tenant is
 * offboarded. Public only because Hibernate finds it as a service; it leaves factories without
 * Rockpool's settings alone.
 */
public final class TenantIntegrator implements Integrator {

  @Override
  public void integrate(
      Metadata metadata, BootstrapContext context, SessionFactoryImplementor factory) {
    TenantResolver resolver = resolverOf(factory);
    if (resolver != null) {
      resolver.tenants().addListener(new Cleaner(factory));
      new SessionGuard(resolver.tenants()).addTo(factory.getEventListenerRegistry());
    }
  }

  @Override
  public void disintegrate(
      SessionFactoryImplementor factory, SessionFactoryServiceRegistry registry) {
    TenantResolver resolver = resolverOf(factory);
    if (resolver != null) {
      resolver.tenants().removeListener(new Cleaner(factory));
    }
  }

  private static @Nullable TenantResolver resolverOf(SessionFactoryImplementor factory) {
    Object resolver = factory.getSessionFactoryOptions().getCurrentTenantIdentifierResolver();
    return resolver instanceof TenantResolver ours ? ours : null;
  }

  /** Does that emptying. A framework that sets up its own factory adds one as a listener. */
  public record Cleaner(SessionFactoryImplementor factory) implements TenantListener {
    @Override
    public boolean usesKeys() {
      return true;
    }

    // Hibernate cannot evict by tenant.
    @Override
    public void offboarded(String tenant) {
      factory.getCache().evictAllRegions();
      factory
          .getMappingMetamodel()
          .forEachEntityDescriptor(
              entity -> {
                if (entity.getGenerator() instanceof OptimizableGenerator generator
                    && generator.getOptimizer() instanceof TenantOptimizer optimizer) {
                  optimizer.reset();
                }
              });
    }
  }
}
