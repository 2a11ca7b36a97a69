package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.pgjdbc.ColumnReader;
import io.rockpool.internal.pgjdbc.DriverResults;
import io.rockpool.internal.pgjdbc.FetchTimer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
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

  /** This is null if the statement has no result. */
  private final @Nullable ResultSet result;

  private final RowReader reader;
  private final @Nullable FetchTimer timer;
  private int widestRow;
  private @Nullable SQLException failure;
  private boolean closed;

  Cursor(BorrowedConnection connection, Statement executed, @Nullable FetchTimer timer)
      throws SQLException {
    this.connection = connection;
    this.timer = timer;
    statement = executed;
    result = executed.getResultSet();
    reader = new RowReader(connection.driver(), result);
  }

  /** Describes each column by its label and the name of its type. */
  public <C> List<C> columns(BiFunction<String, String, C> describe) throws SQLException {
    return DriverCalls.call(
        connection,
        () -> {
          List<C> described = new ArrayList<>();
          for (ColumnReader column : reader.columns) {
            described.add(describe.apply(column.label(), column.typeName()));
          }
          return List.copyOf(described);
        });
  }

  public Stream<Map<String, Object>> maps() throws SQLException {
    Map<String, Integer> index = reader.index();
    return rows(values -> new Row(index, values));
  }

  public Stream<List<@Nullable Object>> lists() {
    return rows(values -> Collections.unmodifiableList(Arrays.asList(values)));
  }

  private <R> Stream<R> rows(Function<@Nullable Object[], R> shape) {
    return StreamSupport.stream(
        new Spliterators.AbstractSpliterator<R>(
            Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL) {
          @Override
          public boolean tryAdvance(Consumer<? super R> action) {
            Optional<R> row = next(shape);
            row.ifPresent(action);
            return row.isPresent();
          }

          /** A parallel stream would buffer ever larger parts of the result. */
          @Override
          public @Nullable Spliterator<R> trySplit() {
            return null;
          }
        },
        false);
  }

  private <R> Optional<R> next(Function<@Nullable Object[], R> shape) {
    if (closed) {
      throw new IllegalStateException("The rows can only be read until the reader returns.");
    }
    try {
      checkNotFailed();
      return DriverCalls.call(connection, () -> fetch(shape));
    } catch (SQLException e) {
      failure = e;
      throw new Failure(e);
    }
  }

  private <R> Optional<R> fetch(Function<@Nullable Object[], R> shape) throws SQLException {
    if (result == null || !(timer == null ? result.next() : timer.next(result))) {
      return Optional.empty();
    }
    int bytes = DriverResults.bytesOfRow(result);
    if (bytes >= widestRow) {
      widestRow = bytes + 1;
      result.setFetchSize(Math.max(1, Math.min(MAX_ROWS, PORTION_BYTES / widestRow)));
    }
    return Optional.of(shape.apply(reader.read()));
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
