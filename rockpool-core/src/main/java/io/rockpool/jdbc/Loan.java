package io.rockpool.jdbc;

import io.rockpool.postgres.Session;
import org.jspecify.annotations.Nullable;

/**
 * A physical connection while it is out of its pool. The same object serves each borrower of that
 * connection in turn, so a borrower ends it exactly once, by {@link #giveBack} or {@link #destroy},
 * and then never touches it again. Neither throws.
 */
public interface Loan {
  Session session();

  /**
   * Hands over the object whose collection tells the pool that the borrower is gone. Called once
   * per borrow. Only what the user holds may refer to it, and must let go of it on close.
   */
  Object takeToken();

  /** Says that the raw connection is out, so that a collected token proves nothing. */
  void unwrapped();

  /** True once the pool has closed the connection for good. */
  boolean isGone();

  /**
   * Cleans the session under a deadline and returns the connection to its pool, or discards it.
   *
   * @param token what {@link #takeToken} gave, or null if someone else may still refer to it
   * @param tidy runs first, under the same deadline; if it throws, the connection is discarded
   */
  void giveBack(@Nullable Object token, @Nullable Tidy tidy);

  /** Cancels what is running, closes the connection and frees its slot, in a bounded time. */
  void destroy();

  /** The borrower's own share of cleaning up, such as closing its statements. */
  interface Tidy {
    void run() throws java.sql.SQLException;
  }
}
