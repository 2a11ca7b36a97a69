package io.rockpool.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Field;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.ResultCursor;
import org.postgresql.core.ResultHandlerBase;
import org.postgresql.core.TransactionState;
import org.postgresql.core.Tuple;

/**
 * Runs our own SQL below JDBC, so that no attribute of the connection has a say: no implicit BEGIN,
 * no query timer, and no named statement for a pooler to lose.
 */
final class Commands {
  private Commands() {}

  /** Sends the statements in one round trip, and returns the first column of the last result. */
  static List<String> run(QueryExecutor executor, String statements) throws SQLException {
    List<String> column = new ArrayList<>();
    executor.execute(
        executor.createQuery(statements, false, true).query,
        null,
        new ResultHandlerBase() {
          @Override
          public void handleWarning(SQLWarning ignored) {}

          @Override
          public void handleResultRows(
              Query query, Field[] fields, List<Tuple> rows, @Nullable ResultCursor cursor) {
            column.clear();
            for (Tuple row : rows) {
              byte[] value = row.get(0);
              column.add(value == null ? "" : new String(value, UTF_8));
            }
          }
        },
        0,
        0,
        QueryExecutor.QUERY_ONESHOT | QueryExecutor.QUERY_SUPPRESS_BEGIN);
    return column;
  }

  /** Ends the open transaction, if there is one, whoever began it. */
  static void rollBack(QueryExecutor executor) throws SQLException {
    if (executor.getTransactionState() != TransactionState.IDLE) {
      run(executor, "ROLLBACK");
    }
  }
}
