package io.rockpool;

/**
 * Keeps new work away from a drained database until it is closed.
 *
 * @see PoolRegistry#drain(String, java.time.Duration)
 */
public interface Drain extends AutoCloseable {
  /** Lets work in again. Closing twice does no harm. */
  @Override
  void close();
}
