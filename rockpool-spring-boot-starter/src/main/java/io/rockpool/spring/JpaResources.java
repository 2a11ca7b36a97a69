package io.rockpool.spring;

import io.rockpool.hibernate.RockpoolHibernate;
import io.rockpool.tenant.Tenants;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.Deque;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Adds entity managers to what a change of tenant sets aside. */
final class JpaResources extends TransactionSwitch.Resources {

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
}
