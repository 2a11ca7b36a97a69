package io.rockpool.tenant;

import io.rockpool.tenant.Scope.Kind;
import io.rockpool.tenant.Tenants.Call;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each thread's stack of scopes, and the listeners that hear when its tenant changes. */
final class Scopes {
  private static final Logger log = LoggerFactory.getLogger(Tenants.class);
  private static final String INVALID_TRANSACTION_STATE = "25000";

  /** Where a tenant's connection is refused. Each refuses all that the one before it does. */
  enum Tie {
    /** Nowhere: the application asked for that tenant by name. */
    NONE,
    /** In a continuation that runs inside the tenant's wrapped task. */
    CONTINUATIONS,
    /** In another scope inside the tenant's, where a framework may hand it out unasked. */
    NESTED,
    /** Wherever another tenant is current. */
    ANYWHERE
  }

  @SuppressWarnings("ThreadLocalUsage") // a value exists only while a scope runs
  private final ThreadLocal<@Nullable Scope> innermost = new ThreadLocal<>();

  private final List<TenantListener> listeners;

  Scopes(List<TenantListener> listeners) {
    this.listeners = listeners;
  }

  /**
   * The calling thread's tenant. A wrapped task often ends by completing a future, whose
   * continuations then run inside its scope. They may be anybody's, so they get no tenant.
   */
  @Nullable Tenant current() {
    Scope scope = innermost();
    return scope == null
            || scope.tenant == null
            || (scope.hostsContinuations() && Continuations.isRunningIn(scope))
        ? null
        : scope.tenant;
  }

  /** As {@link #current}, but a continuation gets no tenant in any kind of scope. */
  @Nullable Tenant own() {
    Scope scope = innermost();
    return scope == null || scope.tenant == null || Continuations.isRunningIn(scope)
        ? null
        : scope.tenant;
  }

  /** The tenant to give to work that the calling thread hands over. */
  @Nullable Tenant capture() {
    Scope scope = innermost();
    return scope == null || scope.tenant == null || Continuations.isHandingOverIn(scope)
        ? null
        : scope.tenant;
  }

  /** Throws if the calling thread may not use what belongs to {@code owner} now. */
  void checkUse(Tenant owner, Tie tie) throws SQLException {
    Scope scope = innermost();
    if (scope == null || tie == Tie.NONE) {
      return;
    }
    if (owner.equals(scope.tenant)) {
      if (scope.kind == Kind.RESUMED && Continuations.isRunningIn(scope)) {
        throw wrongTenant(owner, null);
      }
    } else if (tie == Tie.ANYWHERE && scope.tenant != null) {
      throw wrongTenant(owner, scope.tenant);
    } else if (tie != Tie.CONTINUATIONS && outermostOf(owner) != null) {
      throw wrongTenant(owner, scope.tenant);
    }
  }

  private static SQLException wrongTenant(Tenant owner, @Nullable Tenant current) {
    return new SQLNonTransientException(
        ("This connection or session belongs to %s, but %s is current. Enter a tenant before its"
                + " transaction begins. To copy between tenants, use Tenants.dataSource(id).")
            .formatted(Tenant.describe(owner), Tenant.describe(current)),
        INVALID_TRANSACTION_STATE);
  }

  /** The innermost scope's tenant, if it has that id. */
  @Nullable Tenant entered(String id) {
    Scope scope = innermost();
    return scope != null && scope.tenant != null && scope.tenant.id.equals(id)
        ? scope.tenant
        : null;
  }

  <T extends @Nullable Object, E extends Throwable> T call(@Nullable Tenant tenant, Call<T, E> work)
      throws E {
    return enter(new Scope(tenant, innermost(), Kind.CALLED), work);
  }

  <T extends @Nullable Object, E extends Throwable> T resume(
      @Nullable Tenant tenant, Call<T, E> work) throws E {
    return enter(new Scope(tenant, innermost(), Kind.RESUMED), work);
  }

  /** Begins a scope that {@link #endPropagated} ends. */
  void propagate(@Nullable Tenant tenant) {
    begin(new Scope(tenant, innermost(), Kind.PROPAGATED));
  }

  void endPropagated() {
    Scope scope = innermost();
    while (scope != null && scope.kind == Kind.OPENED) {
      scope = scope.outer;
    }
    if (scope != null && scope.kind == Kind.PROPAGATED) {
      end(scope);
    }
  }

  TenantScope open(@Nullable Tenant tenant, Kind kind) {
    Scope scope = new Scope(tenant, innermost(), kind);
    TenantScope handle = new TenantScope(this, scope);
    scope.handle = new WeakReference<>(handle);
    begin(scope);
    return handle;
  }

