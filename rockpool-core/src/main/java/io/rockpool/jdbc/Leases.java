package io.rockpool.jdbc;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** What one handle has out, so that closing the handle can return it. Thread-safe. */
public final class Leases {
  private static final Object CLOSED = new Object();
  private static final AtomicReferenceFieldUpdater<Leases, Object> NEWEST =
      AtomicReferenceFieldUpdater.newUpdater(Leases.class, Object.class, "newest");

  /**
   * Null, CLOSED, or a lease that leads to the older ones. Leases join at the front only, and each
   * one that joins unlinks those that are over, so the list is no longer than the pool is large.
   * Links need no lock: any value that a link ever had skips only leases that are over.
   */
  private volatile @Nullable Object newest;

  /** The loan as a connection, or null if this is closed, in which case the loan has gone back. */
  public @Nullable LeasedConnection open(Loan loan) {
    Lease lease = new Lease(loan);
    // The token is taken first, because another thread may end the loan as soon as it is listed.
    LeasedConnection connection = new LeasedConnection(lease, loan.takeToken());
    if (add(lease)) {
      return connection;
    }
    connection.close();
    return null;
  }

  boolean add(Lease lease) {
    Object seen;
    do {
      seen = newest;
      if (seen == CLOSED) {
        return false;
      }
      lease.older = (Lease) seen;
    } while (!NEWEST.compareAndSet(this, seen, lease));
    if (seen != null) {
      unlinkThoseOver(lease);
    }
    return true;
  }

  private static void unlinkThoseOver(Lease newest) {
    Lease kept = newest;
    for (Lease lease = newest.older; lease != null; lease = lease.older) {
      if (lease.isOver()) {
        kept.older = lease.older;
      } else {
        kept = lease;
      }
    }
  }

  public boolean isClosed() {
    return newest == CLOSED;
  }

  /** Ends every lease. True for the first caller only. */
  public boolean close() {
    Object seen = NEWEST.getAndSet(this, CLOSED);
    if (seen == CLOSED) {
      return false;
    }
    for (Lease lease = (Lease) seen; lease != null; lease = lease.older) {
      lease.close(null);
    }
    return true;
  }
}
