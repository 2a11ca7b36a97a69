package io.rockpool.benchmarks;

import java.sql.SQLException;

/** Takes the server's own counts of one run. It starts before the first request. */
interface Watch {
  /** For a JVM that has no access to the server's counts. */
  Watch NONE = (Tally tally) -> tally.result(0, 0, Double.NaN);

  /** Is called as the measured window opens, and again as it closes. */
  default void mark() throws SQLException {}

  /** Ends the watch after the last request, and adds the server's counts to the callers'. */
  Result finish(Tally tally);
}
