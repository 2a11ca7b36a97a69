package io.rockpool.internal.pgjdbc;

import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Statements of ours that are to travel with the driver's next message.
 *
 * @param statements they must end their own transaction
 * @param mayJoin whether they can do without their first and last one, BEGIN and COMMIT, and share
 *     the transaction of the driver's next statement. It is asked as that is sent, and must be true
 *     only if the statement cannot end a transaction, as {@code ROLLBACK} or {@code CALL} can
 */
public record Prefix(List<OwnStatement> statements, BooleanSupplier mayJoin) {
  /** Statements that always commit by themselves. */
  public Prefix(List<OwnStatement> statements) {
    this(statements, () -> false);
  }

  List<OwnStatement> withoutTransaction() {
    return statements.subList(1, statements.size() - 1);
  }
}
