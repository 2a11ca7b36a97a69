package io.rockpool.quarkus.runtime;

import io.quarkus.arc.Arc;
import io.quarkus.arc.ManagedContext;
import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a transaction to one tenant. Quarkus has one Hibernate session for each transaction, which
 * would answer a second tenant from the entities of the first, with no statement to refuse.
 */
final class TenantSwitch implements TenantListener {
  private final Tenants tenants;
  private final Transactions transactions;

  /** The tenant of the innermost scope that has one. */
  @SuppressWarnings("ThreadLocalUsage") // a value exists only while a scope runs
  private final ThreadLocal<@Nullable String> entered = new ThreadLocal<>();

  TenantSwitch(Tenants tenants, Transactions transactions) {
    this.tenants = tenants;
    this.transactions = transactions;
  }

  @Override
  public Runnable switched() {
    String tenant = tenants.current().orElse(null);
    if (tenant == null) {
      return () -> {};
    }
    String outer = entered.get();
    // The outer tenant goes on in this transaction afterwards, even if it has not used it yet.
    if (outer != null) {
      transactions.claim(outer);
    }
    transactions.claim(tenant);
    // A job has no request, without which Quarkus lends no session outside a transaction.
    ManagedContext request = Arc.container().requestContext();
    boolean activate = !request.isActive();
    if (activate) {
      request.activate();
    }
    entered.set(tenant);
    return () -> {
      entered.set(outer);
      if (activate) {
        request.terminate();
      }
    };
  }

  @Override
  public boolean usesKeys() {
    return true;
  }
}
