package io.rockpool;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.registry.Profile;
import io.rockpool.internal.registry.Settings;
import io.rockpool.internal.target.Fingerprinter;
import java.util.HashMap;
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
    return access -> {
      TargetSettings own = new TargetSettings(poolSize, reset);
      adjust.accept(new ConnectionString(access.withoutSecrets()), own);
      return new Profile(
          access, fingerprinter, own.poolSize, own.sessionReset, own.driverProperties);
    };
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

  /**
   * Gives pgjdbc a property, over the string's own and without the checks that strings get. The
   * pool keeps the value, so pass secrets in the string instead.
   */
  public TargetSettings driverProperty(String name, String value) {
    if (IDENTITY.contains(name)) {
      throw new IllegalArgumentException(
          "driverProperty cannot set " + name + ": it belongs in the connection string");
    }
    driverProperties.put(requireNonNull(name, "name"), requireNonNull(value, "value"));
    return this;
  }
}
