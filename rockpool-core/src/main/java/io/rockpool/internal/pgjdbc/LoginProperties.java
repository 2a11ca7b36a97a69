package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.jdbcurlresolver.PgPassParser;

/** Turns a target into the properties that pgjdbc logs in with. */
public final class LoginProperties {
  private LoginProperties() {}

  /**
   * The properties for one login to one of the target's hosts, all but {@code sslpassword}. May
   * read files. The result holds the password, so drop it after the login.
   */
  public static Properties of(Policy policy, Target target, Address host, @Nullable String password)
      throws SQLException {
    policy.check(target);
    Properties properties = new Properties();
    properties.putAll(target.parameters());
    policy.checkRootCertificate(properties.getProperty("sslrootcert"));
    String port = Integer.toString(host.port());
    properties.setProperty("user", target.user());
    properties.setProperty("PGDBNAME", target.database());
    properties.setProperty("PGHOST", host.host());
    properties.setProperty("PGPORT", port);
    if (!policy.allowsAmbientCredentials()) {
      shutOffAmbientIdentity(policy, properties);
    } else if (password == null) {
      password = PgPassParser.getPassword(host.host(), port, target.database(), target.user());
    }
    if (password != null) {
      properties.setProperty("password", password);
    }
    return properties;
  }

  private static void shutOffAmbientIdentity(Policy policy, Properties properties) {
    // Left unset, these two default to files under ~/.postgresql.
    properties.putIfAbsent("sslcert", "");
    properties.putIfAbsent("sslkey", "");
    if (!policy.trusts("sslfactory")) {
      properties.replace("sslfactory", Policy.JVM_TRUST_FACTORY, TrustStoreFactory.class.getName());
    }
    properties.setProperty("gssEncMode", "disable");
    String methods = PGProperty.REQUIRE_AUTH.getOrNull(properties);
    PGProperty.REQUIRE_AUTH.set(
        properties, methods == null ? "!gss,!sspi" : Policy.withoutKerberos(methods));
  }
}
