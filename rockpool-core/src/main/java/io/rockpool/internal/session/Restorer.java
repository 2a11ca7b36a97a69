package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.OwnStatements;
import io.rockpool.internal.sql.Resets;
import java.util.HashMap;
import java.util.Map;

/**
 * On a direct connection, gives back the settings that a borrower's own RESET has taken. The bare
 * driver would keep them, since there they come with the login. Needs the driver's lock.
 */
final class Restorer {
  /**
   * Whether the driver's statements must be followed. It stays so for the session's life, since the
   * driver sends the text of a prepared statement only once.
   */
  boolean watches;

  private Map<String, String> taken = Map.of();
  private boolean takenLocally;

  /** Those whose reset may have committed, where an error could yet undo what gave them back. */
  private final Map<String, String> inDoubt = new HashMap<>(0);

  void beforeStatement(String sql, Map<String, String> settings, OwnStatements out) {
    giveBack(out);
    Resets resets = new Resets(sql);
    taken = resets.among(settings);
    takenLocally = resets.areLocal();
    if (resets.mayCommit()) {
      inDoubt.putAll(taken);
    }
  }

  void giveBack(OwnStatements out) {
    ResetScript.restore(takenLocally ? ResetScript.LOCAL : ResetScript.SET, taken, out);
    taken = Map.of();
  }

  /** Called before an exchange outside any transaction, which a reset may already precede. */
  void settle(boolean wasReset, OwnStatements out) {
    if (!wasReset && !inDoubt.isEmpty()) {
      out.keepPrepared(false);
      ResetScript.inTransaction(out, own -> ResetScript.restore(ResetScript.SET, inDoubt, own));
    }
    inDoubt.clear();
    taken = Map.of();
  }
}
