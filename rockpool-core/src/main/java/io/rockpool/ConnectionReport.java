package io.rockpool;

import io.rockpool.internal.registry.Tester;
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

  /** Why a connection failed. A later release may add reasons, so give a switch a default. */
  enum Reason {
    /** The string or a field cannot be read, or names no user. */
    MALFORMED("Correct it. In a URI, special characters in the password must be percent-encoded."),
    /** The registry's settings refuse the host or its address. */
    HOST_NOT_ALLOWED("Use an address that this service may connect to."),
    /** The registry's settings refuse a parameter. */
    PARAMETER_NOT_ALLOWED("Remove the parameter."),
    /** The name of the host, or of the tunnel's gateway, does not resolve. */
    UNKNOWN_HOST(
        "Check the spelling of the host, or of the tunnel's if there is one. A name that exists only inside your network cannot be looked up from here."),
    /** The tunnel's gateway is down, or speaks another protocol. */
    TUNNEL_UNREACHABLE("Check the tunnel's host and port, and that its firewall admits us."),
    /** The SSH host offers no algorithm that we accept. */
    TUNNEL_ALGORITHMS("Update the SSH server, or turn on its current algorithms."),
    /** The SSH host's key is not the pinned one. */
    TUNNEL_HOST_KEY("Have the SSH host's owner confirm its fingerprint."),
    /** The gateway refused the login, or the SSH key cannot be read. */
    TUNNEL_LOGIN("Check the tunnel's user, and its key and passphrase or its password."),
    /** The gateway will not or cannot connect to the database. */
    TUNNEL_FORWARDING("Check that the tunnel's host may forward, and can reach the database."),
    /** The port is closed, or there is no route to it. */
    UNREACHABLE("Check the host and the port, and that PostgreSQL is listening there."),
    /** The server did not answer in time. */
    TIMEOUT("Check that the firewall admits this service's addresses, or the tunnel's host."),
    /** Something other than PostgreSQL answered. */
    NOT_POSTGRESQL("Check the port. PostgreSQL's is usually 5432."),
    /** A certificate or key that was given cannot be used. */
    CERTIFICATE_UNUSABLE("Check that each file is whole and in the right field."),
    /** The string or a certificate asks for TLS, and the server has none. */
    TLS_UNAVAILABLE("Turn TLS on at the server."),
    /** No trusted authority has signed the server's certificate. */
    SERVER_CERTIFICATE_UNTRUSTED("Give the certificate of the authority that signed the server's."),
    /** The server's certificate has expired, or is not yet valid. */
    SERVER_CERTIFICATE_EXPIRED("Renew the server's certificate."),
    /** The server's certificate is for another host. */
    SERVER_NAME_MISMATCH(
        "Use a name from the certificate as the host. Or give the root certificate and set sslmode=verify-ca, which does not check the name."),
    /** The server wants a client certificate, or refused the one that it got. */
    CLIENT_CERTIFICATE_REJECTED(
        "Give a client certificate for this user, signed by an authority that the server trusts."),
    /** TLS failed in another way. */
    TLS_HANDSHAKE(
        "Check that the server offers TLS 1.2 or 1.3, in a version that the string allows."),
    /** The user or the password is wrong or missing. */
    WRONG_PASSWORD(
        "Check the user and the password. In a URI, special characters in them must be percent-encoded."),
    /** The server does not admit this user from here, whatever the password. */
    LOGIN_REFUSED(
        "Check that the user exists and may log in, and that pg_hba.conf admits it from this address. The server may insist on TLS."),
    /** The database does not exist. */
    UNKNOWN_DATABASE(
        "Check the database's name, which is case-sensitive and defaults to the user's."),
    /** A schema that the string names does not exist, or the user may not use it. */
    UNKNOWN_SCHEMA("Check the schema's name and its letter case, and grant the user USAGE on it."),
    /** The user may not connect to the database, or use one of the string's settings. */
    PERMISSION_DENIED("Grant the user CONNECT on the database, and check the string's settings."),
    /** A connection limit is reached, or the server is starting or stopping. */
    SERVER_BUSY("The server has no free connection, or is starting or stopping. Try again."),
    /** The server was reached, but gave no usable session. */
    OTHER("Check the string's options, and the server's log.");

    private final String hint;

    Reason(String hint) {
      this.hint = hint;
    }

    /** Returns what the database's owner should check. */
    public String hint() {
      return hint;
    }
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
  record Failure(Step step, Reason reason, String message, String hint, String sqlState)
      implements ConnectionReport {
    /**
     * Reports input that made no {@link ConnectionString}, without the advice for developers that
     * the exception's own message may have.
     *
     * @param malformed what a method of {@code ConnectionString}, or of a tunnel, has thrown
     */
    public static Failure of(Exception malformed) {
      return Tester.failure(Step.STRING, Reason.MALFORMED, malformed.getMessage(), "22023");
    }
  }
}
