package io.rockpool;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rockpool.internal.net.NameLookup;
import io.rockpool.internal.registry.Environment;
import io.rockpool.internal.registry.Failures;
import io.rockpool.internal.registry.Registry;
import io.rockpool.internal.registry.RoutedDataSource;
import io.rockpool.internal.registry.Settings;
import io.rockpool.internal.registry.Shutdown;
import io.rockpool.internal.registry.Snapshots;
import io.rockpool.internal.registry.Tester;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Source;
import java.net.InetAddress;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A bounded registry of shared PostgreSQL pools, one for each target that its callers name.
 *
 * <pre>{@code
 * try (Database db = pools.connect(tenantUrl)) {
 *   return db.query("select name from item where id = ?", 7);
 * }
 * }</pre>
 *
 * <p>Build one for the application and share it: it is thread-safe. A {@code url} is a libpq URI, a
 * libpq {@code keyword=value} string or a JDBC URL. A {@link java.sql.SQLTransientException} means
 * "try again".
 */
public final class PoolRegistry implements AutoCloseable {
  private static volatile @Nullable PoolRegistry shared;

  final Registry registry;

  private PoolRegistry(Settings settings) {
    registry = new Registry(settings);
  }

  /** Starts from the defaults, and reads no environment variable unless told to. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * The process-wide registry, configured from the environment on first use. Closing it does
   * nothing.
   *
   * @throws IllegalArgumentException if a variable is malformed
   */
  public static PoolRegistry shared() {
    PoolRegistry made = shared;
    if (made == null) {
      synchronized (PoolRegistry.class) {
        made = shared;
        if (made == null) {
          made = builder().environment(System.getenv()).build();
          shared = made;
        }
      }
    }
    return made;
  }

  /**
   * A fresh handle on the target's shared pool, to be closed after use. For a new target it logs in
   * once, so a bad host, database or password fails here. For a known one it does no I/O.
   */
  public Database connect(String url) throws SQLException {
    return registry.connect(new Source.Unparsed(requireNonNullElse(url, "")));
  }

  /** As {@link #connect(String)}. */
  public Database connect(ConnectionString url) throws SQLException {
    return url == null ? connect("") : registry.connect(url.access());
  }

  /**
   * Tries the string with one login, for a "test connection" button. It makes no pool, takes at
   * most {@code acquireTimeout}, and reports a failure instead of throwing it. Its connection does
   * not count against the registry's limits.
   *
   * @throws SQLException only if the registry is closed or the thread is interrupted
   */
  public ConnectionReport test(String url) throws SQLException {
    return Tester.test(registry, new Source.Unparsed(requireNonNullElse(url, "")));
  }

  /** As {@link #test(String)}. */
  public ConnectionReport test(ConnectionString url) throws SQLException {
    return url == null ? test("") : Tester.test(registry, url.access());
  }

  /**
   * A long-lived {@code DataSource} that pins the target's pool only while a connection is out, and
   * outlives its eviction. Checks the string and the policy now, and connects later.
   */
  public DataSource dataSource(String url) throws SQLException {
    return dataSource(ConnectionString.parse(url));
  }

  /** As {@link #dataSource(String)}. */
  public DataSource dataSource(ConnectionString url) throws SQLException {
    return dataSource(url, null);
  }

  /**
   * As {@link #dataSource(String)}, with an id by which statistics, timeouts and leak warnings name
   * the tenant. The id has no part in choosing the pool.
   */
  public DataSource dataSource(ConnectionString url, @Nullable String tenant) throws SQLException {
    registry.checkOpen();
    return new RoutedDataSource(
        registry, url::access, registry.access(url.access()).target().toString(), tenant);
  }

  /**
   * A {@code DataSource} that asks for the target at each {@code getConnection()}, on the caller's
   * thread.
   *
   * @param target gives a {@code String} or a {@link ConnectionString}; null is an error, never a
   *     default database
   */
  public DataSource routing(Supplier<?> target) {
    requireNonNull(target, "target");
    return new RoutedDataSource(registry, () -> source(target.get()), "routing", null);
  }

