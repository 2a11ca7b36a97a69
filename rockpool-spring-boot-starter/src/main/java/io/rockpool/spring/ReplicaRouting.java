package io.rockpool.spring;

import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Sends read-only transactions to the tenant's replica. Spring's own read-only flag would not do:
 * it is set only after the connection has been borrowed, and by transactions on any database.
 */
final class ReplicaRouting implements TenantListener {
  private final Tenants tenants;
  private final TenantResources resources;

  /** True while the thread's innermost transaction is a read-only one of a tenant's manager. */
  @SuppressWarnings("ThreadLocalUsage") // one instance serves the application
  private final ThreadLocal<Boolean> onReplica = ThreadLocal.withInitial(() -> false);

  ReplicaRouting(Tenants tenants, TenantResources resources) {
    this.tenants = tenants;
    this.resources = resources;
  }

  /** Has each transaction manager bean report its transactions to {@code routing}. */
  static BeanPostProcessor installer(Supplier<ReplicaRouting> routing) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager configurable
            && bean instanceof ResourceTransactionManager manager) {
          configurable.addListener(routing.get().new Transactions(manager));
        }
        return bean;
      }
    };
  }

  @Override
  public boolean prefersReplica() {
    return onReplica.get();
  }

  /** Follows the transactions of one manager. */
  private final class Transactions implements TransactionExecutionListener {
    private final ResourceTransactionManager manager;

    Transactions(ResourceTransactionManager manager) {
      this.manager = manager;
    }

    @Override
    public void beforeBegin(TransactionExecution transaction) {
      if (transaction.isReadOnly()
          && !transaction.isNested()
          && tenants.hasReplica()
          && resources.belongsToTenant(manager.getResourceFactory(), tenants)) {
        resources.disconnect(manager.getResourceFactory());
        onReplica.set(true);
      }
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
      if (!onReplica.get() || transaction.isNested()) {
        return;
      }
      Object key = manager.getResourceFactory();
      if (failure == null && TransactionSynchronizationManager.isSynchronizationActive()) {
        TransactionSynchronizationManager.registerSynchronization(new ReadOnlyTransaction(key));
      } else {
        onReplica.set(false);
        if (failure != null) {
          resources.disconnect(key);
        }
      }
    }
  }

  /** Spring suspends it with its transaction, and so does a change of tenant. */
  private final class ReadOnlyTransaction implements TransactionSynchronization {
    private final Object key;
    private final Runnable resumeCaching;

    ReadOnlyTransaction(Object key) {
      this.key = key;
      this.resumeCaching = resources.stopCaching(key); // A replica's rows may be out of date.
    }

    @Override
    public void suspend() {
      onReplica.set(false);
    }

    @Override
    public void resume() {
      onReplica.set(true);
    }

    @Override
    public void beforeCompletion() {
      onReplica.set(false);
    }

    /** A later write in the same request must not find the replica's connection. */
    @Override
    public void afterCompletion(int status) {
      resources.disconnect(key);
      resumeCaching.run();
    }
  }
}
