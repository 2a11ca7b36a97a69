package io.rockpool.internal.target;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;

/**
 * The two errors with which a string is refused. A reason may quote recognised parameter names and
 * nothing else from the string: in a misread one, a host, a port or an unknown name can be password
 * text.
 */
public final class Errors {
  /** Starts the end of a message that names our API, and that a connection report leaves out. */
  public static final String FOR_DEVELOPERS = ". For the application's developer: ";

  private Errors() {}

  public static SQLException malformed(String reason) {
    return new SQLNonTransientConnectionException("Invalid connection string: " + reason, "22023");
  }

  public static SQLException refused(String reason) {
    return new SQLNonTransientConnectionException("Connection string refused: " + reason, "08004");
  }
}
