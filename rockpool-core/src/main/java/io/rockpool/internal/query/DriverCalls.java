package io.rockpool.internal.query;

import io.rockpool.internal.jdbc.BorrowedConnection;
import io.rockpool.internal.jdbc.Guard.Call;
import java.sql.SQLException;

/**
 * Makes calls to the driver, and gives the connection up if one ends in an {@link Error}.
 *
 * <p>An error can stop the driver in the middle of a message, and a later statement of the same
 * transaction would then read this one's answer. So the borrow ends at once.
 */
public final class DriverCalls implements Runnable {
  private final BorrowedConnection connection;

  private DriverCalls(BorrowedConnection connection) {
    this.connection = connection;
  }

  static <T> T call(BorrowedConnection connection, Call<T, SQLException> call) throws SQLException {
    try {
      return connection.counted(call);
    } catch (Error e) {
      abortOnNewThread(connection);
      throw e;
    }
  }

  public static void commit(BorrowedConnection connection) throws SQLException {
    try {
      connection.commit();
    } catch (Error e) {
      abortOnNewThread(connection);
      throw e;
    }
  }

  /**
   * After a stack overflow, the caller's thread would overflow again while it closes the
   * connection, and the pool would never get the slot back. Loading a class or linking a lambda
   * also takes a deep stack, which is why this class is itself the new thread's task.
   */
  private static void abortOnNewThread(BorrowedConnection connection) {
    Thread thread = new Thread(null, new DriverCalls(connection), "rockpool-abort", 0, false);
    thread.start();
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void run() {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      throw new IllegalStateException("Only a null executor makes abort fail.", e);
    }
  }
}
