package io.rockpool.tenant;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.internal.jdbc.DataSourceBase;
import io.rockpool.tenant.Scopes.Tie;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.LongSupplier;
import java.util.stream.StreamSupport;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Sets the tenant for a scope, and lends connections to its database.
 *
 * <pre>{@code
 * Tenants tenants = new Tenants(pools, catalog::urlOf);
 * tenants.run("acme", () -> orders.add(order)); // orders uses tenants.dataSource()
 * }</pre>
 *
 * <p>Thread-safe.
 */
public final class Tenants {
  /** How long an answer of the directory is used, unless the constructor is told otherwise. */
  public static final Duration DEFAULT_REFRESH_AFTER = Duration.ofMinutes(1);

  /** How many answers are remembered, unless the constructor is told otherwise. */
  public static final int DEFAULT_MAX_CACHED = 10_000;

  /** How much longer an answer is used while the directory fails, unless told otherwise. */
  public static final Duration DEFAULT_MAX_STALE = Duration.ofMinutes(15);

  /** Work with a result. */
  @FunctionalInterface
  public interface Call<T extends @Nullable Object, E extends Throwable> {
    T call() throws E;
  }

  /** Work without a result. */
  @FunctionalInterface
  public interface Task<E extends Throwable> {
    void run() throws E;
  }

  /** The tenant of one moment, or the lack of one, to be resumed on any thread. */
  public final class Snapshot {
    private final @Nullable Tenant tenant;

    private Snapshot(@Nullable Tenant tenant) {
      this.tenant = tenant;
    }

    /** Runs {@code work} as that tenant, wherever the directory has it by now. */
    public <T extends @Nullable Object, E extends Throwable> T call(Call<T, E> work) throws E {
      return scopes.resume(renewed(), work);
    }

    /** Sets that tenant on the calling thread, until the result is closed. */
    public TenantScope open() {
      return scopes.open(renewed(), Scope.Kind.OPENED);
    }

    private @Nullable Tenant renewed() {
      if (tenant != null) {
        try {
          answers.find(tenant.id);
        } catch (SQLException | RuntimeException ignored) {
          // The work must still run, or a future that waits for it would never complete. If it
          // asks for a connection, the directory is asked again and the failure is thrown there.
        }
      }
      return tenant;
    }
  }

  private final PoolRegistry pools;
  private final DataSource dataSource = new TenantDataSource(this);
  private final List<TenantListener> listeners = new CopyOnWriteArrayList<>();
  final Scopes scopes = new Scopes(listeners);
  final Answers answers;
  private final Connector connector;
  private volatile boolean keysInUse;

  @SuppressWarnings("ThreadLocalUsage") // a value exists only while redirect runs
  private final ThreadLocal<@Nullable Call<Connection, SQLException>> redirection =
      new ThreadLocal<>();

  /** Remembers up to 10,000 answers of the directory, each for a minute. */
  public Tenants(PoolRegistry pools, TenantDirectory directory) {
    this(pools, directory, DEFAULT_REFRESH_AFTER, DEFAULT_MAX_CACHED);
  }

  /**
   * Remembers up to {@code maxCached} answers of the directory, each for {@code refreshAfter}. With
   * zero for either, every scope asks.
   */
  public Tenants(
      PoolRegistry pools, TenantDirectory directory, Duration refreshAfter, int maxCached) {
    this(pools, directory, refreshAfter, maxCached, DEFAULT_MAX_STALE);
  }

  /**
   * Also says for how long past {@code refreshAfter} an answer is used while the directory fails.
   * With zero, a failure of the directory always reaches the caller.
   */
  public Tenants(
      PoolRegistry pools,
      TenantDirectory directory,
      Duration refreshAfter,
      int maxCached,
      Duration maxStale) {
    this(
        pools,
        directory,
        new Answers.Limits(refreshAfter, maxCached, maxStale),
        Objects.requireNonNull(pools, "pools")::dataSource,
        System::nanoTime);
  }

  Tenants(
      PoolRegistry pools,
      TenantDirectory directory,
      Answers.Limits limits,
      Sources sources,
      LongSupplier clock) {
    Objects.requireNonNull(directory, "directory");
    this.pools = pools;
    this.answers = new Answers(directory, sources, scopes, clock, limits);
    this.connector = new Connector(answers, sources, scopes, clock);
  }

  /** Like {@link #call}, without a result. */
  public <E extends Throwable> void run(String tenant, Task<E> work) throws E {
    call(tenant, withoutResult(work));
  }

  /**
   * Runs {@code work} as {@code tenant}, then returns the thread to the tenant it had.
   *
   * @throws UnknownTenantException if the directory does not know the tenant
   * @throws TenantPausedException if the directory says that it is paused
   * @throws TenantException if the directory answers with a bad or refused string, or fails when
   *     there is no earlier answer to use
   */
  public <T extends @Nullable Object, E extends Throwable> T call(String tenant, Call<T, E> work)
      throws E {
    return scopes.call(find(tenant), work);
  }

