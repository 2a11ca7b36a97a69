package io.rockpool.internal.pgjdbc;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what answers on one connection. Its holder calls it, and any thread may read the kind.
 *
 * <p>Only the server's own view of our socket proves that nothing lies between us: some poolers
 * pass on a real process id, and repeat the settings of a login that they have dropped.
 */
public final class Peer {
  public enum Kind {
    /** The server has seen our port, or the application says that the connection is direct. */
    SERVER,
    /** Something lies between, such as NAT or a tunnel, and has shown no sign of pooling. */
    RELAY,
    /** Backends may serve other clients between our transactions. */
    POOLER,
    /** Pgpool-II, which sends each statement to a server of its choice. */
    BALANCER
  }

  /** What a registry remembers of earlier connections. Bounded and thread-safe. */
  public static final class Memory {
    /** The logins that have met a pooler. One that has once hidden may do so again. */
    private final Cache<String, Boolean> poolers =
        Caffeine.newBuilder().executor(Runnable::run).maximumSize(10_000).build();

    /** Looking at a relay closely leaves an error in the server's log, so it is done rarely. */
    private final Cache<String, Kind> relays =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofHours(1))
            .build();
  }

  /** On Linux. A higher one only makes us ask. */
  private static final int HIGHEST_PID = 1 << 22;

  private static final String WHO =
      "SELECT pg_catalog.pg_backend_pid(), pg_catalog.inet_client_port()";

  private static final String BACKEND =
      """
      SELECT pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - backend_start),
        pg_catalog.concat(pg_catalog.inet_client_addr(), pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time()))
      FROM pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid())""";

  private static final String ARRIVED =
      "SELECT source FROM pg_catalog.pg_settings WHERE name = 'client_encoding'";

  private final Memory memory;
  private final String server;
  private final String login;
  private final boolean declaredPooler;
  private final long dialledAt = System.nanoTime();
  private volatile @Nullable Kind kind;

  /**
   * @param server tells the address, and the way to it, from all others
   * @param endpoint what the application says: "direct", "pooler", or null
   */
  Peer(Memory memory, String server, String account, @Nullable String endpoint) {
    this.memory = memory;
    this.server = server;
    login = server + '\0' + account;
    declaredPooler = "pooler".equals(endpoint);
    kind = "direct".equals(endpoint) ? Kind.SERVER : null;
  }

  /** Null until {@link #identify} has run. */
  public @Nullable Kind kind() {
    return kind;
  }

  /** Whether the backend is taken to be ours alone. */
  public boolean isDirect() {
    Kind known = kind;
    return known == Kind.SERVER || known == Kind.RELAY;
  }

  boolean expectsPooler() {
    return kind == null && (declaredPooler || memory.poolers.getIfPresent(login) != null);
  }

  /** Whether the login itself has given a sign. PgBouncer's process ids are random numbers. */
  boolean looksPooled(DriverConnection driver) {
    return expectsPooler() || hasImpossiblePid(driver) || isPgagroal(driver);
  }

  private static boolean hasImpossiblePid(DriverConnection driver) {
    return Integer.compareUnsigned(driver.backendPid(), HIGHEST_PID) > 0;
  }

  private static boolean isPgagroal(DriverConnection driver) {
    return "pgagroal".equals(driver.reportedSettings().get("application_name"));
  }

  /** Whether another connection has shown since that this one's relay is a pooler. */
  public boolean wasMistaken() {
    return kind == Kind.RELAY && memory.poolers.getIfPresent(login) != null;
  }

  /** Notes a sign of a pooler, which counts for the login from now on. */
  public void suspectPooler() {
    if (kind != Kind.SERVER) {
      memory.poolers.put(login, true);
    }
  }

  /** Takes a round trip the first time, and a second unless the answer is certain by then. */
  public Kind identify(DriverConnection driver) throws SQLException {
    Kind found = kind;
    if (found == null) {
      found = ask(driver);
      if (found == Kind.POOLER && !declaredPooler) {
        suspectPooler();
      } else if (found == Kind.SERVER) {
        memory.poolers.invalidate(login);
      }
      kind = found;
    }
    return found;
  }

  /** For a pooler that has shown itself by losing a setting. */
  void setPooler() {
    suspectPooler();
    kind = Kind.POOLER;
  }

  private Kind ask(DriverConnection driver) throws SQLException {
    List<String> who = driver.rows(WHO).get(0);
    boolean otherPid = !who.get(0).equals(Integer.toString(driver.backendPid()));
    // Pgpool-II gives a real process id, but may send our question to another of its servers.
    if ((otherPid && hasImpossiblePid(driver)) || isPgagroal(driver)) {
      return Kind.POOLER;
    } else if (!otherPid && who.get(1).equals(Integer.toString(driver.side().localPort()))) {
      return declaredPooler ? Kind.POOLER : Kind.SERVER;
    }
    List<String> backend =
        unlessRefused(driver, () -> driver.rows(BACKEND).get(0)).orElse(List.of("", ""));
    // The factor allows for two clocks that run at different speeds.
    double ourAge = (System.nanoTime() - dialledAt) * 1.001e-9;
    boolean reused = !backend.get(0).isEmpty() && Double.parseDouble(backend.get(0)) > ourAge;
    String relay = server + '\0' + otherPid + backend.get(1);
    Kind seen = memory.relays.getIfPresent(relay);
    if (seen == null) {
      seen = isPgpool(driver) ? Kind.BALANCER : Kind.RELAY;
      // A borrower's own SET would change the source too, so this is not remembered for others.
      reused |=
          seen == Kind.RELAY
              && unlessRefused(driver, () -> !driver.run(ARRIVED).contains("client")).orElse(false);
      if (otherPid || !reused) {
        memory.relays.put(relay, seen);
      }
    }
    return seen == Kind.RELAY && (otherPid || reused || expectsPooler()) ? Kind.POOLER : seen;
  }

  /** Pgpool-II answers this itself, but only as a simple query. Nothing else gives it away. */
  private static boolean isPgpool(DriverConnection driver) throws SQLException {
    String show = "SHOW pool_version -- Rockpool is looking for Pgpool-II; an error means no";
    return unlessRefused(driver, () -> driver.runSimple(show)).isPresent();
  }

  private static <T> Optional<T> unlessRefused(
      DriverConnection driver, PhysicalConnection.Task<T> question) throws SQLException {
    try {
      return Optional.of(question.run());
    } catch (SQLException refused) {
      if (driver.isClosed()) {
        throw refused;
      }
      return Optional.empty();
    }
  }
}
