package io.rockpool.tenant;

import io.rockpool.tenant.Scope.Kind;
import io.rockpool.tenant.Tenants.Call;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each thread's stack of scopes, and the listeners that hear when its tenant changes. */
final class Scopes {
  private static final Logger log = LoggerFactory.getLogger(Tenants.class);

  @SuppressWarnings("ThreadLocalUsage") // a value exists only while a scope runs
  private final ThreadLocal<@Nullable Scope> innermost = new ThreadLocal<>();

  private final List<TenantListener> listeners;

  Scopes(List<TenantListener> listeners) {
    this.listeners = listeners;
  }

  /**
   * The calling thread's tenant. A wrapped task often ends by completing a future, whose stages
   * then run inside its scope. They may be anybody's, so they get no tenant.
   */
  @Nullable Tenant current() {
    Scope scope = innermost();
    return scope == null || scope.tenant == null || (scope.kind == Kind.RESUMED && Stages.isCalledByCompletion())
        ? null
        : scope.tenant;
  }

  /** The tenant to give to work that the calling thread hands over. */
  @Nullable Tenant capture() {
    Scope scope = innermost();
    return scope == null || scope.tenant == null || Stages.isCalledByCompletion()
        ? null
        : scope.tenant;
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

  TenantScope open(@Nullable Tenant tenant) {
    Scope scope = new Scope(tenant, innermost(), Kind.OPENED);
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
    List<Connection> borrowed = null;
    for (Scope scope = innermost(); scope != null; scope = scope.outer) {
      if (tenant.equals(scope.tenant)) {
        borrowed = scope.borrowed;
      }
    }
    for (int i = 0; borrowed != null && i < borrowed.size(); ) {
      if (borrowed.get(i).isClosed()) {
        borrowed.remove(i);
      } else {
        i++;
      }
    }
    return borrowed;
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

  // Stages looks for this method on the stack, by name.
  private <T extends @Nullable Object, E extends Throwable> T enter(Scope scope, Call<T, E> work)
      throws E {
    begin(scope);
    try {
      return work.call();
    } finally {
      end(scope);
    }
  }

  private void begin(Scope scope) {
    boolean begun = false;
    try {
      innermost.set(scope);
      if (scope.changesTenant()) {
        for (TenantListener listener : listeners) {
          scope.undo.add(listener.switched());
        }
      } else if (scope.outer != null && scope.kind != Kind.RESUMED) {
        scope.readOnly = scope.outer.readOnly;
      }
      begun = true;
    } finally {
      if (!begun) {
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
