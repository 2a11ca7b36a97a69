package io.rockpool.spring;

import io.rockpool.hibernate.RockpoolHibernate;
import io.rockpool.tenant.Tenants;
import jakarta.persistence.CacheStoreMode;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.Deque;
import org.hibernate.engine.spi.SessionImplementor;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Adds entity managers to the resources that belong to a tenant. */
final class JpaResources extends TenantResources {
  private static final String STORE_MODE = "jakarta.persistence.cache.storeMode";

  @Override
  boolean belongsToTenant(Object key, Tenants tenants) {
    return key instanceof EntityManagerFactory factory
        ? RockpoolHibernate.serves(factory, tenants)
        : super.belongsToTenant(key, tenants);
  }

  /** Under open-in-view, lazy loading goes on working until the scope ends. */
  @Override
  void replace(Object key, Object resource, Deque<Runnable> undo) {
    if (key instanceof EntityManagerFactory factory
        && resource instanceof EntityManagerHolder view
        && !view.isSynchronizedWithTransaction()) {
      EntityManager own = factory.createEntityManager();
      TransactionSynchronizationManager.bindResource(key, new EntityManagerHolder(own));
      undo.push(
          () -> {
            TransactionSynchronizationManager.unbindResourceIfPossible(key);
            EntityManagerFactoryUtils.closeEntityManager(own);
          });
    }
  }

  /** Under open-in-view, Hibernate holds its first connection for the whole request. */
  @Override
  void disconnect(Object key) {
    if (TransactionSynchronizationManager.getResource(key) instanceof EntityManagerHolder holder
        && holder.getEntityManager().isOpen()) {
      SessionImplementor session = holder.getEntityManager().unwrap(SessionImplementor.class);
      session.getJdbcCoordinator().getLogicalConnection().manualDisconnect();
    }
  }

  @Override
  Runnable stopCaching(Object key) {
    if (!(TransactionSynchronizationManager.getResource(key)
        instanceof EntityManagerHolder holder)) {
      return super.stopCaching(key);
    }
    EntityManager manager = holder.getEntityManager();
    CacheStoreMode before = manager.getCacheStoreMode();
    // Hibernate's find() reads this property, and ignores setCacheStoreMode.
    manager.setProperty(STORE_MODE, CacheStoreMode.BYPASS);
    return () -> manager.setProperty(STORE_MODE, before);
  }
}
