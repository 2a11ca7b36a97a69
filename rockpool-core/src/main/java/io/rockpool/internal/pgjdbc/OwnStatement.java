package io.rockpool.internal.pgjdbc;

import java.util.List;

/**
 * One statement of ours for the {@link Pipeline}.
 *
 * @param values for its parameters, as text
 * @param reused whether it is worth keeping prepared on the server
 */
public record OwnStatement(String sql, List<String> values, boolean reused) {

  boolean dropsStatements() {
    return sql.equals("DISCARD ALL");
  }
}
