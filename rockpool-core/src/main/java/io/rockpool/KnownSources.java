package io.rockpool;

import io.rockpool.pool.Pool;
import java.lang.ref.WeakReference;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which pool a caller's string led to, so that the next request skips parsing and
 * hashing. A source is a {@code String} or a {@link ConnectionString}.
 *
 * <p>The source holds a password, so it is referred to weakly and nothing derived from it is kept:
 * an entry lasts while the caller keeps the string, or until the next collection. Library caches
 * with weak keys match by identity alone, and would miss every string that is built per request.
 *
 * <p>It needs no lock: entries are immutable, and a race can only lose one.
 */
final class KnownSources {
  private static final int WAYS = 4;

  private final @Nullable Entry[] table;

  KnownSources(int maxPools) {
    table = new Entry[Integer.highestOneBit(Math.max(256, Math.min(maxPools, 1 << 17))) * 8];
  }

  /** The pool may have been evicted since. */
  @Nullable Pool get(Object source) {
    int hash = hash(source);
    for (int way = 0; way < WAYS; way++) {
      Entry entry = table[index(hash, way)];
      if (entry != null && isSame(source, entry.get())) {
        return entry.pool;
      }
    }
    return null;
  }

  void put(Object source, Pool pool) {
    int hash = hash(source);
    int chosen = index(hash, ThreadLocalRandom.current().nextInt(WAYS));
    for (int way = WAYS - 1; way >= 0; way--) {
      Entry entry = table[index(hash, way)];
      Object known = entry == null ? null : entry.get();
      if (known == null || isSame(source, known)) {
        chosen = index(hash, way);
      }
    }
    table[chosen] = new Entry(source, pool);
  }

  private int index(int hash, int way) {
    return (((hash * 0x9E3779B9) >>> 12) + way) & (table.length - 1);
  }

  private static int hash(Object source) {
    return source instanceof String text ? text.hashCode() : System.identityHashCode(source);
  }

  /** Hash codes first, so that the time taken shows nothing of another caller's string. */
  private static boolean isSame(Object source, @Nullable Object known) {
    return source == known
        || (source instanceof String text
            && known instanceof String other
            && text.hashCode() == other.hashCode()
            && text.equals(other));
  }

  private static final class Entry extends WeakReference<Object> {
    final Pool pool;

    Entry(Object source, Pool pool) {
      super(source);
      this.pool = pool;
    }
  }
}
