package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.Transport;
import io.rockpool.internal.pool.Scope;
import io.rockpool.internal.target.Route;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Why a login failed, and what to tell its caller. */
public record LoginFailure(Kind kind, SQLException error) {
  /** What the failure says about the next login. */
  public enum Kind {
    /** The network failed before the deadline, and the server sent nothing. */
    UNREACHABLE,
    /** The server sent nothing until our deadline, or the driver's. */
    SILENT,
    /** The server said that it has too many connections. */
    TOO_MANY,
    /** The credentials or the database are wrong, and will be on every host. */
    REJECTED,
    OTHER
  }

  static LoginFailure of(Route route, Transport transport, Exception cause) {
    if (transport.refusal != null) {
      return new LoginFailure(Kind.OTHER, transport.refusal);
    }
    String state = cause instanceof SQLException e ? String.valueOf(e.getSQLState()) : "08001";
    if (cause instanceof SQLException error && !transport.timedOut && !state.equals("08001")) {
      boolean rejected = state.startsWith("28") || state.equals("3D000");
      return new LoginFailure(
          state.equals("53300") ? Kind.TOO_MANY : rejected ? Kind.REJECTED : Kind.OTHER, error);
    }
    // Our deadline and the network's failures alike reach us wrapped by the driver.
    Throwable reason = cause.getCause() == null ? cause : cause.getCause();
    boolean late = transport.timedOut || reason instanceof SocketTimeoutException;
    String why =
        late
            ? "it did not answer in time"
            : reason instanceof EOFException
                ? "it closed the connection"
                : Objects.toString(reason.getMessage(), reason.getClass().getName());
    // Only a network failure counts against the server, so that one tenant's settings cannot make
    // it unreachable for everybody.
    boolean network = reason instanceof IOException && route.direct();
    Kind kind =
        transport.wasHeard
            ? Kind.OTHER
            : late ? Kind.SILENT : network ? Kind.UNREACHABLE : Kind.OTHER;
    return new LoginFailure(
        kind,
        new SQLTransientConnectionException(
            "Cannot connect to " + route.address() + ": " + why, "08001", cause));
  }

  /** Which of the server's limits was reached. The routine's name is the same in any language. */
  public Scope scope() {
    ServerErrorMessage message =
        error instanceof PSQLException e ? e.getServerErrorMessage() : null;
    return switch (message == null ? "" : String.valueOf(message.getRoutine())) {
      case "InitializeSessionUserId" -> Scope.ROLE;
      case "CheckMyDatabase" -> Scope.DATABASE;
      default -> Scope.SERVER;
    };
  }
}
