package io.rockpool.internal.survey;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the DDL that goes through the registry, for one database or role of one server. */
public final class Changes {
  /** The version while a statement runs that alters or drops something. */
  public static final long CHANGING = -1;

  private final AtomicLong version = new AtomicLong();

  /** The version moves before its connection leaves this set, and readers look here first. */
  private final Set<DriverConnection> changing = ConcurrentHashMap.newKeySet(0);

  /** A sum that changes with the columns whose types functions have copied, or zero for none. */
  private final AtomicLong copiedColumns = new AtomicLong();

  public void begin(DriverConnection connection) {
    changing.add(connection);
  }

  /** Says that the connection may have committed DDL. Needs no {@link #begin}. */
  public void end(DriverConnection connection) {
    version.incrementAndGet();
    changing.remove(connection);
  }

  boolean hasCopiedColumns() {
    return copiedColumns.get() != 0;
  }

  /** Only a new backend forgets a copied type, so such a change counts even if it was not ours. */
  void noteCopiedColumns(long sum) {
    if (copiedColumns.getAndSet(sum) != sum) {
      version.incrementAndGet();
    }
  }

  /** It first ends the DDL of connections that were closed without a return. */
  public long version() {
    if (!changing.isEmpty()) {
      changing.stream().filter(DriverConnection::isClosed).forEach(this::end);
      if (!changing.isEmpty()) {
        return CHANGING;
      }
    }
    return version.get();
  }
}