  void close(Scope scope) {
    if (scope.ended) {
      return;
    }
    if (!scope.thread.equals(Thread.currentThread())) {
      scope.ended = true;
      throw new IllegalStateException(
          "The scope of %s was opened on thread %s, and must be closed there"
              .formatted(Tenant.describe(scope.tenant), scope.thread.getName()));
    }
    end(scope);
  }

  <T extends @Nullable Object, E extends Throwable> T readOnly(Call<T, E> work) throws E {
    Scope scope = innermost();
    if (scope == null || scope.readOnly) {
      return work.call();
    }
    try {
      scope.readOnly = true;
      return work.call();
    } finally {
      scope.readOnly = false;
    }
  }

  boolean isReadOnly() {
    Scope scope = innermost();
    return scope != null && scope.readOnly;
  }

  /** Runs the directory's code with no tenant. */
  <T> T lookUp(String id, Call<T, SQLException> question) throws SQLException {
    Scope scope = new Scope(null, innermost(), Kind.CALLED);
    scope.lookingUp = id;
    return enter(scope, question);
  }

  boolean isInDirectory() {
    Scope scope = innermost();
    return scope != null && scope.lookingUp != null;
  }

  boolean isLookingUp(String id) {
    for (Scope scope = innermost(); scope != null; scope = scope.outer) {
      if (id.equals(scope.lookingUp)) {
        return true;
      }
    }
    return false;
  }

  /** Notes a connection for {@link #holdsConnection}. */
  void borrowed(Tenant tenant, Connection connection) throws SQLException {
    List<Connection> open = openConnections(tenant);
    if (open != null) {
      open.add(connection);
    }
  }

  /**
   * Whether the thread has a connection of {@code tenant} open. It must then not wait for another
   * one that it can do without, because its own might be the last in the pool.
   */
  boolean holdsConnection(Tenant tenant) throws SQLException {
    List<Connection> open = openConnections(tenant);
    return open != null && !open.isEmpty();
  }

  /** The tenant's outermost scope keeps the list, since a connection can outlive an inner one. */
  private @Nullable List<Connection> openConnections(Tenant tenant) throws SQLException {
    Scope outermost = outermostOf(tenant);
    List<Connection> borrowed = outermost == null ? null : outermost.borrowed;
    for (int i = 0; borrowed != null && i < borrowed.size(); ) {
      if (borrowed.get(i).isClosed()) {
        borrowed.remove(i);
      } else {
        i++;
      }
    }
    return borrowed;
  }

  private @Nullable Scope outermostOf(Tenant tenant) {
    Scope found = null;
    for (Scope scope = innermost(); scope != null; scope = scope.outer) {
      if (tenant.equals(scope.tenant)) {
        found = scope;
      }
    }
    return found;
  }

  /** The thread's innermost scope, once any abandoned ones have been ended. */
  private @Nullable Scope innermost() {
    Scope scope = innermost.get();
    while (scope != null && scope.isAbandoned()) {
      reportLeftOpen(scope);
      pop(scope);
      scope = innermost.get();
    }
    return scope;
  }

  private <T extends @Nullable Object, E extends Throwable> T enter(Scope scope, Call<T, E> work)
      throws E {
    begin(scope);
    try {
      return Continuations.Start.call(work);
    } finally {
      end(scope);
    }
  }

  private void begin(Scope scope) {
    try {
      innermost.set(scope);
      if (scope.changesTenant()) {
        for (TenantListener listener : listeners) {
          scope.undo.add(listener.switched());
        }
      } else if (scope.outer != null && scope.kind != Kind.RESUMED) {
        scope.readOnly = scope.outer.readOnly;
      }
      scope.working = true;
    } finally {
      if (!scope.working) {
        end(scope);
      }
    }
  }

  /** Ends {@code scope} and any that were left open inside it, even if a listener throws. */
  @SuppressWarnings("ReferenceEquality")
  private void end(Scope scope) {
    Scope last;
    while (!scope.ended && (last = innermost.get()) != null) {
      if (last != scope) {
        reportLeftOpen(last);
      }
      try {
        pop(last);
      } catch (RuntimeException | Error e) {
        end(scope);
        throw e;
      }
    }
  }

  private void pop(Scope scope) {
    scope.working = false;
    scope.handle = null; // The listeners may ask for the tenant, which must not end this again.
    try {
      undo(scope.undo, scope.undo.size() - 1);
    } finally {
      scope.ended = true;
      innermost.set(scope.outer); // null holds nothing, and is cheaper than remove()
    }
  }

  private static void undo(List<Runnable> steps, int last) {
    if (last >= 0) {
      try {
        steps.get(last).run();
      } finally {
        undo(steps, last - 1);
      }
    }
  }

  private static void reportLeftOpen(Scope scope) {
    log.error(
        "The scope of {} was left open on thread {}, and has now been ended. Close each"
            + " TenantScope on the thread that opened it, the innermost first.",
        Tenant.describe(scope.tenant),
        scope.thread.getName());
  }
}
