package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Folds every way to ask for TLS into {@code sslmode}, with the checks that libpq would make. */
final class SslModes {
  private static final String NON_VALIDATING_FACTORY = "org.postgresql.ssl.NonValidatingFactory";
  private static final String DEFAULT_FACTORY = "org.postgresql.ssl.LibPQFactory";

  private SslModes() {}

  /** Changes {@code values}. {@code jdbc} picks pgjdbc's reading over libpq's. */
  static void resolve(Map<String, String> values, boolean jdbc) throws SQLException {
    String written = values.remove("sslmode");
    values.remove("sslfactory", DEFAULT_FACTORY);
    // With a verifying sslmode this factory would undo the verification, so it stays for the policy
    // to judge.
    boolean unverified =
        !isVerifying(written) && values.remove("sslfactory", NON_VALIDATING_FACTORY);
    String mode = withSslFlag(written, values.remove("ssl"), jdbc && !unverified);
    for (String leftover : List.of("useSSL", "requireSSL")) {
      if (values.remove(leftover) != null && mode == null) {
        mode = "require";
      }
    }
    String rootCertificate = values.get("sslrootcert");
    if ("system".equals(rootCertificate)) {
      if (mode != null && !mode.equals("verify-full")) {
        throw malformed("sslrootcert=system needs sslmode=verify-full");
      }
      mode = "verify-full";
      values.remove("sslrootcert");
      values.putIfAbsent("sslfactory", Policy.JVM_TRUST_FACTORY);
    } else if (!jdbc && rootCertificate != null && "require".equals(mode)) {
      mode = "verify-ca";
    }
    if (mode != null) {
      values.put("sslmode", mode.equals("no-verify") ? "require" : mode);
    }
    boolean encrypts = isVerifying(mode) || "require".equals(values.get("sslmode"));
    if (!jdbc && !encrypts && "direct".equals(values.get("sslNegotiation"))) {
      throw malformed("sslnegotiation=direct needs sslmode=require, verify-ca or verify-full");
    }
    if (values.containsKey("ssl_min_protocol_version")
        && values.containsKey("ssl_max_protocol_version")) {
      throw malformed("ssl_min_protocol_version is above ssl_max_protocol_version");
    }
    if (values.remove("sslcertmode") != null) {
      values.put("sslcert", "");
      values.put("sslkey", "");
    }
  }

  private static @Nullable String withSslFlag(
      @Nullable String mode, @Nullable String ssl, boolean jdbc) {
    if (!"true".equals(ssl)) {
      return mode == null && !"false".equals(ssl) ? ssl : mode;
    } else if (jdbc) {
      return mode == null ? "verify-full" : mode;
    }
    return isVerifying(mode) || "no-verify".equals(mode) ? mode : "require";
  }

  private static boolean isVerifying(@Nullable String mode) {
    return mode != null && mode.startsWith("verify-");
  }
}
