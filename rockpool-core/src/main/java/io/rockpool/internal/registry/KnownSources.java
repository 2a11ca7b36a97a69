package io.rockpool.internal.registry;

import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.target.Source;
import java.lang.ref.WeakReference;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which pool a caller's string led to, so that the next request skips parsing and
 * hashing.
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
  @Nullable Pool get(Source source) {
    Object held = heldByCaller(source);
    int hash = hash(held);
    for (int way = 0; way < WAYS; way++) {
      Entry entry = table[index(hash, way)];
      if (entry != null && isSame(held, entry.get())) {
        return entry.pool;
      }
    }
    return null;
  }

  void put(Source source, Pool pool) {
    Object held = heldByCaller(source);
    int hash = hash(held);
    int chosen = index(hash, ThreadLocalRandom.current().nextInt(WAYS));
    for (int way = WAYS - 1; way >= 0; way--) {
      Entry entry = table[index(hash, way)];
      Object known = entry == null ? null : entry.get();
      if (known == null || isSame(held, known)) {
        chosen = index(hash, way);
      }
    }
    table[chosen] = new Entry(held, pool);
  }

  /** An unparsed source is wrapped anew for each call, so the string inside is what lasts. */
  private static Object heldByCaller(Source source) {
    return source instanceof Source.Unparsed unparsed ? unparsed.text() : source;
  }

  private int index(int hash, int way) {
    return (((hash * 0x9E3779B9) >>> 12) + way) & (table.length - 1);
  }

  private static int hash(Object held) {
    return held instanceof String text ? text.hashCode() : System.identityHashCode(held);
  }

  /** Compares hash codes first, so that the time taken shows nothing of another caller's string. */
  private static boolean isSame(Object held, @Nullable Object known) {
    return held == known
        || (held instanceof String text
            && known instanceof String other
            && text.hashCode() == other.hashCode()
            && text.equals(other));
  }

  private static final class Entry extends WeakReference<Object> {
    final Pool pool;

    Entry(Object held, Pool pool) {
      super(held);
      this.pool = pool;
    }
  }
}
