package io.rockpool.tenant;

import io.rockpool.tenant.Tenants.Call;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Each thread's stack of scopes, and the listeners that hear when its tenant changes. */
final class Scopes {
  /** One call that set the tenant. Only its own thread touches it. */
  private static final class Scope {
    final @Nullable Tenant tenant;
    final @Nullable Scope outer;
    final List<Connection> borrowed = new ArrayList<>();

    /** The id that the directory is being asked for, if this is the scope that it runs in. */
    @Nullable String lookingUp;

    /** Whether a wrapped task or a snapshot began it, rather than a call that names the tenant. */
    boolean resumed;

    boolean readOnly;

    Scope(@Nullable Tenant tenant, @Nullable Scope outer) {
      this.tenant = tenant;
      this.outer = outer;
    }
  }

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
    Scope scope = innermost.get();
    return scope == null || scope.tenant == null || (scope.resumed && Stages.isCalledByCompletion())
        ? null
        : scope.tenant;
  }

  /** The tenant to give to work that the calling thread hands over. */
  @Nullable Tenant capture() {
    Scope scope = innermost.get();
    return scope == null || scope.tenant == null || Stages.isCalledByCompletion()
        ? null
        : scope.tenant;
  }

  /** The innermost scope's tenant, if it has that id. */
  @Nullable Tenant entered(String id) {
    Scope scope = innermost.get();
    return scope != null && scope.tenant != null && scope.tenant.id.equals(id)
        ? scope.tenant
        : null;
  }

  <T extends @Nullable Object, E extends Throwable> T call(@Nullable Tenant tenant, Call<T, E> work)
      throws E {
    Scope scope = new Scope(tenant, innermost.get());
    scope.readOnly = !changesTenant(scope) && isReadOnly();
    return enter(scope, work);
  }

  <T extends @Nullable Object, E extends Throwable> T resume(
      @Nullable Tenant tenant, Call<T, E> work) throws E {
    Scope scope = new Scope(tenant, innermost.get());
    scope.resumed = true;
    return enter(scope, work);
  }

  <T extends @Nullable Object, E extends Throwable> T readOnly(Call<T, E> work) throws E {
    Scope scope = innermost.get();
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
    Scope scope = innermost.get();
    return scope != null && scope.readOnly;
  }

  /** Runs the directory's code with no tenant. */
  <T> T lookUp(String id, Call<T, SQLException> question) throws SQLException {
    Scope scope = new Scope(null, innermost.get());
    scope.lookingUp = id;
    return enter(scope, question);
  }

  boolean isInDirectory() {
    Scope scope = innermost.get();
    return scope != null && scope.lookingUp != null;
  }

  boolean isLookingUp(String id) {
    for (Scope scope = innermost.get(); scope != null; scope = scope.outer) {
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
    for (Scope scope = innermost.get(); scope != null; scope = scope.outer) {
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

  // Stages looks for this method on the stack, by name.
  private <T extends @Nullable Object, E extends Throwable> T enter(Scope scope, Call<T, E> work)
      throws E {
    try {
      innermost.set(scope);
      return changesTenant(scope) ? notifying(listeners.iterator(), work) : work.call();
    } finally {
      innermost.set(scope.outer); // null holds nothing, and is cheaper than remove()
    }
  }

  private static boolean changesTenant(Scope scope) {
    return !Objects.equals(scope.tenant, scope.outer == null ? null : scope.outer.tenant);
  }

  private static <T extends @Nullable Object, E extends Throwable> T notifying(
      Iterator<TenantListener> rest, Call<T, E> work) throws E {
    if (!rest.hasNext()) {
      return work.call();
    }
    Runnable undo = rest.next().switched();
    try {
      return notifying(rest, work);
    } finally {
      undo.run();
    }
  }
}
