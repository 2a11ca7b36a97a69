package io.rockpool.tenant;

import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One stretch of a thread's work for one tenant, or none. Only that thread touches it. */
final class Scope {
  /** How a scope began, which decides how far code that runs inside it is trusted. */
  enum Kind {
    /** By a call that names the tenant. */
    CALLED,
    /** By a wrapped task or a snapshot. */
    RESUMED,
    /** As a {@link TenantScope}. */
    OPENED,
    /** By a {@link TenantElement}, each time that its coroutine resumes. */
    COROUTINE,
    /** By Micrometer's context propagation, on behalf of a library such as Reactor. */
    PROPAGATED
  }

  final @Nullable Tenant tenant;
  final @Nullable Scope outer;
  final Kind kind;
  final Thread thread = Thread.currentThread();
  final List<Connection> borrowed = new ArrayList<>();

  /** What the listeners asked to have run at the end, in the order in which they were told. */
  final List<Runnable> undo = new ArrayList<>();

  /** The id that the directory is being asked for, if this is the scope that it runs in. */
  @Nullable String lookingUp;

  boolean readOnly;

  /** False while the listeners hear of its beginning or its end. */
  boolean working;

  /** What the application closes this by. It is weak, so that a forgotten one can be noticed. */
  @Nullable WeakReference<TenantScope> handle;

  /** The one field that another thread may write, when it closes the handle by mistake. */
  volatile boolean ended;

  Scope(@Nullable Tenant tenant, @Nullable Scope outer, Kind kind) {
    this.tenant = tenant;
    this.outer = outer;
    this.kind = kind;
  }

  /**
   * Whether a library, and not the application, decides what runs in it. Continuations in it are
   * then kept from its tenant, at the price of a look at the stack.
   */
  boolean hostsContinuations() {
    return kind == Kind.RESUMED || kind == Kind.PROPAGATED;
  }

  /** Whether its own thread will never be asked to close it. */
  boolean isAbandoned() {
    return handle != null && (ended || handle.refersTo(null));
  }

  @SuppressWarnings("ReferenceEquality") // there is one object for each id
  boolean changesTenant() {
    return tenant != (outer == null ? null : outer.tenant);
  }
}
