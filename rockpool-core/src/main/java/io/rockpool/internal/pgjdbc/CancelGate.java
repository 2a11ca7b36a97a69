package io.rockpool.internal.pgjdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.net.Transport;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds a cancel back while a BEGIN is on its way, whoever asked for the cancel.
 *
 * <p>pgjdbc sends BEGIN and a transaction's first statement together, but the server takes them
 * apart. A cancel that hit the BEGIN would leave the statement to run outside a transaction, and
 * commit. No later BEGIN can overtake a cancel that has passed: the driver holds a statement's
 * thread until its cancel is over, and {@link PhysicalConnection} mutes the transport first.
 */
final class CancelGate implements Transport.CancelCheck {
  /** The time allowed for a statement that can be cancelled already to reach the socket. */
  private static final long GRACE = MILLISECONDS.toNanos(25);

  private static final long POLL = MILLISECONDS.toNanos(1);

  /** This is weak, or pgjdbc's cleaner would keep a forgotten connection through its socket. */
  private final WeakReference<DriverConnection> connection;

  CancelGate(DriverConnection connection) {
    this.connection = new WeakReference<>(connection);
  }

  @Override
  public boolean awaitSafe(Transport transport, long deadline, boolean closing) {
    DriverConnection driver = connection.get();
    long start = System.nanoTime();
    while (driver != null && driver.mayBeBeginning()) {
      long now = System.nanoTime();
      boolean late = now - start >= GRACE;
      // While the driver is writing a long statement, the answer to its BEGIN lies unread.
      // Unread input may also be the answer to a reset of ours, which proves nothing.
      boolean answered = late && !driver.side().isAwaiting() && transport.hasInput();
      if (!transport.isOpen() || now - deadline >= 0 || (late && !driver.isInCall())) {
        return false;
      } else if (answered || (late && closing)) {
        return answered;
      }
      LockSupport.parkNanos(POLL);
    }
    return true;
  }
}
