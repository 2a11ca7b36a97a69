package io.rockpool.internal.registry;

import io.rockpool.SessionReset;
import io.rockpool.internal.pgjdbc.DriverProperties;
import io.rockpool.internal.pgjdbc.LoginProperties;
import io.rockpool.internal.session.Session;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A pool's own settings, and what it has learnt of its database. Thread-safe. */
public final class Profile {
  /** What the application has chosen for a target. */
  public record Options(int poolSize, SessionReset reset, Map<String, String> driverProperties) {
    public Options {
      driverProperties = Map.copyOf(driverProperties);
    }
  }

  /** Applies the application's {@code perTarget} to a target. */
  public record Factory(Fingerprinter fingerprinter, Function<Target, Options> perTarget) {
    Profile of(Access access) {
      return new Profile(access, fingerprinter, perTarget.apply(access.target()));
    }

    /**
     * Makes the profile for the successor of a pool that is gone, with no need for the string.
     * Returns null if the application has changed its mind since.
     */
    @Nullable Profile again(Target target, Profile earlier) {
      return perTarget.apply(target).equals(earlier.options) ? new Profile(earlier) : null;
    }
  }

  /** The driver properties that say who the client is. */
  private static final Set<String> CLIENT_IDENTITY =
      Set.of("sslcert", "sslkey", "sslpassword", "sslfactoryarg", "jaasApplicationName");

  final PoolKey key;

  final Options options;
  final Session.Mode reset;

  /** The string's parameters that are fixed at login, and the driver properties over them. */
  final Map<String, String> parameters;

  volatile @Nullable Address lastHost;

  /** The tenant that last borrowed under its id, for statistics only. */
  @Nullable String tenant;

  private Profile(Profile earlier) {
    key = earlier.key;
    options = earlier.options;
    reset = earlier.reset;
    parameters = earlier.parameters;
  }

  Profile(Access access, Fingerprinter fingerprinter, Options options) {
    this.options = options;
    this.reset = Session.Mode.valueOf(options.reset().name());
    Map<String, String> driverProperties = options.driverProperties();
    if (driverProperties.isEmpty()) {
      parameters = access.target().loginParameters();
      key = fingerprinter.key(access);
      return;
    }
    Target applied = access.target().withParameters(driverProperties);
    parameters = applied.loginParameters();
    DriverProperties.checkRead(driverProperties.keySet(), parameters);
    PoolKey appliedKey = fingerprinter.key(access.withTarget(applied));
    // The application may pick a certificate for each caller. Such a pool is never found by its
    // string, so that perTarget runs for every request.
    key =
        Collections.disjoint(CLIENT_IDENTITY, driverProperties.keySet())
            ? fingerprinter.key(access).connectingAs(appliedKey)
            : appliedKey.perCaller();
  }

  /**
   * Returns the properties for one login.
   *
   * @param startup the session settings for the startup packet: the key's, or their neutral form
   */
  Properties loginProperties(
      Policy policy,
      Access access,
      Address host,
      @Nullable String password,
      SessionSettings startup)
      throws SQLException {
    return LoginProperties.of(policy, access, options.driverProperties(), startup, host, password);
  }
}
