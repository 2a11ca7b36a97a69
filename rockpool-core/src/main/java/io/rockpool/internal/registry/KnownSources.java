package io.rockpool.internal.registry;

import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Source;
import java.lang.ref.WeakReference;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which pool a caller's string led to, so that the next request skips parsing and
 * hashing.
 *
 * <p>The source holds a password, so it is referred to weakly: an entry lasts while the caller
 * keeps the string, or until the next collection. Library caches with weak keys match by identity
 * alone, and would miss every string that is built per request.
 *
 * <p>A tenant that is made per request, as by {@code withSchema}, is remembered as the parsed
 * string that it was made from, together with its session settings.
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
    SessionSettings settings = settingsOf(source);
    int hash = hash(held, settings);
    for (int way = 0; way < WAYS; way++) {
      Entry entry = table[index(hash, way)];
      if (entry != null && entry.hash == hash && entry.matches(held, settings)) {
        return entry.pool;
      }
    }
    return null;
  }

  void put(Source source, Pool pool) {
    if (pool.key().isPerCaller()) {
      return;
    }
    Object held = heldByCaller(source);
    SessionSettings settings = settingsOf(source);
    int hash = hash(held, settings);
    int chosen = index(hash, ThreadLocalRandom.current().nextInt(WAYS));
    for (int way = WAYS - 1; way >= 0; way--) {
      Entry entry = table[index(hash, way)];
      if (entry == null
          || entry.get() == null
          || (entry.hash == hash && entry.matches(held, settings))) {
        chosen = index(hash, way);
      }
    }
    table[chosen] = new Entry(held, settings, hash, pool);
  }

  /** An unparsed source is wrapped anew for each call, so the string inside is what lasts. */
  private static Object heldByCaller(Source source) {
    return source instanceof Source.Unparsed unparsed
        ? unparsed.text()
        : ((Access) source).origin();
  }

  private static SessionSettings settingsOf(Source source) {
    return source instanceof Access access ? access.target().settings() : SessionSettings.NONE;
  }

  private int index(int hash, int way) {
    return (((hash * 0x9E3779B9) >>> 12) + way) & (table.length - 1);
  }

  private static int hash(Object held, SessionSettings settings) {
    return held instanceof String text
        ? text.hashCode()
        : System.identityHashCode(held) + settings.hashCode();
  }

  private static final class Entry extends WeakReference<Object> {
    final SessionSettings settings;

    /** Compared first, so that the time taken shows little of another caller's string. */
    final int hash;

    final Pool pool;

    Entry(Object held, SessionSettings settings, int hash, Pool pool) {
      super(held);
      this.settings = settings;
      this.hash = hash;
      this.pool = pool;
    }

    boolean matches(Object held, SessionSettings wanted) {
      Object known = get();
      return (held instanceof String text ? text.equals(known) : held == known)
          && settings.equals(wanted);
    }
  }
}
