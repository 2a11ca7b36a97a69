package io.rockpool.internal.pool;

/**
 * Judges how well a shared connection suits a pool. Needs the lock.
 *
 * <p>A connection keeps what it has cached for each schema that it has served, until a full reset.
 * So each pool has a fixed order of preference, which leads it to the same few connections every
 * time. And the pools that {@link Pool#expectsReset expect a reset} are kept to the newest
 * connections, to as many as their share of the work needs.
 */
final class Affinity {
  private static final int MOVES_REMEMBERED = 1024;

  /** The share of the recent moves that went to a pool that expected a reset. */
  private double resetShare;

  void countMove(Pool to) {
    resetShare += ((to.expectsReset ? 1 : 0) - resetShare) / MOVES_REMEMBERED;
  }

  /**
   * The higher, the better the connection suits the pool. {@link #kindOf} gives the part that says
   * whether it is of the right kind.
   *
   * @param index the connection's place among all of the login's, the oldest first
   */
  long fit(Slot[] all, int index, Pool pool) {
    // A borrow with a reset takes about twice as long as one without.
    int setAside = (int) (all.length * 2 * resetShare / (1 + resetShare) + 0.99);
    int beyond = index - (all.length - setAside);
    long distance = Math.max(0, pool.expectsReset ? -beyond : beyond + 1);
    // The moment of its login tells a connection apart, and stays with it when it moves.
    long liking =
        (pool.key.hashCode() * 0x9E3779B97F4A7C15L ^ all[index].openedAt) * 0xC2B2AE3D27D4EB4FL;
    return (-distance << Integer.SIZE) + Integer.toUnsignedLong(Long.hashCode(liking));
  }

  static long kindOf(long fit) {
    return fit >> Integer.SIZE;
  }
}
