package io.rockpool.internal.pool;

/**
 * Gives each pool a fixed order of preference among its login's connections. A connection keeps
 * what it has cached for each schema that it has served, so it pays to meet the same few each time.
 */
final class Affinity {
  private Affinity() {}

  /** The higher, the better the connection suits the pool. */
  static long liking(Pool pool, Slot slot) {
    // The moment of its login tells a connection apart, and stays with it when it moves.
    long mixed = (pool.key.hashCode() * 0x9E3779B97F4A7C15L ^ slot.openedAt) * 0xC2B2AE3D27D4EB4FL;
    return Integer.toUnsignedLong(Long.hashCode(mixed));
  }

  /** Counts the connections that the pool likes more than this one. */
  static int rank(Pool pool, Slot slot, Slot[] all) {
    long own = liking(pool, slot);
    int preferred = 0;
    for (Slot other : all) {
      preferred += liking(pool, other) > own ? 1 : 0;
    }
    return preferred;
  }
}