  private static Source source(@Nullable Object routed) throws SQLException {
    if (routed instanceof String url) {
      return new Source.Unparsed(url);
    } else if (routed instanceof ConnectionString url) {
      return url.access();
    }
    throw Failures.noTarget(routed);
  }

  /**
   * Retires every pool on the string's servers and database, whatever the login, so that the
   * database can be dropped. Running work and open transactions finish first. Open handles neither
   * delay it nor become invalid.
   *
   * @return once the server has no session of ours there; new work is refused until it is closed
   * @throws java.sql.SQLTimeoutException after {@code timeout}; nothing is killed or still refused
   */
  public Drain drain(String url, Duration timeout) throws SQLException {
    return drain(ConnectionString.parse(url), timeout);
  }

  /** As {@link #drain(String, Duration)}. */
  public Drain drain(ConnectionString url, Duration timeout) throws SQLException {
    return Shutdown.drain(
        registry, url.access().target(), Settings.notNegative("timeout", timeout));
  }

  /**
   * As {@link #drain(String, Duration)}, for one schema or row tenant. It retires only the targets
   * on that database whose session settings are the string's, whatever their login and application
   * name. Their neighbours keep working.
   */
  public Drain drainTarget(String url, Duration timeout) throws SQLException {
    return drainTarget(ConnectionString.parse(url), timeout);
  }

  /** As {@link #drainTarget(String, Duration)}. */
  public Drain drainTarget(ConnectionString url, Duration timeout) throws SQLException {
    return Shutdown.drainTarget(registry, url.access(), Settings.notNegative("timeout", timeout));
  }

  /**
   * As {@link #drain(String, Duration)}, for every target. On return the registry has no
   * connection, and it refuses work with 57P03 until the result is closed.
   */
  public Drain drainAll(Duration timeout) throws SQLException {
    return Shutdown.drainAll(registry, Settings.notNegative("timeout", timeout));
  }

  /** A snapshot of pools, handles and connections, in total, per server and per pool. */
  public RegistryStats stats() {
    return Snapshots.take(registry);
  }

  /**
   * A snapshot of the one pool that {@code source} would borrow from, empty if there is none yet.
   *
   * @throws SQLException if it is not, and does not wrap, a {@code DataSource} of a registry
   */
  public static RegistryStats.Pool stats(DataSource source) throws SQLException {
    return source.unwrap(RoutedDataSource.class).stats();
  }

  /**
   * Fails the waiters, closes idle connections, and gives borrowed ones {@code closeTimeout} to
   * come back before their work is cancelled. Leaves no thread or socket.
   */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public void close() {
    if (this != shared) {
      Shutdown.close(registry);
    }
  }

  @Override
  public String toString() {
    return "PoolRegistry[" + registry.settings.limits() + "]";
  }

  /**
   * The settings of a registry. A bad value, or at {@link #build} a contradictory one, is an {@link
   * IllegalArgumentException} that names the setting.
   */
  public static final class Builder {
    private int maxPools = 1000;
    private @Nullable Integer poolSize;
    private @Nullable Integer maxConnectionsPerServer;
    private @Nullable Integer maxConnections;
    private @Nullable Integer poolWarningThreshold;
    private final Map<Address, Integer> serverBudgets = new HashMap<>();
    private WhenFull whenFull = WhenFull.REJECT;
    private Duration acquireTimeout = Duration.ofSeconds(10);
    private Duration idleTimeout = Duration.ofMinutes(5);
    private Duration maxLifetime = Duration.ofMinutes(30);
    private Duration leakWarningAfter = Duration.ofMinutes(5);
    private boolean traceLeaks;
    private Duration closeTimeout = Duration.ofSeconds(5);
    private SessionReset sessionReset = SessionReset.AUTO;
    private BiConsumer<ConnectionString, TargetSettings> perTarget = (url, settings) -> {};
    private List<String> allowedHosts = List.of();
    private Set<String> trustedParameters = Set.of();
    private List<String> deniedHosts = List.of();
    private boolean publicHostsOnly;
    private Duration statementTimeout = Duration.ZERO;
    private boolean serverTimeZone;
    private boolean ambientCredentials;
    private boolean shareAcrossRoles;
    private NameLookup nameLookup = InetAddress::getAllByName;
    private LongSupplier clock = System::nanoTime;

