package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Pools behind a reference-counted LRU, which never evicts one in use. When all are in use, a new
 * target either overflows the capacity for a while or queues, its callers sharing one place in
 * line.
 */
final class LruPools implements Contender {
  private final PoolMaker maker;
  private final int capacity;
  private final boolean overflow;

  // The lock guards both maps and each slot's users. Pools are made and closed outside it.
  private final Object lock = new Object();
  private final Map<String, Slot> open = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<String, Slot> queued = new LinkedHashMap<>();

  LruPools(PoolMaker maker, int capacity, boolean overflow) {
    this.maker = maker;
    this.capacity = capacity;
    this.overflow = overflow;
  }

  @Override
  public void serve(int thread, Target target, Work work)
      throws SQLException, InterruptedException {
    Slot slot = enter(target.url());
    try (Connection connection = slot.borrow()) {
      work.run(connection);
    } finally {
      leave(slot);
    }
  }

  private Slot enter(String url) {
    Slot slot;
    List<Slot> evicted;
    synchronized (lock) {
      slot = open.get(url);
      if (slot == null) {
        slot = queued.computeIfAbsent(url, Slot::new);
      }
      slot.users++;
      evicted = makeRoom();
    }
    evicted.forEach(Slot::retire);
    return slot;
  }

  private void leave(Slot slot) {
    List<Slot> evicted;
    synchronized (lock) {
      if (--slot.users == 0) {
        queued.remove(slot.url);
      }
      evicted = makeRoom();
    }
    evicted.forEach(Slot::retire);
  }

  /** Evicts unused pools, oldest first, and admits queued ones in their place. */
  private List<Slot> makeRoom() {
    if (queued.isEmpty() && open.size() <= capacity) {
      return List.of();
    }
    List<Slot> evicted = new ArrayList<>();
    Iterator<Slot> oldest = open.values().iterator();
    while (oldest.hasNext() && open.size() + queued.size() > capacity) {
      Slot slot = oldest.next();
      if (slot.users == 0) {
        oldest.remove();
        evicted.add(slot);
      }
    }
    Iterator<Slot> first = queued.values().iterator();
    while (first.hasNext() && (overflow || open.size() < capacity)) {
      Slot slot = first.next();
      first.remove();
      open.put(slot.url, slot);
      slot.admitted.countDown();
    }
    return evicted;
  }

  @Override
  public void close() {
    open.values().forEach(Slot::retire);
    maker.close();
  }

  private final class Slot {
    final String url;
    final CountDownLatch admitted = new CountDownLatch(1);
    int users;
    final LazyPool pool;

    Slot(String url) {
      this.url = url;
      pool = new LazyPool(maker, url);
    }

    Connection borrow() throws SQLException, InterruptedException {
      if (!admitted.await(PeerSettings.ACQUIRE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new SQLTransientConnectionException("Every pool stayed in use");
      }
      return pool.getConnection();
    }

    void retire() {
      pool.retire();
    }
  }
}
