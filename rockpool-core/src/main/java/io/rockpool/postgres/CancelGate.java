package io.rockpool.postgres;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import org.postgresql.jdbc.PgConnection;

/**
 * Holds a cancel back while a BEGIN is on its way, be it ours, a borrower's or a query timeout's.
 *
 * <p>pgjdbc sends BEGIN and a transaction's first statement together, but the server takes them
 * apart. A cancel that hit the BEGIN would leave the statement to run outside a transaction, and
 * commit. No later BEGIN can overtake a cancel that has passed: the driver holds a statement's
 * thread until its cancel is over, and {@link Backend} mutes the line first.
 */
final class CancelGate {
  /** For a statement that can be cancelled already, but has yet to reach the socket. */
  private static final long GRACE = MILLISECONDS.toNanos(25);

  private static final long POLL = MILLISECONDS.toNanos(1);

  /** Weak, or pgjdbc's cleaner would keep a forgotten connection through its socket. */
  private final WeakReference<PgConnection> connection;

  CancelGate(PgConnection connection) {
    this.connection = new WeakReference<>(connection);
  }

  /**
   * Waits until a cancel is safe. False if nothing is running, or it is not safe by the deadline.
   *
   * @param closing whether to wait for a moment only: the hang-up rolls the statement back anyway
   */
  boolean opens(Line line, long deadline, boolean closing) {
    PgConnection raw = connection.get();
    long start = System.nanoTime();
    while (raw != null && DriverState.mayBeBeginning(raw)) {
      long now = System.nanoTime();
      boolean late = now - start >= GRACE;
      // While the driver is writing a long statement, the answer to its BEGIN lies unread.
      boolean answered = late && line.hasInput();
      if (!line.isOpen() || now - deadline >= 0 || (late && !DriverState.isInCall(raw))) {
        return false;
      } else if (answered || (late && closing)) {
        return answered;
      }
      LockSupport.parkNanos(POLL);
    }
    return true;
  }
}
