package io.rockpool.internal.registry;

import io.rockpool.ConnectionReport.Step;

/** What to tell the owner of a database about a connection test that failed. */
final class Hints {
  private Hints() {}

  static String of(Step step, String sqlState, boolean tunnelled) {
    return switch (step) {
      case STRING ->
          "Use the form postgresql://user:password@host:5432/database, and percent-encode special characters in the password.";
      case POLICY ->
          "This service does not allow that host or parameter. Remove the parameter, or use an address that the service may connect to.";
      case NAME ->
          "Check the spelling of the "
              + (tunnelled ? "tunnel's " : "")
              + "host. A name that exists only inside your network cannot be looked up from here.";
      case TUNNEL ->
          "Check the tunnel's host, port and credentials, that it allows forwarding, and that it can reach the database's host and port.";
      case TCP ->
          "Check the host and the port, that PostgreSQL is listening there, and that the firewall admits "
              + (tunnelled ? "the tunnel's host." : "this service's addresses.");
      case TLS ->
          "Check that the server has TLS turned on, that the root certificate is the one that signed the server's, that the host is named in the server's certificate, and any client certificate and key.";
      case PASSWORD ->
          sqlState.equals("28000")
              ? "Check that the user exists and may log in, and that pg_hba.conf admits it from this address. The server may insist on TLS or a client certificate."
              : "Check the user and the password. In a URI, special characters in them must be percent-encoded.";
      case DATABASE ->
          switch (sqlState) {
            case "3D000" ->
                "Check the database's name, which is case-sensitive and defaults to the user's.";
            case "42501" ->
                "Grant the user CONNECT on the database, and check that it may use the string's settings.";
            case "53300" ->
                "The server, the database or the user has no free connection. Try again, or raise the limit.";
            case "57P03" -> "The server is starting or stopping. Try again shortly.";
            default ->
                "The server was reached, but gave no usable session. Check the string's options, and the server's log.";
          };
    };
  }
}