  /**
   * Sets {@code tenant} on the calling thread until the result is closed, and fails as {@link
   * #call} does. Prefer that method wherever the work can be a lambda, since it cannot be left
   * open.
   */
  public TenantScope open(String tenant) {
    return scopes.open(find(tenant), Scope.Kind.OPENED);
  }

  /**
   * Runs {@code work} with read-only transactions for the current tenant. Each connection that it
   * borrows is read-only and has auto-commit off. It comes from the tenant's replica, or from the
   * primary if there is no replica or it does not work.
   */
  public <T extends @Nullable Object, E extends Throwable> T readOnly(Call<T, E> work) throws E {
    return scopes.readOnly(work);
  }

  /** Whether the directory's last answer for the current tenant named a replica. Does no I/O. */
  public boolean hasReplica() {
    Tenant tenant = scopes.current();
    Answer answer = tenant == null ? null : tenant.answer();
    return answer != null && answer.replica() != null;
  }

  /** The calling thread's tenant. */
  public Optional<String> current() {
    return Optional.ofNullable(scopes.current()).map(tenant -> tenant.id);
  }

  /**
   * Lends connections to the current tenant's database. With no tenant it fails with 22004. While
   * another tenant is current, such a connection refuses new statements with 25000.
   */
  public DataSource dataSource() {
    return dataSource;
  }

  /**
   * Lends connections to the primary of {@code tenant}, whichever tenant is current, and they work
   * under any. It is the way to copy between tenants.
   */
  public DataSource dataSource(String tenant) {
    Objects.requireNonNull(tenant, "tenant");
    return new DataSourceBase() {
      @Override
      public Connection getConnection() throws SQLException {
        return connector.connect(
            answers.find(tenant), new Connector.Wanted(keysInUse, null, false, false, Tie.NONE));
      }
    };
  }

  /** A job over all the tenants that {@link TenantDirectory#ids} lists when it runs. */
  public TenantJob job() {
    return new TenantJob(
        this,
        () -> {
          try {
            return answers.ids();
          } catch (SQLException e) {
            throw TenantException.of(e);
          }
        });
  }

  /** A job over the given tenants. */
  public TenantJob job(Iterable<String> ids) {
    List<String> all = StreamSupport.stream(ids.spliterator(), false).toList();
    return new TenantJob(this, () -> all);
  }

  /**
   * The HTTP status for a request that failed with {@code failure}, if one of its causes is
   * Rockpool's: 404 for an unknown tenant, 503 if no connection can be had for now, and 400 if one
   * was wanted and no tenant is current.
   */
  public OptionalInt httpStatusOf(Throwable failure) {
    return HttpStatus.of(failure, scopes.current() != null);
  }

  /** Whether {@code source} is {@link #dataSource()} or wraps it. */
  public boolean isBehind(@Nullable DataSource source) {
    try {
      return source != null
          && source.isWrapperFor(TenantDataSource.class)
          && source.unwrap(TenantDataSource.class).equals(dataSource);
    } catch (SQLException | IllegalStateException e) { // a routing source with nowhere to route
      return false;
    }
  }

  /**
   * Captures the calling thread's tenant. In a continuation, such as a future's stage or a stream's
   * subscriber, that is no tenant, since the thread may be another tenant's.
   */
  public Snapshot snapshot() {
    return new Snapshot(scopes.capture());
  }

  /**
   * A task that runs as the tenant that is current now. A continuation, such as a future's stage or
   * a resumed coroutine, runs with no tenant, because nothing tells whose it is; see {@link #bind}.
   */
  public Runnable wrap(Runnable task) {
    return resuming(Continuations.isStage(task) ? new Snapshot(null) : snapshot(), task);
  }

  /** An executor whose tasks run as the tenant that submitted them. */
  public Executor wrap(Executor executor) {
    return task -> executor.execute(wrap(task));
  }

  /** An executor whose tasks run as the tenant that submitted them. */
  public ExecutorService wrap(ExecutorService executor) {
    return new TenantExecutorService(this, executor);
  }

  /**
   * An executor whose tasks all run as the tenant that is current now, whoever submits them. Use it
   * to chain a stage: {@code future.thenApplyAsync(this::save, tenants.bind(executor))}.
   */
  public Executor bind(Executor executor) {
    Objects.requireNonNull(executor, "executor");
    Snapshot snapshot = snapshot();
    return task -> executor.execute(resuming(snapshot, task));
  }

  /** Forgets the directory's answer for {@code tenant}, so that its next use asks again. */
  public void refresh(String tenant) {
    answers.forget(tenant);
  }

