package io.rockpool.internal.pgjdbc;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.TypeInfoCache;
import org.postgresql.util.LruCache;

/**
 * What pgjdbc remembers about a session's statements, types and columns. None of it is cleared by
 * {@code DISCARD ALL}. No method does I/O. Each needs the connection to itself, as {@link
 * #exclusively} gives it.
 */
public final class DriverCaches {
  private static final Field EPOCH = DriverCheck.field(QueryExecutorImpl.class, "deallocateEpoch");
  private static final Field LAST_PATH =
      DriverCheck.field(QueryExecutorImpl.class, "lastSetSearchPathQuery");
  private static final Field STATEMENTS =
      DriverCheck.field(QueryExecutorBase.class, "statementCache");
  private static final Field ENTRIES = DriverCheck.field(LruCache.class, "cache");
  private static final Field SIZE = DriverCheck.field(LruCache.class, "currentSize");
  private static final List<Field> TYPE_TABLES =
      Stream.of(TypeInfoCache.class.getDeclaredFields())
          .filter(field -> field.getType() == Map.class && !Modifier.isStatic(field.getModifiers()))
          .map(field -> DriverCheck.field(TypeInfoCache.class, field.getName()))
          .toList();

  private final QueryExecutor executor;
  private final Lock lock;
  private final LruCache<?, ?> columns;
  private final List<Table<?, ?>> types = new ArrayList<>();

  /** One of the driver's tables of types, which only grow, and what it held at login. */
  private record Table<K, V>(Map<K, V> live, Map<K, V> atLogin) {
    Table(Map<K, V> live) {
      this(live, Map.copyOf(live));
    }

    boolean hasGrown() {
      return live.size() != atLogin.size();
    }

    void restore() {
      live.clear();
      live.putAll(atLogin);
    }
  }

  public DriverCaches(DriverConnection driver) {
    executor = driver.executor;
    lock = driver.executorLock;
    columns = driver.raw.getFieldMetadataCache();
    for (Field table : TYPE_TABLES) {
      types.add(new Table<>((Map<?, ?>) DriverCheck.read(table, driver.raw.getTypeInfo())));
    }
  }

  /**
   * Waits for a statement that another thread of the borrower's is running, as the next one would.
   */
  public void exclusively(Runnable change) {
    lock.lock();
    try {
      change.run();
    } finally {
      lock.unlock();
    }
  }

  /** Whether the driver has looked up a column since {@link #invalidateStatements}. */
  public boolean hasColumns() {
    return !entries(columns).isEmpty();
  }

  /**
   * Makes the driver prepare every statement again, open ones too, and look their columns up again.
   */
  public void invalidateStatements() {
    DriverCheck.write(EPOCH, executor, (short) ((short) DriverCheck.read(EPOCH, executor) + 1));
    DriverCheck.write(LAST_PATH, executor, null);
    clear(columns);
  }

  /**
   * Also forgets how often each statement has run, which decides when the driver prepares it. The
   * caller drops the server's copies.
   */
  public void forgetStatements() {
    invalidateStatements();
    clear((LruCache<?, ?>) DriverCheck.read(STATEMENTS, executor));
  }

  /** Forgets the types that the driver has looked up. Each costs it round trips to learn again. */
  public void forgetTypes() {
    for (Table<?, ?> table : types) {
      if (table.hasGrown()) {
        table.restore();
      }
    }
  }

  /** Undoes {@code addDataType}, which may replace an entry without adding one. */
  public void restoreTypes() {
    types.forEach(Table::restore);
  }

  /**
   * The driver counts invalidations in 16 bits, and once the count wraps it takes a dropped
   * statement for a live one. This is true from halfway to that point.
   */
  public boolean isWornOut() {
    return (short) DriverCheck.read(EPOCH, executor) < 0;
  }

  private static void clear(LruCache<?, ?> cache) {
    if (!entries(cache).isEmpty()) {
      entries(cache).clear();
      DriverCheck.write(SIZE, cache, 0L);
    }
  }

  private static Map<?, ?> entries(LruCache<?, ?> cache) {
    return (Map<?, ?>) DriverCheck.read(ENTRIES, cache);
  }
}
