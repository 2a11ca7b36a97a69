package io.rockpool;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.pgjdbc.DriverProperties;
import io.rockpool.internal.registry.Profile;
import io.rockpool.internal.registry.Settings;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.OwnParameters;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * What one target's pool does differently from the rest.
 *
 * @see PoolRegistry.Builder#perTarget
 */
public final class TargetSettings {
  private static final Set<String> IDENTITY =
      Set.of("user", "password", "PGHOST", "PGPORT", "PGDBNAME");

  private int poolSize;
  private SessionReset sessionReset;
  private final Map<String, String> driverProperties = new HashMap<>();

  private TargetSettings(int poolSize, SessionReset sessionReset) {
    this.poolSize = poolSize;
    this.sessionReset = sessionReset;
  }

  /** Starts each target from these defaults, and lets the application adjust them. */
  static Profile.Factory profiles(
      Fingerprinter fingerprinter,
      int poolSize,
      SessionReset reset,
      BiConsumer<ConnectionString, TargetSettings> adjust) {
    return new Profile.Factory(
        fingerprinter,
        target -> {
          TargetSettings own = new TargetSettings(poolSize, reset);
          adjust.accept(new ConnectionString(Access.withoutSecrets(target)), own);
          return new Profile.Options(own.poolSize, own.sessionReset, own.driverProperties);
        });
  }

  /** The most connections for this target. The server's and the registry's budgets still hold. */
  public TargetSettings poolSize(int poolSize) {
    this.poolSize = Settings.positive("poolSize", poolSize);
    return this;
  }

  /** When this target's sessions are reset. */
  public TargetSettings sessionReset(SessionReset sessionReset) {
    this.sessionReset = requireNonNull(sessionReset, "sessionReset");
    return this;
  }

  /** The longest that a statement may run on this target. Zero lifts the registry's limit. */
  public TargetSettings statementTimeout(Duration timeout) {
    long millis = Settings.statementMillis(timeout);
    driverProperties.compute(
        OwnParameters.STATEMENT_TIMEOUT, (name, old) -> millis == 0 ? null : Long.toString(millis));
    return this;
  }

  /** Whether this target's sessions have the server's time zone, and not the JVM's. */
  public TargetSettings serverTimeZone(boolean use) {
    driverProperties.compute(OwnParameters.SERVER_TIME_ZONE, (name, old) -> use ? "true" : null);
    return this;
  }

  /** Says what answers at this target's address, which Rockpool otherwise finds out by itself. */
  public TargetSettings connectsTo(Endpoint endpoint) {
    driverProperties.put(OwnParameters.ENDPOINT, endpoint.name().toLowerCase(Locale.ROOT));
    return this;
  }

  /**
   * Gives pgjdbc a property, over the string's own and without the checks that strings get. {@code
   * options} are added to the string's. The pool keeps the value, so pass secrets and client
   * certificates in the {@link ConnectionString} instead.
   *
   * @throws IllegalArgumentException if the name is misspelt
   */
  public TargetSettings driverProperty(String name, String value) {
    if (IDENTITY.contains(requireNonNull(name, "name"))) {
      throw new IllegalArgumentException(
          "driverProperty cannot set " + name + ": it belongs in the connection string");
    }
    DriverProperties.checkSpelling(name);
    if (requireNonNull(value, "value").indexOf('\0') >= 0) {
      throw new IllegalArgumentException("driverProperty " + name + " holds NUL");
    }
    driverProperties.put(name, value);
    return this;
  }
}
