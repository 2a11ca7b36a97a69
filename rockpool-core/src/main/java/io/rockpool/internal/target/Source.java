package io.rockpool.internal.target;

import java.sql.SQLException;

/**
 * What a caller names its target with: a connection string, parsed or not. It holds the password,
 * so only callers and their handles may keep one.
 */
public sealed interface Source permits Access, Source.Unparsed {
  /** Parses the string, if that is still to be done. */
  Access access() throws SQLException;

  /** A string that is parsed only if its pool is unknown or has to log in. */
  record Unparsed(String text) implements Source {
    @Override
    public Access access() throws SQLException {
      return Access.parse(text);
    }

    @Override
    public String toString() {
      return "Source[hidden]";
    }
  }
}
