package io.rockpool.tenant;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.ConnectionString;
import io.rockpool.Drain;
import io.rockpool.PoolRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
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
 * <p>A scope is a call, so a tenant cannot be left behind on a thread. Thread-safe.
 */
public final class Tenants {
  /** How long an answer of the directory is used, unless the constructor is told otherwise. */
  public static final Duration DEFAULT_REFRESH_AFTER = Duration.ofMinutes(1);

  /** How many answers are remembered, unless the constructor is told otherwise. */
  public static final int DEFAULT_MAX_CACHED = 10_000;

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

    /** Runs {@code work} as that tenant. */
    public <T extends @Nullable Object, E extends Throwable> T call(Call<T, E> work) throws E {
      return within(tenant, null, work);
    }
  }

  /** One thread's stay with a tenant. Only that thread touches it. */
  private static final class Scope {
    final @Nullable Tenant tenant;
    final @Nullable String lookingUp;
    final @Nullable Scope outer;
    boolean borrowed;

    Scope(@Nullable Tenant tenant, @Nullable String lookingUp, @Nullable Scope outer) {
      this.tenant = tenant;
      this.lookingUp = lookingUp;
      this.outer = outer;
    }
  }

  private final PoolRegistry pools;
  private final TenantDirectory directory;
  private final DataSource dataSource = new TenantDataSource(this);
  private final List<TenantListener> listeners = new CopyOnWriteArrayList<>();
  private volatile boolean keysInUse;

  @SuppressWarnings("ThreadLocalUsage") // a value exists only while a scope runs
  private final ThreadLocal<@Nullable Scope> scope = new ThreadLocal<>();

  /** Tenants whose answer is still fresh. */
  private final Cache<String, Tenant> fresh;

  /** Those, and any that a scope still uses: one object per id, so forgetting it reaches all. */
  private final Cache<String, Tenant> alive =
      Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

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
    if (refreshAfter.isNegative()) {
      throw new IllegalArgumentException("refreshAfter must not be negative: " + refreshAfter);
    }
    if (maxCached < 0) {
      throw new IllegalArgumentException("maxCached must not be negative: " + maxCached);
    }
    this.pools = Objects.requireNonNull(pools, "pools");
    this.directory = Objects.requireNonNull(directory, "directory");
    this.fresh =
        Caffeine.newBuilder()
            .expireAfterWrite(refreshAfter)
            .maximumSize(maxCached)
            .executor(Runnable::run)
            .build();
  }

  /** Like {@link #call}, without a result. */
  public <E extends Throwable> void run(String tenant, Task<E> work) throws E {
    call(tenant, withoutResult(work));
  }

  /**
   * Runs {@code work} as {@code tenant}, then returns the thread to the tenant it had.
   *
   * @throws UnknownTenantException if the directory does not know the tenant
   * @throws TenantException if the directory fails, or answers with a bad or refused string
   */
  public <T extends @Nullable Object, E extends Throwable> T call(String tenant, Call<T, E> work)
      throws E {
    Objects.requireNonNull(tenant, "tenant");
    Tenant found;
    try {
      // Now, while the scope holds no connection that the catalog query would have to wait behind.
      found = find(tenant);
    } catch (SQLException e) {
      throw TenantException.of(e);
    }
    return within(found, null, work);
  }

  /** The calling thread's tenant. */
  public Optional<String> current() {
    return Optional.ofNullable(currentTenant()).map(tenant -> tenant.id);
  }

  /** Lends connections to the current tenant's database. With no tenant it fails with 22004. */
  public DataSource dataSource() {
    return dataSource;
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

  /** Captures the calling thread's tenant. */
  public Snapshot snapshot() {
    return new Snapshot(currentTenant());
  }

  /** A task that runs as the tenant that is current now. */
  public Runnable wrap(Runnable task) {
    Snapshot snapshot = snapshot();
    return () -> snapshot.call(withoutResult(task::run));
  }

  /** An executor whose tasks run as the tenant that submitted them. */
  public Executor wrap(Executor executor) {
    return task -> executor.execute(wrap(task));
  }

  /** An executor whose tasks run as the tenant that submitted them. */
  public ExecutorService wrap(ExecutorService executor) {
    return new TenantExecutorService(this, executor);
  }

  /** Forgets the directory's answer for {@code tenant}, so that its next use asks again. */
  public void refresh(String tenant) {
    Tenant known = alive.getIfPresent(tenant);
    if (known != null) {
      known.forget();
    }
  }

  /**
   * Drains the tenant's database, runs {@code removal} while new work on it is refused, then
   * forgets all that was kept for the tenant. {@code removal} is where to drop the database and
   * delete the tenant from the catalog.
   *
   * @throws SQLException if the tenant is unknown, or its running work outlasts {@code timeout};
   *     {@code removal} has then not run
   */
  @SuppressWarnings("try")
  public <E extends Throwable> void offboard(String tenant, Duration timeout, Task<E> removal)
      throws SQLException, E {
    try (Drain drain = pools.drain(lastAddress(canonical(tenant)), timeout)) {
      try {
        removal.run();
      } finally {
        refresh(tenant);
        new Snapshot(null)
            .call(withoutResult(() -> listeners.forEach(each -> each.offboarded(tenant))));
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
    Scope current = scope.get();
    if (current == null || current.tenant == null) {
      return null;
    }
    Tenant tenant = current.tenant;
    // A scope that has borrowed may still hold that connection, and must not wait for a second.
    if (tenant.key() == null || !(current.borrowed || tenant.isKeyConfirmed())) {
      try {
        tenant.connect(true).connection().close();
      } catch (SQLException e) {
        throw TenantException.of(e);
      }
    }
    return tenant.key();
  }

  /**
   * A connection to the very database that {@code key} was made for, whichever tenant is current.
   *
   * @throws SQLTransientConnectionException 57P03, if that database has since been replaced
   */
  public Connection connect(TenantKey key) throws SQLException {
    Tenant.Lent lent = borrow(find(key.id()), true);
    if (!key.equals(lent.key())) {
      lent.connection().close();
      throw new SQLTransientConnectionException(
          "The database of tenant %s was replaced after this session began; open a new session"
              .formatted(Tenant.quote(key.id())),
          "57P03");
    }
    return lent.connection();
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

  Connection connect() throws SQLException {
    Scope current = scope.get();
    if (current != null && current.tenant != null) {
      return borrow(current.tenant, keysInUse).connection();
    }
    throw new SQLNonTransientConnectionException(
        current != null && current.lookingUp != null
            ? "The TenantDirectory used the tenants' DataSource; give it the catalog's instead"
            : "No tenant is set; do this work inside Tenants.run or Tenants.call",
        Tenant.NO_TARGET);
  }

  private Tenant.Lent borrow(Tenant tenant, boolean identify) throws SQLException {
    Tenant.Lent lent = tenant.connect(identify);
    Scope current = scope.get();
    if (current != null && tenant.equals(current.tenant)) {
      current.borrowed = true;
    }
    return lent;
  }

  private @Nullable Tenant currentTenant() {
    Scope current = scope.get();
    return current == null ? null : current.tenant;
  }

  private Tenant canonical(String id) {
    return alive.get(id, key -> new Tenant(key, pools, this::askDirectory));
  }

  private Tenant find(String id) throws SQLException {
    Tenant tenant = currentTenant();
    if (tenant != null && tenant.id.equals(id)) {
      return tenant;
    }
    tenant = fresh.getIfPresent(id);
    if (tenant == null || tenant.knownUrl() == null) {
      tenant = canonical(id);
      tenant.lookUp();
      fresh.put(id, tenant);
    }
    return tenant;
  }

  /** Where the tenant is, or where it was if the catalog has already let go of it. */
  private static ConnectionString lastAddress(Tenant tenant) throws SQLException {
    ConnectionString known = tenant.knownUrl();
    try {
      return tenant.lookUp();
    } catch (Tenant.Unknown e) {
      if (known == null) {
        throw e;
      }
      return known;
    }
  }

  private @Nullable ConnectionString askDirectory(String id) throws SQLException {
    for (Scope s = scope.get(); s != null; s = s.outer) {
      if (id.equals(s.lookingUp)) {
        throw new SQLNonTransientConnectionException(
            "The TenantDirectory entered tenant %s while looking it up".formatted(Tenant.quote(id)),
            Tenant.NO_TARGET);
      }
    }
    Call<Optional<ConnectionString>, SQLException> question =
        () -> {
          String url = directory.url(id);
          return url == null
              ? Optional.empty()
              : Optional.of(directory.complete(id, ConnectionString.parse(url)));
        };
    return within(null, id, question).orElse(null);
  }

  private <T extends @Nullable Object, E extends Throwable> T within(
      @Nullable Tenant tenant, @Nullable String lookingUp, Call<T, E> work) throws E {
    Scope outer = scope.get();
    boolean same = Objects.equals(tenant, outer == null ? null : outer.tenant);
    if (same && lookingUp == null) {
      return work.call();
    }
    scope.set(new Scope(tenant, lookingUp, outer));
    try {
      return same ? work.call() : notifying(listeners.iterator(), work);
    } finally {
      scope.set(outer); // null holds nothing, and is cheaper than remove() on every request
    }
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

  private static <E extends Throwable> Call<Boolean, E> withoutResult(Task<E> task) {
    return () -> {
      task.run();
      return true;
    };
  }
}
