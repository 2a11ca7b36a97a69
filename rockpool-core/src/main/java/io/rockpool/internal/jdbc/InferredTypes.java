package io.rockpool.internal.jdbc;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.DriverStatement;
import io.rockpool.internal.sql.Placeholders;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Keeps a migration from changing the meaning of a parameter that is sent with no type.
 *
 * <p>The server infers such a parameter's type when it parses the text, and a named statement keeps
 * that type even after the column has changed: "01067" for a column that was an integer is then
 * stored as "1067". So the text is parsed for each execution, under the same table locks, unless
 * each untyped parameter has one of two proofs:
 *
 * <ul>
 *   <li>It is cast to a built-in type.
 *   <li>It is compared with a column that the query returns. The server refuses to run a named
 *       statement whose result has changed type, so a stale type ends in an error.
 * </ul>
 */
public final class InferredTypes {

  private InferredTypes() {}

  /** Call this before the driver's prepared statement is executed or described. */
  public static void refresh(BorrowedConnection connection, Statement raw, String sql)
      throws SQLException {
    DriverConnection driver = connection.driver();
    DriverStatement statement = new DriverStatement(raw);
    if (!statement.hasUntyped(index -> true)) {
      return;
    }
    Placeholders text = Placeholders.of(sql, driver.hasStandardStrings());
    if (statement.hasUntyped(
        index -> !text.hasFixedType(index) && !text.hasTypeOfResultColumn(index))) {
      statement.deallocate();
      // In a transaction the first row's locks last, so the rest of a batch can share its parse. A
      // pooler may
      // answer that parse with an old statement of its own, though.
      if (!statement.hasBatch()
          || !driver.peer().isDirect()
          || statement.rewritesBatch()
          || driver.jdbc().getAutoCommit()) {
        statement.stopPreparing();
      }
    }
  }
}
