package io.rockpool.spring;

import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Spring binds a connection or an entity manager to the thread and reuses it without asking the
 * {@code DataSource} again. So a change of tenant sets them aside until the scope ends, much as
 * {@code NOT_SUPPORTED} would, and the new tenant starts with no transaction.
 */
final class TransactionSwitch implements TenantListener {
  private final Tenants tenants;
  private final TenantResources resources;

  TransactionSwitch(Tenants tenants, TenantResources resources) {
    this.tenants = tenants;
    this.resources = resources;
  }

  @Override
  public boolean suspendsSessions() {
    return true;
  }

  @Override
  public Runnable switched() {
    if (!TransactionSynchronizationManager.isSynchronizationActive()
        && TransactionSynchronizationManager.getResourceMap().isEmpty()) {
      return () -> {};
    }
    Deque<Runnable> undo = new ArrayDeque<>();
    try {
      suspendSynchronizations(undo);
      suspendResources(undo);
    } catch (RuntimeException | Error e) {
      undo.forEach(Runnable::run);
      throw e;
    }
    return () -> undo.forEach(Runnable::run);
  }

  // Even those of a transaction on another database: they would adopt the tenant's connection.
  private static void suspendSynchronizations(Deque<Runnable> undo) {
    if (!TransactionSynchronizationManager.isSynchronizationActive()) {
      return;
    }
    List<TransactionSynchronization> suspended =
        TransactionSynchronizationManager.getSynchronizations();
    String name = TransactionSynchronizationManager.getCurrentTransactionName();
    boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
    boolean active = TransactionSynchronizationManager.isActualTransactionActive();
    suspended.forEach(TransactionSynchronization::suspend);
    TransactionSynchronizationManager.clear();
    undo.push(
        () -> {
          TransactionSynchronizationManager.setCurrentTransactionName(name);
          TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
          TransactionSynchronizationManager.setCurrentTransactionIsolationLevel(isolation);
          TransactionSynchronizationManager.setActualTransactionActive(active);
          TransactionSynchronizationManager.initSynchronization();
          for (TransactionSynchronization synchronization : suspended) {
            synchronization.resume();
            TransactionSynchronizationManager.registerSynchronization(synchronization);
          }
        });
  }

  private void suspendResources(Deque<Runnable> undo) {
    Map.copyOf(TransactionSynchronizationManager.getResourceMap())
        .forEach(
            (key, resource) -> {
              if (resources.belongsToTenant(key, tenants)) {
                TransactionSynchronizationManager.unbindResourceIfPossible(key);
                undo.push(() -> TransactionSynchronizationManager.bindResource(key, resource));
                if (tenants.current().isPresent()) {
                  resources.replace(key, resource, undo);
                }
              }
            });
  }
}
