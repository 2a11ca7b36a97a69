package io.rockpool.internal.jdbc;

import io.rockpool.internal.session.Session;
import org.jspecify.annotations.Nullable;

/**
 * A physical connection as its borrower sees the pool. The same object serves each borrower in
 * turn, so a borrower calls exactly one of {@link #returnToPool} and {@link #destroy}, and then
 * never touches it again. Neither throws.
 */
public interface PooledConnection {
  Session session();

  /** The parameters of the borrower's own target, as the end of a JDBC URL. */
  default String urlQuery() {
    return "";
  }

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
   * @param cleanup runs first, under the same deadline; if it throws, the connection is discarded
   */
  void returnToPool(@Nullable Object token, @Nullable Cleanup cleanup);

  /** Cancels what is running, closes the connection and frees its slot, in a bounded time. */
  void destroy();

  /** The borrower's own share of cleaning up, such as closing its statements. */
  interface Cleanup {
    void run() throws java.sql.SQLException;
  }
}
