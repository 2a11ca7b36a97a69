package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Errors;
import io.rockpool.internal.target.OwnParameters;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import io.rockpool.internal.tls.TlsFactory;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.jdbcurlresolver.PgPassParser;

/** Turns a target into the properties that pgjdbc logs in with. */
public final class LoginProperties {
  /** The parameters that carry server settings. */
  private static final Set<String> SETTINGS = Set.of("options", "currentSchema", "ApplicationName");

  private static final int MAX_SETTINGS_BYTES = 9500;

  private LoginProperties() {}

  /**
   * Returns the properties for one login to one of the target's hosts. May read files. The result
   * holds the secrets, so drop it after the login.
   *
   * @param overrides the application's driver properties, which the policy does not check
   * @param startup the values that the session settings of these names get in the startup packet
   */
  public static Properties of(
      Policy policy,
      Access access,
      Map<String, String> overrides,
      SessionSettings startup,
      Address host,
      @Nullable String password)
      throws SQLException {
    Target target = access.target();
    policy.check(target, overrides);
    String user = userOf(target, policy);
    Map<String, String> parameters =
        target.withParameters(overrides).withSettings(startup.values()).driverParameters();
    checkSize(parameters);
    Properties properties = new Properties();
    properties.putAll(DriverProperties.REGISTERED_TYPES);
    properties.putAll(parameters);
    String names = parameters.get(OwnParameters.HOST_NAMES);
    if (names != null) {
      properties.setProperty(
          OwnParameters.HOST_NAMES, names.split(",", -1)[target.hosts().indexOf(host)]);
    }
    String port = Integer.toString(host.port());
    properties.setProperty("user", user);
    properties.setProperty("PGDBNAME", target.database());
    properties.setProperty("PGHOST", host.host());
    properties.setProperty("PGPORT", port);
    if (!policy.allowsAmbientCredentials()) {
      shutOffAmbientIdentity(properties);
    } else if (password == null) {
      String name = properties.getProperty(OwnParameters.HOST_NAMES, host.host());
      password = PgPassParser.getPassword(name, port, target.database(), user);
    }
    if (password != null) {
      properties.setProperty("password", password);
    }
    // The policy's defaults give way to the application, but the merged session settings stay.
    overrides.forEach(
        (name, value) -> {
          if (!SETTINGS.contains(name)) {
            properties.setProperty(name, value);
          }
        });
    TlsFactory.install(properties, access, policy, overrides);
    return properties;
  }

  /** The application's account is one of its ambient credentials. */
  private static String userOf(Target target, Policy policy) throws SQLException {
    if (!target.user().isEmpty()) {
      return target.user();
    } else if (policy.allowsAmbientCredentials() && !target.database().isEmpty()) {
      return System.getProperty("user.name");
    }
    throw Errors.malformed("it names no user");
  }

  /** The server hangs up without a word on a startup packet of over 10,000 bytes. */
  private static void checkSize(Map<String, String> parameters) throws SQLException {
    int bytes =
        SETTINGS.stream()
            .mapToInt(name -> parameters.getOrDefault(name, "").getBytes(UTF_8).length)
            .sum();
    if (bytes > MAX_SETTINGS_BYTES) {
      throw Errors.malformed(
          "its options and session settings are too long: the limit is 9,500 bytes");
    }
  }

  private static void shutOffAmbientIdentity(Properties properties) {
    // Left unset, these two default to files under ~/.postgresql.
    properties.putIfAbsent("sslcert", "");
    properties.putIfAbsent("sslkey", "");

    properties.setProperty("gssEncMode", "disable");
    String methods = PGProperty.REQUIRE_AUTH.getOrNull(properties);
    PGProperty.REQUIRE_AUTH.set(
        properties, methods == null ? "!gss,!sspi" : Policy.withoutKerberos(methods));
  }
}
