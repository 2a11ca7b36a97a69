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
  static final long FIRST_CHOICE = Integer.MAX_VALUE;

  private static final int MOVES_REMEMBERED = 1024;

  /** No connection is set aside for less than this share of one connection's work. */
  private static final double NEGLIGIBLE = 0.01;

  /** The share of the recent moves that went to a pool that expected a reset. */
  private double resetShare;

  void countMove(Pool to) {
    resetShare += ((to.expectsReset ? 1 : 0) - resetShare) / MOVES_REMEMBERED;
  }

  /**
   * The higher, the better the connection suits the pool. Being of the right {@link #kindOf kind}
   * counts most.
   *
   * @param index the connection's place among all of the login's, the oldest first
   */
  long fit(Slot[] all, int index, Pool pool) {
    // A borrow with a reset takes about twice as long as one without.
    double needed = all.length * 2 * resetShare / (1 + resetShare);
    int setAside = needed < NEGLIGIBLE ? 0 : (int) Math.ceil(needed);
    int beyond = index - (all.length - setAside);
    long distance = Math.max(0, pool.expectsReset ? -beyond : beyond + 1);
    return (-distance << Integer.SIZE) + liking(pool.key.hashCode(), all[index]);
  }

  /**
   * As {@link #fit}, for comparing pools instead of connections. It is {@link #FIRST_CHOICE} if the
   * pool likes no other connection more, and one less for each that it does.
   */
  long standing(Slot[] all, int index, Pool pool) {
    long fit = fit(all, index, pool);
    int hash = pool.key.hashCode();
    long own = liking(hash, all[index]);
    int preferred = 0;
    for (Slot other : all) {
      preferred += liking(hash, other) > own ? 1 : 0;
    }
    return (kindOf(fit) << Integer.SIZE) + FIRST_CHOICE - preferred;
  }

  /** The moment of its login tells a connection apart, and stays with it when it moves. */
  private static long liking(int poolHash, Slot slot) {
    long mixed = (poolHash * 0x9E3779B97F4A7C15L ^ slot.openedAt) * 0xC2B2AE3D27D4EB4FL;
    return Integer.toUnsignedLong(Long.hashCode(mixed));
  }

  /** Zero for a connection of the right kind, and less for each that lies between it and those. */
  static long kindOf(long fit) {
    return fit >> Integer.SIZE;
  }
}
