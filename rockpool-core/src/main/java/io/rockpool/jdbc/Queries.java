package io.rockpool.jdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLNonTransientException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.TransactionState;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.jdbc.PgResultSet;

/** Runs SQL with parameters from start to finish, as one call in flight on the driver's objects. */
public final class Queries {
  private interface Reader<T> {
    T read(PreparedStatement executed) throws SQLException;
  }

  private Queries() {}

  /** Up to {@code limit} rows of the last statement that has a result. */
  public static List<Map<String, Object>> rows(
      LeasedConnection connection, String sql, @Nullable Object @Nullable [] parameters, int limit)
      throws SQLException {
    return run(
        connection,
        sql,
        parameters,
        statement -> {
          ResultSet last = null;
          do {
            ResultSet result = statement.getResultSet();
            last = result == null ? last : result;
          } while (hasMore(statement));
          return last == null ? List.of() : read(connection.raw(), (PgResultSet) last, limit);
        });
  }

  /** The rows that the statements changed or returned, in all. */
  public static int count(
      LeasedConnection connection, String sql, @Nullable Object @Nullable [] parameters)
      throws SQLException {
    return run(
        connection,
        sql,
        parameters,
        statement -> {
          long count = 0;
          do {
            ResultSet result = statement.getResultSet();
            count += Math.max(0, statement.getLargeUpdateCount());
            while (result != null && result.next()) {
              count++;
            }
          } while (hasMore(statement));
          return (int) Math.min(count, Integer.MAX_VALUE);
        });
  }

  private static <T> T run(
      LeasedConnection connection,
      String sql,
      @Nullable Object @Nullable [] parameters,
      Reader<T> reader)
      throws SQLException {
    Objects.requireNonNull(sql, "sql");
    // Java passes a lone null argument as a null array.
    @Nullable Object[] values = parameters == null ? new Object[1] : parameters;
    return connection.counted(
        () -> {
          PgConnection raw = connection.raw();
          connection.runs(sql);
          try (PreparedStatement statement = raw.prepareStatement(sql)) {
            // A default fetch size would leave the rows that are not read unexecuted.
            statement.setFetchSize(0);
            Parameters binder = new Parameters(connection, statement, sql);
            for (int i = 0; i < values.length; i++) {
              binder.bind(i, values[i]);
            }
            statement.execute();
            refuseOpenedTransaction(raw);
            return reader.read(statement);
          }
        });
  }

  /** The connection is about to go back, and later calls would commit one by one, unnoticed. */
  private static void refuseOpenedTransaction(PgConnection raw) throws SQLException {
    if (raw.getAutoCommit() && raw.getTransactionState() != TransactionState.IDLE) {
      throw new SQLFeatureNotSupportedException(
          "The SQL left a transaction open, which is rolled back. Use begin() or inTransaction().",
          "0A000");
    }
  }

  private static boolean hasMore(Statement statement) throws SQLException {
    return statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)
        || statement.getLargeUpdateCount() >= 0;
  }

  private static List<Map<String, Object>> read(PgConnection raw, PgResultSet result, int limit)
      throws SQLException {
    ResultSetMetaData metadata = result.getMetaData();
    Column[] columns = new Column[metadata.getColumnCount()];
    Map<String, Integer> index = new LinkedHashMap<>();
    for (int i = 0; i < columns.length; i++) {
      columns[i] = new Column(raw, result, i + 1);
      String label = metadata.getColumnLabel(i + 1);
      if (index.put(label, i) != null) {
        throw new SQLNonTransientException(
            "Several columns are labelled \"" + label + "\". Name them apart with AS.", "42702");
      }
    }
    List<Map<String, Object>> rows = new ArrayList<>();
    while (rows.size() < limit && result.next()) {
      @Nullable Object[] values = new Object[columns.length];
      for (int i = 0; i < columns.length; i++) {
        values[i] = columns[i].read();
      }
      rows.add(new Row(index, values));
    }
    return Collections.unmodifiableList(rows);
  }
}
