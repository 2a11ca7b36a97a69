package io.rockpool.internal.registry;

import io.rockpool.RegistryStats;
import io.rockpool.SessionReset;
import io.rockpool.WhenFull;
import io.rockpool.internal.net.NameLookup;
import io.rockpool.internal.pool.Limits;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.Policy;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A registry's settings, checked and with every default filled in. */
public record Settings(
    RegistryStats.Limits limits,
    Map<Address, Integer> serverBudgets,
    WhenFull whenFull,
    int poolWarningThreshold,
    Duration acquireTimeout,
    Duration idleTimeout,
    Duration maxLifetime,
    Duration leakWarningAfter,
    boolean traceLeaks,
    Duration closeTimeout,
    SessionReset sessionReset,
    Fingerprinter fingerprinter,
    Profile.Factory profiles,
    Policy policy,
    NameLookup nameLookup,
    LongSupplier clock) {

  /** This is longer than any process lives, and short enough to add to a clock reading. */
  private static final Duration FOREVER = Duration.ofDays(36_500);

  public Settings {
    inOrder("poolWarningThreshold", poolWarningThreshold, "maxPools", limits.maxPools());
  }

  /** Moves the unset limits only as far as needed to keep the three in order. */
  public static RegistryStats.Limits limits(
      int maxPools,
      @Nullable Integer poolSize,
      @Nullable Integer perServer,
      @Nullable Integer total,
      Map<Address, Integer> serverBudgets) {
    inOrder("poolSize", poolSize, "maxConnectionsPerServer", perServer);
    inOrder("poolSize", poolSize, "maxConnections", total);
    inOrder("maxConnectionsPerServer", perServer, "maxConnections", total);
    int server =
        perServer != null
            ? perServer
            : Math.min(
                Math.max(50, Objects.requireNonNullElse(poolSize, 0)),
                Objects.requireNonNullElse(total, Integer.MAX_VALUE));
    int largest = server;
    for (Map.Entry<Address, Integer> budget : serverBudgets.entrySet()) {
      String name = "maxConnectionsPerServer for " + budget.getKey();
      inOrder(name, budget.getValue(), "maxConnections", total);
      largest = Math.max(largest, budget.getValue());
    }
    return new RegistryStats.Limits(
        maxPools,
        Objects.requireNonNullElse(poolSize, Math.min(10, server)),
        server,
        Objects.requireNonNullElse(total, Math.max(200, largest)));
  }

  public Limits poolLimits() {
    return new Limits(
        limits.maxPools(),
        whenFull == WhenFull.OVERFLOW,
        poolWarningThreshold,
        limits.maxConnections(),
        address -> serverBudgets.getOrDefault(address, limits.maxConnectionsPerServer()),
        idleTimeout.toNanos(),
        maxLifetime.toNanos());
  }

  public static int positive(String name, int value) {
    if (value < 1) {
      throw new IllegalArgumentException(name + " must be at least 1, not " + value);
    }
    return value;
  }

  public static Duration positive(String name, Duration value) {
    if (notNegative(name, value).isZero()) {
      throw new IllegalArgumentException(name + " must be longer than zero");
    }
    return notNegative(name, value);
  }

  public static Duration notNegative(String name, Duration value) {
    if (Objects.requireNonNull(value, name).isNegative()) {
      throw new IllegalArgumentException(name + " must not be negative, but is " + value);
    }
    return value.compareTo(FOREVER) > 0 ? FOREVER : value;
  }

  /** Rounds up, because the server would take zero milliseconds for no limit. */
  public static long statementMillis(Duration timeout) {
    return Math.min(
        Integer.MAX_VALUE, notNegative("statementTimeout", timeout).plusNanos(999_999).toMillis());
  }

  private static void inOrder(
      String smallName, @Nullable Integer small, String largeName, @Nullable Integer large) {
    if (small != null && large != null && small > large) {
      throw new IllegalArgumentException(
          smallName + " (" + small + ") must not exceed " + largeName + " (" + large + ")");
    }
  }
}
