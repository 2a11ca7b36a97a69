package io.rockpool;

import org.jspecify.annotations.Nullable;

/**
 * What {@code PoolRegistry.test} found: a {@link Success} or a {@link Failure}. Its texts are in
 * English, hold no secret, and are fit to show to whoever gave the string. Some come from the
 * server, so escape them as you would any outside text.
 */
public sealed interface ConnectionReport {
  /** The steps of a connection, in order. */
  enum Step {
    /** Reading the string. */
    STRING,
    /** Checking its hosts and parameters against the registry's settings. */
    POLICY,
    /** Looking up the name of the host, or of the tunnel's gateway. */
    NAME,
    /** Reaching the gateway, logging in there, and having it connect to the server. */
    TUNNEL,
    /** Reaching the port, and getting a PostgreSQL server's answer from it. */
    TCP,
    /** Reading the certificates, and agreeing on encryption. */
    TLS,
    /** Being admitted as the user, by a password or otherwise. */
    PASSWORD,
    /** Opening a session in the database, with the string's settings. */
    DATABASE
  }

  /**
   * The login worked.
   *
   * @param serverVersion such as {@code 18.4}
   * @param tlsVersion such as {@code TLSv1.3}, or null if the driver used no TLS
   * @param readOnly whether the session refuses writes, as on a standby; privileges are not checked
   */
  record Success(String serverVersion, @Nullable String tlsVersion, boolean readOnly)
      implements ConnectionReport {}

  /**
   * The login failed.
   *
   * @param message what happened, on one line of at most 500 characters
   * @param hint what to check
   * @param sqlState as {@code connect} would report it
   */
  record Failure(Step step, String message, String hint, String sqlState)
      implements ConnectionReport {}
}
