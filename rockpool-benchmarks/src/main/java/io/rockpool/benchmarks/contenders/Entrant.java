package io.rockpool.benchmarks.contenders;

import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * A contender's configuration, apart from the budget.
 *
 * @param size a peer's connections per pool, or all of Rockpool's; 0 for Rockpool's default and for
 *     the driver
 */
public record Entrant(Kind kind, int size) {
  /** HikariCP's default pool size, and Rockpool's. */
  public static final int USUAL_SIZE = 10;

  public static final Entrant ROCKPOOL = new Entrant(Kind.ROCKPOOL, 0);
  public static final Entrant DRIVER = new Entrant(Kind.DRIVER, 0);
  public static final Entrant ONE_HIKARI = new Entrant(Kind.HIKARI, 4);
  public static final List<Entrant> ALL =
      Stream.concat(
              Stream.of(ROCKPOOL, DRIVER),
              Stream.of(Kind.values())
                  .filter(kind -> kind != Kind.DRIVER)
                  .flatMap(kind -> kind.sizes().map(size -> new Entrant(kind, size))))
          .toList();

  /** What does the pooling. */
  public enum Kind {
    ROCKPOOL("Rockpool"),
    DRIVER("pgjdbc, a connection per thread"),
    KEYED("commons-pool2"),
    HIKARI_LRU("HikariCP in an LRU"),
    AGROAL_LRU("Agroal in an LRU"),
    HIKARI_CAFFEINE("HikariCP in Caffeine"),
    AGROAL_CAFFEINE("Agroal in Caffeine"),
    HIKARI("one HikariCP"),
    AGROAL("one Agroal");

    private final String label;

    Kind(String label) {
      this.label = label;
    }

    private boolean onePool() {
      return this == HIKARI || this == AGROAL;
    }

    private Stream<Integer> sizes() {
      return onePool() || this == ROCKPOOL
          ? Stream.of(2, 4, 8, 16, 32, 64, 128)
          : Stream.of(1, 2, USUAL_SIZE);
    }
  }

  /** The one with this {@link #name}. */
  public static Entrant named(String name) {
    return ALL.stream()
        .filter(each -> each.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("There is no contender '" + name + "'"));
  }

  public boolean isPeer() {
    return kind != Kind.ROCKPOOL && kind != Kind.DRIVER;
  }

  /** Whether it is Rockpool with as many connections as a peer, rather than its default. */
  public boolean isSizedRockpool() {
    return kind == Kind.ROCKPOOL && size > 0;
  }

  /** For Rockpool, the most connections of one target. */
  public int poolSize(int budget) {
    return Math.min(budget, size > 0 ? size : USUAL_SIZE);
  }

  /** For Rockpool, the most connections of all targets. */
  public int budget(int allowed) {
    return size > 0 ? Math.min(size, allowed) : allowed;
  }

  /** For the command line and tables. */
  public String name() {
    return kind.name().toLowerCase(Locale.ROOT).replace('_', '-') + (size > 0 ? "-" + size : "");
  }

  /** For people. */
  public String label() {
    return kind.label + (size > 0 ? ", size " + size : "");
  }

  /** Whether this is a sensible way to serve such tenants to so many callers at once. */
  public boolean suits(Tenancy tenancy, boolean application, int tenants, int concurrency) {
    // One pool is tried at each size up to the first that leaves no caller waiting.
    boolean fits = size <= Math.max(4, 2 * concurrency - 1) && (size > 2 || application);
    return switch (kind) {
      case ROCKPOOL -> size == 0 || ((tenancy.shared() || application) && fits);
      case DRIVER -> tenancy == Tenancy.LOGINS && tenants == 1;
      case HIKARI -> tenancy != Tenancy.LOGINS && fits;
      case AGROAL -> (tenancy.shared() || application) && fits;
      default -> tenancy == Tenancy.LOGINS;
    };
  }

  /** Starts a contender for {@code any} and the other tenants of its workload. */
  public Contender open(int budget, int threads, Way way, Target any) throws SQLException {
    int poolSize = Math.min(size, kind.onePool() ? Math.min(budget, threads) : budget);
    int capacity = isPeer() ? budget / poolSize : 0;
    // With no more threads than budget, a pool too many costs less than waiting for an unused one.
    boolean overflow = threads <= budget;
    return switch (kind) {
      case ROCKPOOL -> new Rockpool(poolSize(budget), budget(budget), way, any);
      case DRIVER -> new BareDriver(threads);
      case KEYED -> new KeyedPool(budget, poolSize);
      case HIKARI_LRU -> new LruPools(new HikariPools(poolSize), capacity, overflow);
      case AGROAL_LRU -> new LruPools(new AgroalPools(poolSize), capacity, overflow);
      case HIKARI_CAFFEINE -> new CaffeinePools(new HikariPools(poolSize), capacity);
      case AGROAL_CAFFEINE -> new CaffeinePools(new AgroalPools(poolSize), capacity);
      case HIKARI -> new OnePool(new HikariPools(poolSize), poolSize, any);
      case AGROAL -> new OnePool(new AgroalPools(poolSize), poolSize, any);
    };
  }
}
