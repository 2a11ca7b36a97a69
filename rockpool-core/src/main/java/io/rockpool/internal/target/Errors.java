package io.rockpool.internal.target;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;

/**
 * The two ways to turn a string down. A reason may quote recognised parameter names and nothing
 * else from the string: in a misread one, a host, a port or an unknown name can be password text.
 */
final class Errors {
  private Errors() {}

  static SQLException malformed(String reason) {
    return new SQLNonTransientConnectionException("Invalid connection string: " + reason, "22023");
  }

  static SQLException refused(String reason) {
    return new SQLNonTransientConnectionException("Connection string refused: " + reason, "08004");
  }
}
