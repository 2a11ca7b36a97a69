package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.pgjdbc.DriverResults;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Optional;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A result that is fetched in portions while a stream of its rows is read. It belongs to one
 * thread, and needs an open transaction. Each row is one call on the connection, so the reader's
 * own code runs outside the driver.
 */
public final class Cursor implements AutoCloseable {
  /** The first portion is small, because nothing is known yet about the size of a row. */
  static final int FIRST_ROWS = 8;

  private static final int MAX_ROWS = 2000;
  private static final int PORTION_BYTES = 4 << 20;

  /** Carries an error through the methods of a stream, which cannot throw a checked one. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final SQLException error;

    private Failure(SQLException error) {
      super(error);
      this.error = error;
    }

    public SQLException error() {
      return error;
    }
  }

  private final BorrowedConnection connection;
  private final Statement statement;

  /** These are null if the statement has no result. */
  private final @Nullable ResultSet result;

  private final @Nullable RowReader reader;
  private int widestRow;
  private @Nullable SQLException failure;
  private boolean closed;

  Cursor(BorrowedConnection connection, Statement executed) throws SQLException {
    this.connection = connection;
    statement = executed;
    result = executed.getResultSet();
    reader = result == null ? null : new RowReader(connection.driver(), result);
  }

  public Stream<Map<String, Object>> rows() {
    return StreamSupport.stream(
        new Spliterators.AbstractSpliterator<Map<String, Object>>(
            Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL) {
          @Override
          public boolean tryAdvance(Consumer<? super Map<String, Object>> action) {
            Row row = next();
            if (row != null) {
              action.accept(row);
            }
            return row != null;
          }

          /** A parallel stream would buffer ever larger parts of the result. */
          @Override
          public @Nullable Spliterator<Map<String, Object>> trySplit() {
            return null;
          }
        },
        false);
  }

  private @Nullable Row next() {
    if (closed) {
      throw new IllegalStateException("The rows can only be read until the reader returns.");
    }
    try {
      checkNotFailed();
      return DriverCalls.call(connection, this::fetch).orElse(null);
    } catch (SQLException e) {
      failure = e;
      throw new Failure(e);
    }
  }

  private Optional<Row> fetch() throws SQLException {
    if (result == null || reader == null || !result.next()) {
      return Optional.empty();
    }
    int bytes = DriverResults.bytesOfRow(result);
    if (bytes >= widestRow) {
      widestRow = bytes + 1;
      result.setFetchSize(Math.max(1, Math.min(MAX_ROWS, PORTION_BYTES / widestRow)));
    }
    return Optional.of(reader.read());
  }

  /** Throws the error that cut the rows short, which the reader may have swallowed. */
  public void checkNotFailed() throws SQLException {
    if (failure != null) {
      throw failure;
    }
  }

  @Override
  public void close() throws SQLException {
    closed = true;
    // If the connection has been returned meanwhile, the server has dropped the cursor already.
    if (!connection.isClosed()) {
      DriverCalls.call(
          connection,
          () -> {
            statement.close();
            return true;
          });
    }
  }
}