  /**
   * Drains the tenant, runs {@code removal} while its new work is refused, then forgets all that
   * was kept for it. {@code removal} is where to drop its database, schema or rows, and delete it
   * from the catalog.
   *
   * <p>If the tenant's string names a schema, a role or a custom setting, the other tenants in its
   * database keep working. Otherwise the whole database is drained.
   *
   * @throws SQLException if the tenant is unknown, or its running work outlasts {@code timeout};
   *     {@code removal} has then not run
   */
  public <E extends Throwable> void offboard(String tenant, Duration timeout, Task<E> removal)
      throws SQLException, E {
    try (Drains drains = new Drains(pools, timeout)) {
      for (ConnectionString url : answers.lastAddresses(tenant)) {
        drains.drain(url, answers.hasOthersIn(url, tenant));
      }
      try {
        removal.run();
      } finally {
        refresh(tenant);
        scopes.call(null, withoutResult(() -> listeners.forEach(each -> each.offboarded(tenant))));
      }
    }
  }

  /**
   * What to file the current tenant's cached data under; null with no tenant. After each answer of
   * the directory, this costs one query.
   *
   * @throws TenantException if that query fails
   */
  public @Nullable TenantKey key() {
    Tenant tenant = scopes.current();
    try {
      return tenant == null ? null : connector.key(tenant);
    } catch (SQLException e) {
      throw TenantException.of(e);
    }
  }

  /**
   * A connection to the very database that {@code key} was made for, whichever tenant is current.
   * It refuses statements where {@link #checkSession} throws.
   *
   * @throws SQLTransientConnectionException 57P03, if the tenant has another key by now
   */
  public Connection connect(TenantKey key) throws SQLException {
    return connect(answers.find(key.id()), key, sessionTie());
  }

  /**
   * Checks that a session of {@code tenant}, such as Hibernate's, may be used now. Inside that
   * tenant's scope, it may not while another tenant is current, since a framework that keeps it on
   * the thread would hand it to the other's code.
   *
   * @throws TenantException with a cause of SQLSTATE 25000, if it may not
   * @see TenantListener#suspendsSessions
   */
  public void checkSession(String tenant) {
    try {
      if (scopes.entered(tenant) == null) {
        scopes.checkUse(answers.tenant(tenant), sessionTie());
      }
    } catch (SQLException e) {
      throw TenantException.of(e);
    }
  }

  private Tie sessionTie() {
    for (TenantListener listener : listeners) {
      if (listener.suspendsSessions()) {
        return Tie.CONTINUATIONS;
      }
    }
    return Tie.NESTED;
  }

  /**
   * Runs {@code work} while {@link #dataSource()} takes this thread's connections from {@code
   * source}. With it, a framework can send a session's connections through the application's
   * wrappers of that {@code DataSource}, whichever tenant is current.
   */
  public <T extends @Nullable Object, E extends Throwable> T redirect(
      Call<Connection, SQLException> source, Call<T, E> work) throws E {
    return redirecting(Objects.requireNonNull(source, "source"), work);
  }

  /** Tells {@code listener} of switches and offboardings from now on. */
  public void addListener(TenantListener listener) {
    listeners.add(listener);
    if (listener.usesKeys()) {
      keysInUse = true;
    }
  }

  /** Undoes {@link #addListener}. */
  public void removeListener(TenantListener listener) {
    listeners.remove(listener);
  }

  /** Asks now, while the scope holds no connection that the catalog query would wait behind. */
  private Tenant find(String id) {
    try {
      return answers.find(Objects.requireNonNull(id, "tenant"));
    } catch (SQLException e) {
      throw TenantException.of(e);
    }
  }

  Connection connect() throws SQLException {
    Call<Connection, SQLException> source = redirection.get();
    if (source != null) {
      return redirecting(null, source);
    }
    Tenant tenant = scopes.current();
    if (tenant != null) {
      return connect(tenant, null, Tie.ANYWHERE);
    }
    throw new SQLNonTransientConnectionException(
        scopes.isInDirectory()
            ? "The TenantDirectory used the tenants' DataSource; give it the catalog's instead"
            : "No tenant is set; do this work inside Tenants.run or Tenants.call, or give a"
                + " continuation its tenant with Tenants.bind, TenantElement or TenantAccessor",
        Tenant.NO_TARGET);
  }

  private Connection connect(Tenant tenant, @Nullable TenantKey key, Tie tie) throws SQLException {
    boolean readOnly = scopes.isReadOnly();
    boolean replica = readOnly;
    for (TenantListener listener : listeners) {
      replica = replica || listener.prefersReplica();
    }
    return connector.connect(
        tenant, new Connector.Wanted(keysInUse || key != null, key, replica, readOnly, tie));
  }

  private <T extends @Nullable Object, E extends Throwable> T redirecting(
      @Nullable Call<Connection, SQLException> source, Call<T, E> work) throws E {
    Call<Connection, SQLException> outer = redirection.get();
    try {
      redirection.set(source);
      return work.call();
    } finally {
      redirection.set(outer);
    }
  }

  private static Runnable resuming(Snapshot snapshot, Runnable task) {
    Objects.requireNonNull(task, "task");
    return () -> snapshot.call(withoutResult(task::run));
  }

  private static <E extends Throwable> Call<Boolean, E> withoutResult(Task<E> task) {
    return () -> {
      task.run();
      return true;
    };
  }
}
