package io.rockpool.internal.pgjdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.TimerTask;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.jdbc.PgResultSet;

/**
 * Makes {@code statementTimeout} cover all the fetches of one result. The server starts its own
 * timer anew for each, so we add up the time spent waiting for it, and cancel when that is used up.
 */
public final class FetchTimer {
  private static final Field CURSOR = DriverCheck.field(PgResultSet.class, "cursor");
  private static final Field ROWS = DriverCheck.field(PgResultSet.class, "rows");
  private static final Field POSITION = DriverCheck.field(PgResultSet.class, "currentRow");

  private final PgConnection connection;
  private long nanosLeft;

  /** A cancel holds this, and a fetch ends under it, so no cancel can hit a later statement. */
  private final ReentrantLock lock = new ReentrantLock();

  private volatile boolean fetching;

  /**
   * Asks the session for its limit, which the borrower may have changed with {@code SET}.
   *
   * @param borrowed the borrower's view of the connection, outside any call
   * @param statement whose query timeout is the limit behind a pooler; null for a new one
   */
  public FetchTimer(DriverConnection driver, Connection borrowed, @Nullable Statement statement)
      throws SQLException {
    connection = driver.raw;
    try (Statement show = borrowed.createStatement();
        ResultSet row = show.executeQuery("SHOW statement_timeout")) {
      row.next();
      nanosLeft = MILLISECONDS.toNanos(Startup.millis(row.getString(1)));
    }
    int seconds = statement == null ? connection.getQueryTimeout() : statement.getQueryTimeout();
    nanosLeft = seconds == 0 ? nanosLeft : Math.min(nanosLeft, SECONDS.toNanos(seconds));
  }

  public static boolean isNeeded(DriverConnection driver) {
    return driver.raw instanceof TransportConnection own && own.limitsStatements;
  }

  /** Whether the driver has to ask the server for the result's next row. */
  public static boolean willFetch(ResultSet result) {
    return DriverCheck.read(CURSOR, result) != null
        && DriverCheck.read(ROWS, result) instanceof List<?> rows
        && (int) DriverCheck.read(POSITION, result) + 1 >= rows.size();
  }

  /** Counts time that the server has spent on the statement. */
  public void spend(long nanos) {
    nanosLeft -= nanos;
  }

  /** Moves the driver's result to its next row. */
  public boolean next(ResultSet result) throws SQLException {
    if (!willFetch(result)) {
      return result.next();
    } else if (nanosLeft <= 0) {
      throw timedOut();
    }
    long start = System.nanoTime();
    fetching = true;
    connection.addTimerTask(new Cancel(), NANOSECONDS.toMillis(nanosLeft) + 1);
    try {
      return result.next();
    } catch (SQLException e) {
      boolean ours = "57014".equals(e.getSQLState()) && System.nanoTime() - start >= nanosLeft;
      throw ours ? (SQLException) timedOut().initCause(e) : e;
    } finally {
      spend(System.nanoTime() - start);
      connection.purgeTimerTasks();
      lock.lock();
      try {
        fetching = false;
      } finally {
        lock.unlock();
      }
    }
  }

  private static SQLException timedOut() {
    return new SQLException("The statement and its fetches ran past statementTimeout.", "57014");
  }

  private final class Cancel extends TimerTask {
    @Override
    public void run() {
      lock.lock();
      try {
        if (fetching) {
          connection.cancelQuery();
        }
      } catch (SQLException e) {
        // The connection is closed, which ends the fetch as well.
      } finally {
        lock.unlock();
      }
    }
  }
}
