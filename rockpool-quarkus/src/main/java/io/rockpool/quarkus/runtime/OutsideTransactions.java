package io.rockpool.quarkus.runtime;

import io.rockpool.tenant.TenantDirectory;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/**
 * Calls the directory with the caller's transaction suspended. An answer can expire in the middle
 * of a tenant's transaction, and the catalog's connection would then join it as a second resource.
 */
final class OutsideTransactions {
  private OutsideTransactions() {}

  static TenantDirectory around(TenantDirectory directory, TransactionManager manager) {
    return (TenantDirectory)
        Proxy.newProxyInstance(
            TenantDirectory.class.getClassLoader(),
            new Class<?>[] {TenantDirectory.class},
            (proxy, method, arguments) -> {
              Transaction suspended = manager.suspend();
              try {
                return method.invoke(directory, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              } finally {
                if (suspended != null) {
                  manager.resume(suspended);
                }
              }
            });
  }
}
