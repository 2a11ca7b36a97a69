package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.jdbc.Guard.Call;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.DriverResults;
import io.rockpool.internal.pgjdbc.DriverStatement;
import io.rockpool.internal.pgjdbc.FetchTimer;
import io.rockpool.internal.sql.DriverSyntax;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One SQL text with its parameters. It runs once, on a borrowed connection. */
public final class Query {
  private interface Reader<T> {
    T read(PreparedStatement executed) throws SQLException;
  }

  private final BorrowedConnection connection;
  private final String sql;
  private final Parameters parameters;

  public Query(BorrowedConnection connection, String sql, @Nullable Object @Nullable [] values)
      throws SQLException {
    // Java passes a lone null argument as a null array.
    DriverSyntax text =
        DriverSyntax.of(
            Objects.requireNonNull(sql, "sql"),
            values == null ? new Object[1] : values,
            connection.driver().hasStandardStrings());
    this.connection = connection;
    this.sql = text.sql();
    parameters = new Parameters(connection, text.sql(), text.values());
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

  /** Starts to fetch the rows in portions. The connection must be in a transaction. */
  public Cursor open() throws SQLException {
    DriverConnection driver = connection.driver();
    // The limit is read first, so that the statement cannot lift its own.
    FetchTimer timer =
        FetchTimer.isNeeded(driver) ? new FetchTimer(driver, connection, null) : null;
    return explained(
        () -> {
          PreparedStatement statement = prepare();
          try {
            if (new DriverStatement(statement).isScript()
                || !DriverResults.canFetchInPortions(driver)) {
              throw new SQLFeatureNotSupportedException(
                  "stream takes a single statement, and does not work with preferQueryMode=simple.",
                  "0A000");
            }
            statement.setFetchSize(Cursor.FIRST_ROWS);
            long start = System.nanoTime();
            execute(statement);
            if (timer != null) {
              timer.spend(System.nanoTime() - start);
            }
            return new Cursor(connection, statement, timer);
          } catch (SQLException | RuntimeException e) {
            statement.close();
            throw e;
          }
        });
  }

  private <T> T run(Reader<T> reader) throws SQLException {
    return explained(
        () -> {
          try (PreparedStatement statement = prepare()) {
            // With a fetch size from the connection string, the server would stop at the rows we
            // read.
            statement.setFetchSize(0);
            execute(statement);
            refuseOpenedTransaction(connection.driver());
            return reader.read(statement);
          }
        });
  }

  /** The advice is added outside the call, because the session must see the server's own error. */
  private <T> T explained(Call<T, SQLException> call) throws SQLException {
    try {
      return DriverCalls.call(connection, call);
    } catch (SQLException e) {
      throw parameters.explain(e);
    }
  }

  private PreparedStatement prepare() throws SQLException {
    connection.runs(sql);
    // The driver would read a holdable result whole, whatever the fetch size.
    return connection
        .driver()
        .jdbc()
        .prepareStatement(
            sql,
            ResultSet.TYPE_FORWARD_ONLY,
            ResultSet.CONCUR_READ_ONLY,
            ResultSet.CLOSE_CURSORS_AT_COMMIT);
  }

  private void execute(PreparedStatement statement) throws SQLException {
    for (boolean retried = false; ; retried = true) {
      parameters.bind(statement);
      try {
        statement.execute();
        return;
      } catch (SQLException e) {
        // Outside a transaction, the SELECT that failed has been rolled back and can run again.
        if (retried
            || connection.driver().isInTransaction()
            || !parameters.mayHaveStaleTypes(statement, e)) {
          throw e;
        }
        new DriverStatement(statement).deallocate();
        statement.clearParameters();
      }
    }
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
    RowReader reader = new RowReader(connection.driver(), result);
    Map<String, Integer> index = reader.index();
    List<Map<String, Object>> rows = new ArrayList<>();
    while (rows.size() < limit && result.next()) {
      rows.add(new Row(index, reader.read()));
    }
    return Collections.unmodifiableList(rows);
  }
}
