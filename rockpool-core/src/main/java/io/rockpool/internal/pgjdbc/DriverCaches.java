package io.rockpool.internal.pgjdbc;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.postgresql.core.CachedQuery;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.TypeInfoCache;
import org.postgresql.util.CanEstimateSize;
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
  private static final Field REPORTED =
      DriverCheck.field(QueryExecutorBase.class, "parameterStatuses");
  private static final Field ENTRIES = DriverCheck.field(LruCache.class, "cache");
  private static final Field SIZE = DriverCheck.field(LruCache.class, "currentSize");
  private static final List<Field> TYPE_TABLES =
      Stream.of(
              "arrayOidToDelimiter",
              "javaArrayTypeToOid",
              "oidToPgName",
              "oidToSQLType",
              "pgArrayToPgType",
              "pgNameToJavaClass",
              "pgNameToOid",
              "pgNameToPgObject",
              "pgNameToSQLType")
          .map(name -> DriverCheck.field(TypeInfoCache.class, name))
          .toList();

  private final QueryExecutor executor;
  private final Lock lock;
  private final LruCache<Object, CachedQuery> statements;
  private final Shelves shelves;
  private final Map<String, String> reported;
  private final LruCache<?, ?> columns;
  private final List<Table<?, ?>> types = new ArrayList<>();

  /** One of the driver's tables of types, which only grow, and what it held at login. */
  private record Table<K, V>(Map<K, V> live, Map<K, V> atLogin) {
    Table(Map<K, V> live) {
      this(live, new HashMap<>(live));
    }

    boolean hasGrown() {
      return live.size() != atLogin.size();
    }

    void restore() {
      live.clear();
      live.putAll(atLogin);
    }
  }

  @SuppressWarnings("unchecked") // These are the types that the driver declares.
  public DriverCaches(DriverConnection driver) {
    executor = driver.executor;
    statements = (LruCache<Object, CachedQuery>) DriverCheck.read(STATEMENTS, executor);
    shelves = new Shelves(statements, driver.raw.getPrepareThreshold());
    reported = (Map<String, String>) DriverCheck.read(REPORTED, executor);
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
   * The server drops all but the open ones, just before the driver's next statement.
   */
  public void invalidateStatements() {
    DriverCheck.write(EPOCH, executor, (short) ((short) DriverCheck.read(EPOCH, executor) + 1));
    DriverCheck.write(LAST_PATH, executor, null);
    clear(columns);
    shelves.clear();
    // Another thread of the borrower's may be closing a statement, under this lock of the driver's.
    synchronized (entries(statements)) {
      entries(statements).values().forEach(statement -> statement.query.close());
    }
  }

  /** Also forgets how often each statement has run, which decides when the driver prepares it. */
  public void forgetStatements() {
    invalidateStatements();
    clear(statements);
  }

  /** Puts the driver's statements on one owner's {@link Shelves shelf}, and gives it another's. */
  public void swapStatements(Object from, Object to) {
    List<CachedQuery> next = shelves.take(to);
    Map<Object, CachedQuery> last = entries(statements);
    if (!last.isEmpty()) {
      shelves.put(from, new ArrayList<>(last.values()));
      clear(statements);
    }
    for (CachedQuery statement : next) {
      statements.put(statement.key, statement);
    }
  }

  /**
   * Tells the driver of a schema path that the server is about to report. It would give up all of
   * its statements if that came as news.
   */
  public void expectPath(String path) {
    reported.replace("search_path", path);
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
    synchronized (entries(cache)) {
      entries(cache).clear();
      DriverCheck.write(SIZE, cache, 0L);
    }
  }

  @SuppressWarnings("unchecked") // The cache declares its map with its own type parameters.
  private static <K, V extends CanEstimateSize> Map<K, V> entries(LruCache<K, V> cache) {
    return (Map<K, V>) DriverCheck.read(ENTRIES, cache);
  }
}
