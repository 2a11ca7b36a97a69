package io.rockpool;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A handle on one target's shared pool, from {@code PoolRegistry.connect}. It is cheap: open one
 * per request, and close it.
 *
 * <p>Outside a transaction a handle holds no connection, and any number of threads may use it at
 * once. {@link #begin} pins one connection for the calling thread. Until that transaction ends,
 * this thread's calls join it, and other threads' calls, except {@link #close}, fail with SQLSTATE
 * 25001. After {@link #close}, calls fail with 08003.
 *
 * <p>Parameters replace {@code ?}, or {@code $1} and so on, and are always bound, never pasted into
 * the text. A row is an unmodifiable map from column label to value, in column order, in which SQL
 * NULL is null. Values are {@code java.time} types, {@code BigDecimal}, {@code UUID}, lists for
 * arrays, the usual boxes and {@code byte[]}; JSON and all other types come as text. They can be
 * bound again as they are.
 */
public interface Database extends DataSource, AutoCloseable {
  /**
   * Returns the rows, unmodifiable, or none if the SQL has no result. Of several statements, the
   * last one with a result counts.
   *
   * @throws SQLException with 42702 if two columns have the same label
   */
  List<Map<String, Object>> query(String sql, @Nullable Object... parameters) throws SQLException;

  /**
   * Returns the only row, if there is one.
   *
   * @throws SQLException with 21000 if there are several
   */
  Optional<Map<String, Object>> queryOne(String sql, @Nullable Object... parameters)
      throws SQLException;

  /** Returns how many rows the SQL changed or returned, at most {@link Integer#MAX_VALUE}. */
  int execute(String sql, @Nullable Object... parameters) throws SQLException;

  /**
   * Passes the rows of one statement to the reader as a stream, and returns what the reader
   * returns. Rows are fetched in portions as the stream is read, and only a portion must fit in
   * memory. The reader may stop early, and must not keep the stream.
   *
   * <p>Outside a transaction, the statement runs in one of its own, which commits if the reader
   * returns and rolls back if it throws. An error while rows are fetched passes through the reader
   * unchecked, and this method then throws it as an {@link SQLException}.
   *
   * @throws SQLException with 0A000 if the SQL has several statements
   */
  <T extends @Nullable Object, X extends Exception> T stream(
      String sql, RowsReader<T, X> reader, @Nullable Object... parameters) throws SQLException, X;

  /**
   * As {@link #stream}, for SQL whose columns are not known beforehand. The reader gets the
   * columns, also if there are no rows, and each row as an unmodifiable list. Labels may repeat.
   */
  <T extends @Nullable Object, X extends Exception> T streamByPosition(
      String sql, PositionalReader<T, X> reader, @Nullable Object... parameters)
      throws SQLException, X;

  /**
   * Begins a transaction that belongs to the calling thread.
   *
   * @throws SQLException with 25001 if this handle has one open
   */
  void begin() throws SQLException;

  /**
   * Commits. The transaction is over and its connection returned, whether or not this throws.
   *
   * @throws SQLException with 25P02 if an earlier error had aborted the transaction, which is then
   *     rolled back; with 25P01 if there is no transaction
   */
  void commit() throws SQLException;

  /**
   * Rolls back, and returns the connection. After a failed {@link #commit} it does nothing, so that
   * it can stand in a catch block.
   *
   * @throws SQLException with 25P01 if there is no transaction
   */
  void rollback() throws SQLException;

  /** Runs the work in a transaction: commits if it returns, rolls back if it throws anything. */
  <T extends @Nullable Object, X extends Exception> T inTransaction(Work<T, X> work)
      throws SQLException, X;

  /**
   * Borrows a connection, which closing returns. In a transaction it gives a connection that joins
   * it: closing that one leaves the transaction open, and trying to end it fails with 2D000.
   */
  @Override
  Connection getConnection() throws SQLException;

  /**
   * Rolls back, cancels what is running, returns every connection that this handle has out, and
   * invalidates this handle only. Any thread may call it, any number of times.
   */
  @Override
  void close();

  /**
   * The body of a transaction.
   *
   * @param <T> its result
   * @param <X> a checked exception of its own, if it has one
   */
  @FunctionalInterface
  interface Work<T extends @Nullable Object, X extends Exception> {
    /** Runs on the calling thread; {@code tx} is the handle itself. */
    T run(Database tx) throws SQLException, X;
  }

  /**
   * Consumes the rows of {@link #stream}.
   *
   * @param <T> its result
   * @param <X> a checked exception of its own, if it has one
   */
  @FunctionalInterface
  interface RowsReader<T extends @Nullable Object, X extends Exception> {
    /** Runs on the calling thread. The stream needs no closing. */
    T read(Stream<Map<String, Object>> rows) throws SQLException, X;
  }

  /**
   * A column of a result.
   *
   * @param name its label
   * @param type the name of its type in {@code pg_type}, such as {@code int4}, or {@code _text} for
   *     an array of text
   */
  record Column(String name, String type) {}

  /** As {@link RowsReader}, for {@link #streamByPosition}. */
  @FunctionalInterface
  interface PositionalReader<T extends @Nullable Object, X extends Exception> {
    /** Runs on the calling thread. A statement with no result has no columns. */
    T read(List<Column> columns, Stream<List<@Nullable Object>> rows) throws SQLException, X;
  }
}