    private Builder() {}

    /** The most pools; 1,000 by default. Past it, the least recently used inactive one goes. */
    public Builder maxPools(int maxPools) {
      this.maxPools = Settings.positive("maxPools", maxPools);
      return this;
    }

    /** The most connections of one pool; 10 by default. */
    public Builder poolSize(int poolSize) {
      this.poolSize = Settings.positive("poolSize", poolSize);
      return this;
    }

    /** The most connections to one {@code host:port}, over all pools; 50 by default. */
    public Builder maxConnectionsPerServer(int limit) {
      this.maxConnectionsPerServer = Settings.positive("maxConnectionsPerServer", limit);
      return this;
    }

    /** A different budget for one {@code host:port}, as connection strings write it. */
    public Builder maxConnectionsPerServer(String server, int limit) {
      Address address;
      try {
        address = Address.parse(server);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException("maxConnectionsPerServer: " + e.getMessage(), e);
      }
      serverBudgets.put(address, Settings.positive("maxConnectionsPerServer", limit));
      return this;
    }

    /** The most connections in all; 200 by default. */
    public Builder maxConnections(int maxConnections) {
      this.maxConnections = Settings.positive("maxConnections", maxConnections);
      return this;
    }

    /** What a new target meets when every pool is active; {@code REJECT} by default. */
    public Builder whenFull(WhenFull whenFull) {
      this.whenFull = requireNonNull(whenFull, "whenFull");
      return this;
    }

    /**
     * Logs a warning each time the pool count rises to this; 80% of {@code maxPools} by default.
     */
    public Builder poolWarningThreshold(int pools) {
      this.poolWarningThreshold = Settings.positive("poolWarningThreshold", pools);
      return this;
    }

    /** One deadline for waiting, login and validation; 10 seconds by default. */
    public Builder acquireTimeout(Duration timeout) {
      this.acquireTimeout = Settings.positive("acquireTimeout", timeout);
      return this;
    }

    /** How long an unused connection, or an unused empty pool, stays; 5 minutes by default. */
    public Builder idleTimeout(Duration timeout) {
      this.idleTimeout = Settings.positive("idleTimeout", timeout);
      return this;
    }

    /**
     * The age, less up to a tenth, past which a connection is not reused; 30 minutes by default.
     */
    public Builder maxLifetime(Duration lifetime) {
      this.maxLifetime = Settings.positive("maxLifetime", lifetime);
      return this;
    }

    /** How long a connection may be out before a warning is logged; 5 minutes by default. */
    public Builder leakWarningAfter(Duration held) {
      this.leakWarningAfter = Settings.positive("leakWarningAfter", held);
      return this;
    }

    /** Whether every borrow records its stack. By default they do for an hour after a leak. */
    public Builder traceLeaks(boolean always) {
      this.traceLeaks = always;
      return this;
    }

    /** How long closing the registry waits for borrowed connections; 5 seconds by default. */
    public Builder closeTimeout(Duration timeout) {
      this.closeTimeout = Settings.notNegative("closeTimeout", timeout);
      return this;
    }

    /**
     * The longest that a statement may run before it fails with 57014. A string keeps its own
     * {@code options}, and can shorten the limit but not lengthen it. Zero, the default, sets no
     * limit.
     */
    public Builder statementTimeout(Duration timeout) {
      this.statementTimeout = Settings.notNegative("statementTimeout", timeout);
      return this;
    }

    /**
     * Whether sessions have the time zone that the server gives their role and database, as in
     * psql. By default they have the JVM's, as with pgjdbc. A zone in the string wins over both.
     */
    public Builder serverTimeZone(boolean use) {
      this.serverTimeZone = use;
      return this;
    }

    /** When a returned connection's session is reset; {@code AUTO} by default. */
    public Builder sessionReset(SessionReset sessionReset) {
      this.sessionReset = requireNonNull(sessionReset, "sessionReset");
      return this;
    }

