package io.rockpool.internal.jdbc;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** The borrows of one handle, so that closing the handle can end them. Thread-safe. */
public final class Borrows {
  private static final Object CLOSED = new Object();
  private static final AtomicReferenceFieldUpdater<Borrows, Object> NEWEST =
      AtomicReferenceFieldUpdater.newUpdater(Borrows.class, Object.class, "newest");

  /**
   * Null, CLOSED, or a borrow that leads to the older ones. Borrows join at the front only, and
   * each one that joins unlinks those that are over, so the list is no longer than the pool is
   * large. Links need no lock: any value that a link ever had skips only borrows that are over.
   */
  private volatile @Nullable Object newest;

  /**
   * Starts a borrow. If the handle is closed, returns the connection to its pool and gives null.
   */
  public @Nullable BorrowedConnection open(PooledConnection pooled) {
    Borrow borrow = new Borrow(pooled);
    // The token is taken first, because another thread may end the borrow as soon as it is listed.
    BorrowedConnection connection = new BorrowedConnection(borrow, pooled.takeToken());
    if (add(borrow)) {
      return connection;
    }
    connection.close();
    return null;
  }

  boolean add(Borrow borrow) {
    Object seen;
    do {
      seen = newest;
      if (seen == CLOSED) {
        return false;
      }
      borrow.older = (Borrow) seen;
    } while (!NEWEST.compareAndSet(this, seen, borrow));
    if (seen != null) {
      unlinkThoseOver(borrow);
    }
    return true;
  }

  private static void unlinkThoseOver(Borrow newest) {
    Borrow kept = newest;
    for (Borrow borrow = newest.older; borrow != null; borrow = borrow.older) {
      if (borrow.isOver()) {
        kept.older = borrow.older;
      } else {
        kept = borrow;
      }
    }
  }

  public boolean isClosed() {
    return newest == CLOSED;
  }

  /** Ends every borrow. True for the first caller only. */
  public boolean close() {
    Object seen = NEWEST.getAndSet(this, CLOSED);
    if (seen == CLOSED) {
      return false;
    }
    for (Borrow borrow = (Borrow) seen; borrow != null; borrow = borrow.older) {
      borrow.close(null);
    }
    return true;
  }
}
