package io.rockpool.internal.pgjdbc;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.ConnectionReport.Step;
import io.rockpool.internal.net.Transport;
import io.rockpool.internal.pool.Scope;
import io.rockpool.internal.target.Fault;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Why a login failed, and what to tell its caller.
 *
 * @param scope which of the server's limits was reached, if the kind is {@code TOO_MANY}
 */
public record LoginFailure(Kind kind, Step step, Reason reason, Scope scope, SQLException error) {
  /** What the failure says about the next login. */
  public enum Kind {
    /**
     * The network failed before anything of the string's own was sent, so any string would fail.
     */
    UNREACHABLE,
    /** The server sent nothing until our deadline. */
    SILENT,
    /** The server said that it has too many connections. */
    TOO_MANY,
    /** The credentials or the database are wrong, and will be on every host. */
    REJECTED,
    OTHER
  }

  static LoginFailure of(String server, Transport transport, Exception cause, Echoes echoes) {
    Step step = transport.step;
    Kind kind = Kind.OTHER;
    SQLException error;
    if (transport.refusal != null) {
      error = transport.refusal;
    } else if (cause instanceof SQLException e
        && !transport.timedOut
        && !"08001".equals(e.getSQLState())) {
      error = e;
      String state = String.valueOf(e.getSQLState());
      if (state.equals("53300")) {
        kind = Kind.TOO_MANY;
      } else if (state.startsWith("28") || state.equals("3D000")) {
        kind = Kind.REJECTED;
      }
      step = step == Step.DATABASE && isAboutCredentials(e) ? Step.PASSWORD : step;
    } else {
      // Our deadline and the network's failures alike reach us wrapped by the driver.
      Throwable reason = cause.getCause() == null ? cause : cause.getCause();
      kind = transport.wasHeard ? Kind.OTHER : unanswered(transport, reason);
      if (step == Step.DATABASE) {
        step = reason instanceof SSLException ? Step.TLS : transport.wasHeard ? step : Step.TCP;
      }
      error =
          new SQLTransientConnectionException(
              "Cannot connect to " + server + ": " + describe(transport, reason), "08001", cause);
    }
    Reason why =
        transport.timedOut && step.compareTo(Step.TCP) >= 0
            ? Reason.TIMEOUT
            : reasonFor(step, error);
    return new LoginFailure(kind, step, why, scopeOf(error), echoes.removeFrom(error, step));
  }

  /** Returns the reason that the error carries, or else the one that its step and state suggest. */
  public static Reason reasonFor(Step step, SQLException error) {
    String state = String.valueOf(error.getSQLState());
    String message = String.valueOf(error.getMessage());
    Reason likely =
        switch (step) {
          case STRING -> Reason.MALFORMED;
          case POLICY -> Reason.PARAMETER_NOT_ALLOWED;
          case NAME -> Reason.UNKNOWN_HOST;
          case TUNNEL -> Reason.TUNNEL_UNREACHABLE;
          case TCP -> message.endsWith("protocol") ? Reason.NOT_POSTGRESQL : Reason.UNREACHABLE;
          case TLS ->
              switch (state) {
                case "22023" -> Reason.CERTIFICATE_UNUSABLE;
                case "08004" -> Reason.TLS_UNAVAILABLE;
                default -> Reason.TLS_HANDSHAKE;
              };
          case PASSWORD -> {
            if (!state.equals("28000")) {
              yield Reason.WRONG_PASSWORD;
            }
            // Only the server's words tell a certificate's failure from those of pg_hba.conf.
            yield message.matches("(?s)[^\"]*certificate.*")
                ? Reason.CLIENT_CERTIFICATE_REJECTED
                : Reason.LOGIN_REFUSED;
          }
          case DATABASE ->
              switch (state) {
                case "3D000" -> Reason.UNKNOWN_DATABASE;
                case "42501" -> Reason.PERMISSION_DENIED;
                case "53300", "57P03" -> Reason.SERVER_BUSY;
                default -> Reason.OTHER;
              };
        };
    return Fault.in(error, likely);
  }

  /** Keeps one tenant's settings from making a server unreachable for everybody. */
  private static Kind unanswered(Transport transport, Throwable reason) {
    if (transport.timedOut) {
      return Kind.SILENT;
    }
    boolean anyStringWouldFail =
        switch (transport.step) {
          // An InterruptedIOException here is a timeout that the string chose.
          case NAME, TCP ->
              reason instanceof IOException && !(reason instanceof InterruptedIOException);
          // Other failures of a tunnel may come from its credentials.
          case TUNNEL ->
              reason instanceof ConnectException || reason instanceof NoRouteToHostException;
          // A server hangs up without a word on a startup packet that is too long.
          default -> false;
        };
    return anyStringWouldFail && !transport.dialsItsOwnWay() ? Kind.UNREACHABLE : Kind.OTHER;
  }

  private static String describe(Transport transport, Throwable reason) {
    if (transport.timedOut) {
      return "it did not answer in time";
    }
    return reason instanceof EOFException
        ? "it closed the connection"
        : Objects.toString(reason.getMessage(), reason.getClass().getName());
  }

  /** pgjdbc reports a missing password as 08004, and PgBouncer a wrong one as 08P01. */
  private static boolean isAboutCredentials(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    return state.startsWith("28")
        || state.equals("08004")
        || (state.equals("08P01") && String.valueOf(error.getMessage()).contains("authentication"));
  }

  /** The name of the server's routine is the same in any language. */
  private static Scope scopeOf(SQLException error) {
    ServerErrorMessage message =
        error instanceof PSQLException e ? e.getServerErrorMessage() : null;
    return switch (message == null ? "" : String.valueOf(message.getRoutine())) {
      case "InitializeSessionUserId" -> Scope.ROLE;
      case "CheckMyDatabase" -> Scope.DATABASE;
      default -> Scope.SERVER;
    };
  }
}
