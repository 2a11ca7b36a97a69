package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.pgjdbc.ColumnReader;
import io.rockpool.internal.pgjdbc.DriverConnection;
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

/** One SQL text with its parameters. Running it counts as one call on the borrowed connection. */
public final class Query {
  private interface Reader<T> {
    T read(PreparedStatement executed) throws SQLException;
  }

  private final BorrowedConnection connection;
  private final String sql;
  private final @Nullable Object[] values;

  public Query(BorrowedConnection connection, String sql, @Nullable Object @Nullable [] values) {
    this.connection = connection;
    this.sql = Objects.requireNonNull(sql, "sql");
    // Java passes a lone null argument as a null array.
    this.values = values == null ? new Object[1] : values;
  }

  /** Returns up to {@code limit} rows of the last statement that has a result. */
  public List<Map<String, Object>> rows(int limit) throws SQLException {
    return run(
        statement -> {
          ResultSet last = null;
          do {
            ResultSet result = statement.getResultSet();
            last = result == null ? last : result;
          } while (moveToNextResult(statement));
          return last == null ? List.of() : read(last, limit);
        });
  }

  /** Returns how many rows all the statements changed or returned. */
  public int count() throws SQLException {
    return run(
        statement -> {
          long count = 0;
          do {
            ResultSet result = statement.getResultSet();
            count += Math.max(0, statement.getLargeUpdateCount());
            while (result != null && result.next()) {
              count++;
            }
          } while (moveToNextResult(statement));
          return (int) Math.min(count, Integer.MAX_VALUE);
        });
  }

  private <T> T run(Reader<T> reader) throws SQLException {
    return connection.counted(
        () -> {
          DriverConnection driver = connection.driver();
          connection.runs(sql);
          try (PreparedStatement statement = driver.jdbc().prepareStatement(sql)) {
            // With a fetch size from the connection string, the server would stop at the rows we
            // read.
            statement.setFetchSize(0);
            Parameters binder = new Parameters(connection, statement, sql);
            for (int i = 0; i < values.length; i++) {
              binder.bind(i, values[i]);
            }
            statement.execute();
            refuseOpenedTransaction(driver);
            return reader.read(statement);
          }
        });
  }

  /**
   * The connection is about to be returned, which rolls the transaction back. Without an error the
   * caller would not know that its next statements commit one by one.
   */
  private static void refuseOpenedTransaction(DriverConnection driver) throws SQLException {
    if (driver.jdbc().getAutoCommit() && driver.isInTransaction()) {
      throw new SQLFeatureNotSupportedException(
          "The SQL left a transaction open, which is rolled back. Use begin() or inTransaction().",
          "0A000");
    }
  }

  private static boolean moveToNextResult(Statement statement) throws SQLException {
    return statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)
        || statement.getLargeUpdateCount() >= 0;
  }

  private List<Map<String, Object>> read(ResultSet result, int limit) throws SQLException {
    ResultSetMetaData metadata = result.getMetaData();
    ColumnReader[] columns = new ColumnReader[metadata.getColumnCount()];
    Map<String, Integer> index = new LinkedHashMap<>();
    for (int i = 0; i < columns.length; i++) {
      columns[i] = new ColumnReader(connection.driver(), result, i + 1);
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