    /**
     * Whether targets that differ in their role may share connections; false by default. On a
     * shared connection {@code RESET ROLE} leads to the login's own rights, so allow it only if
     * tenants cannot run SQL of their own.
     */
    public Builder shareAcrossRoles(boolean allowed) {
      this.shareAcrossRoles = allowed;
      return this;
    }

    /**
     * Adjusts the settings of single targets. It runs on a caller's thread before a pool is made,
     * perhaps more than once, and sees the string without its secrets. Several run in order.
     */
    public Builder perTarget(BiConsumer<ConnectionString, TargetSettings> adjust) {
      this.perTarget = perTarget.andThen(requireNonNull(adjust, "perTarget"));
      return this;
    }

    /** The hosts that strings may name: names, wildcards and CIDR ranges. Any by default. */
    public Builder allowedHosts(String... rules) {
      if (rules.length == 0) {
        // A list that came out empty by accident must not open every host.
        throw new IllegalArgumentException("allowedHosts is empty; leave it unset to allow any");
      }
      this.allowedHosts = List.of(rules);
      return this;
    }

    /** The hosts that strings may not reach, in the notation of {@link #allowedHosts}. */
    public Builder deniedHosts(String... rules) {
      this.deniedHosts = List.of(rules);
      return this;
    }

    /**
     * Refuses loopback, private, link-local and similar addresses, judged by what is dialled. Your
     * own strings are exempt if you read them with {@link ConnectionString#parseTrusted}.
     */
    public Builder publicHostsOnly() {
      return publicHostsOnly(true);
    }

    /** As {@link #publicHostsOnly()}, for a value from configuration; false by default. */
    public Builder publicHostsOnly(boolean only) {
      this.publicHostsOnly = only;
      return this;
    }

    /** The parameters that load classes or lend local identity which strings may use. */
    public Builder trustedParameters(String... names) {
      this.trustedParameters = Set.copyOf(List.of(names));
      return this;
    }

    /** Whether logins may use {@code .pgpass}, the default client certificate and Kerberos. */
    public Builder ambientCredentials(boolean allowed) {
      this.ambientCredentials = allowed;
      return this;
    }

    /** Applies the {@code ROCKPOOL_} variables in the map, over what has been set so far. */
    public Builder environment(Map<String, String> variables) {
      Environment.apply(variables, this);
      return this;
    }

    /** Takes the values as arguments, so that later changes to this builder reach no registry. */
    private static BiConsumer<ConnectionString, TargetSettings> defaults(
        Duration statementTimeout, boolean serverTimeZone) {
      return (url, own) -> own.statementTimeout(statementTimeout).serverTimeZone(serverTimeZone);
    }

    Builder nameLookup(NameLookup lookup) {
      this.nameLookup = lookup;
      return this;
    }

    Builder clock(LongSupplier nanos) {
      this.clock = nanos;
      return this;
    }

    /**
     * Makes the registry, which opens no connection until it is asked for one.
     *
     * @throws IllegalStateException if the pgjdbc on the class path is not one that Rockpool can
     *     use
     */
    public PoolRegistry build() {
      RegistryStats.Limits limits =
          Settings.limits(
              maxPools, poolSize, maxConnectionsPerServer, maxConnections, serverBudgets);
      Fingerprinter fingerprinter = new Fingerprinter(shareAcrossRoles);
      return new PoolRegistry(
          new Settings(
              limits,
              Map.copyOf(serverBudgets),
              whenFull,
              requireNonNullElse(poolWarningThreshold, maxPools - maxPools / 5),
              acquireTimeout,
              idleTimeout,
              maxLifetime,
              leakWarningAfter,
              traceLeaks,
              closeTimeout,
              sessionReset,
              fingerprinter,
              TargetSettings.profiles(
                  fingerprinter,
                  limits.poolSize(),
                  sessionReset,
                  defaults(statementTimeout, serverTimeZone).andThen(perTarget)),
              new Policy(
                  allowedHosts,
                  deniedHosts,
                  publicHostsOnly,
                  trustedParameters,
                  ambientCredentials),
              nameLookup,
              clock));
    }
  }
}
