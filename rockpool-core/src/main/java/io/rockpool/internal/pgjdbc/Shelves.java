package io.rockpool.internal.pgjdbc;

import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.postgresql.core.CachedQuery;
import org.postgresql.util.LruCache;

/**
 * Statements that are out of the driver's reach for now, and still prepared on the server. The
 * driver finds a statement by its text alone, but a text means something else in each schema. So
 * each schema's statements lie on a shelf of their own while the session serves another.
 *
 * <p>All shelves together hold eight times as many statements as the driver's own cache may, which
 * costs a backend some 30 MB, and twice as many bytes of text. The least recently used shelf goes
 * first. Needs the connection to itself.
 */
final class Shelves {
  private static final Field MOST_ENTRIES = DriverCheck.field(LruCache.class, "maxSizeEntries");
  private static final Field MOST_BYTES = DriverCheck.field(LruCache.class, "maxSizeBytes");

  private final Map<Object, List<CachedQuery>> shelves = new LinkedHashMap<>();
  private final long mostStatements;
  private final long mostBytes;
  private final int prepareThreshold;

  /** Hash codes of the texts that have run often enough to be prepared in some schema. */
  private final Set<Integer> frequent = new HashSet<>();

  private int statements;
  private long bytes;

  Shelves(LruCache<?, ?> driversCache, int prepareThreshold) {
    this.prepareThreshold = prepareThreshold;
    mostStatements = 8L * (int) DriverCheck.read(MOST_ENTRIES, driversCache);
    mostBytes = 2 * (long) DriverCheck.read(MOST_BYTES, driversCache);
  }

  /** The owner must have no shelf. */
  void put(Object owner, List<CachedQuery> shelf) {
    shelf.forEach(this::shareRuns);
    shelves.put(owner, shelf);
    count(shelf, 1);
    trimTo(mostStatements);
  }

  /** A text that is frequent in one schema is prepared at its second run in any other. */
  private void shareRuns(CachedQuery statement) {
    int text = statement.key.hashCode();
    if (statement.getExecuteCount() >= prepareThreshold) {
      if (frequent.add(text) && frequent.size() > mostStatements) {
        frequent.clear();
      }
    } else if (frequent.contains(text)) {
      statement.increaseExecuteCount(prepareThreshold);
    }
  }

  List<CachedQuery> take(Object owner) {
    List<CachedQuery> shelf = shelves.remove(owner);
    if (shelf == null) {
      return List.of();
    }
    count(shelf, -1);
    return shelf;
  }

  void clear() {
    trimTo(0);
    frequent.clear();
  }

  /** The driver has the server drop each closed statement, just before it sends its next one. */
  private void trimTo(long most) {
    while (statements > most || bytes > mostBytes) {
      take(shelves.keySet().iterator().next()).forEach(statement -> statement.query.close());
    }
  }

  private void count(List<CachedQuery> shelf, int sign) {
    statements += sign * shelf.size();
    for (CachedQuery statement : shelf) {
      bytes += sign * statement.getSize();
    }
  }
}
