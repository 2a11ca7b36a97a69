package io.rockpool.internal.pgjdbc;

import io.rockpool.ConnectionReport.Step;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/**
 * Finds the password in what a server said during a login. A server that is sent the password in
 * clear can repeat it, and its words go into exceptions and logs.
 */
final class Echoes {
  /** A shorter password is found only as a whole word, as it would match within other words. */
  private static final int DISTINCTIVE_LENGTH = 4;

  /** Null if there is nothing to hide. */
  private final @Nullable String secret;

  Echoes(Properties login) {
    String password = login.getProperty("password", "");
    // Our own messages show the user and the database, so nothing in those can be kept secret.
    boolean shown =
        login.getProperty("user", "").contains(password)
            || login.getProperty("PGDBNAME", "").contains(password);
    secret = shown ? null : password;
  }

  /** Searches the error, its causes, and the errors that are suppressed by or chained to it. */
  boolean areIn(@Nullable Throwable error) {
    if (error == null || secret == null) {
      return false;
    }
    String edge = secret.length() < DISTINCTIVE_LENGTH ? "(?<!\\w)%s(?!\\w)" : "%s";
    Pattern password = Pattern.compile(edge.formatted(Pattern.quote(secret)));
    return areIn(error, password, Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  /** The driver can chain an error to its own cause. */
  private static boolean areIn(@Nullable Throwable error, Pattern password, Set<Throwable> seen) {
    if (error == null || !seen.add(error)) {
      return false;
    }
    ServerErrorMessage server =
        error instanceof PSQLException e
            ? e.getServerErrorMessage()
            : error instanceof PSQLWarning w ? w.getServerErrorMessage() : null;
    return Stream.concat(
                Stream.of(error.getMessage()), server == null ? Stream.empty() : fields(server))
            .anyMatch(text -> text != null && password.matcher(text).find())
        || areIn(error.getCause(), password, seen)
        || (error instanceof SQLException e && areIn(e.getNextException(), password, seen))
        || Stream.of(error.getSuppressed()).anyMatch(other -> areIn(other, password, seen));
  }

  /** Returns the error, or one without the server's words if they hold the password. */
  SQLException removeFrom(SQLException error, Step step) {
    if (!areIn(error)) {
      return error;
    }
    // Masking the password within a well-known sentence would give it away.
    String message =
        (step == Step.PASSWORD ? "Authentication" : "The login")
            + " failed. The server's message is withheld, because it contains the password";
    String state = String.valueOf(error.getSQLState());
    boolean safe = state.matches("[0-9A-Z]{5}") && !areIn(new SQLException(state));
    return error instanceof SQLTransientConnectionException
        ? new SQLTransientConnectionException(message, state)
        : new SQLException(message, safe ? state : "08004");
  }

  private static Stream<@Nullable String> fields(ServerErrorMessage message) {
    return Stream.of(
        message.getSQLState(),
        message.getSeverity(),
        message.getMessage(),
        message.getDetail(),
        message.getHint(),
        message.getWhere(),
        message.getSchema(),
        message.getTable(),
        message.getColumn(),
        message.getDatatype(),
        message.getConstraint(),
        message.getFile(),
        message.getRoutine(),
        message.getInternalQuery());
  }
}
