package io.rockpool.pool;

import io.rockpool.pool.Counters.Event;
import io.rockpool.target.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Which pools exist, which of them have a place under {@code maxPools}, and which goes next. Needs
 * the lock, except for {@link #touch} and reading {@link #byKey} and {@link #overfull}.
 *
 * <p>A use only stamps the pool. The order catches up when a pool reaches its head, so eviction is
 * exactly least recently used while the warm path takes no lock.
 */
final class Directory {
  private static final int MOST_LEAK_REPORTS = 16;

  /** Also holds pools without a place, for as long as a caller, handle or slot refers to them. */
  final Map<Key, Pool> byKey = new ConcurrentHashMap<>();

  /** The pools with a place, by {@link Pool#listedUse}. */
  final TreeMap<Long, Pool> order = new TreeMap<>();

  volatile boolean overfull;

  private final AtomicLong uses = new AtomicLong();
  private final Limits limits;
  private final Counters counters;
  private final Map<String, Integer> leaks = new HashMap<>();

  Directory(Limits limits, Counters counters) {
    this.limits = limits;
    this.counters = counters;
  }

  /** Called when a use ends, since a pool in use cannot be evicted anyway. */
  void touch(Pool pool) {
    if (pool.lastUse != uses.get()) {
      pool.lastUse = uses.incrementAndGet();
    }
  }

  boolean canAdmit() {
    return order.size() < limits.maxPools() || limits.overflow() || leastRecentlyUsed() != null;
  }

  /** Gives the request's pool a place if it can, adding to {@code toClose} what that displaces. */
  boolean admit(Request request, List<Slot> toClose) {
    int before = order.size();
    trimTo(limits.maxPools() - 1, toClose);
    if (order.size() >= limits.maxPools() && !limits.overflow()) {
      return false;
    }
    Pool pool = request.pool;
    pool.admitted = true;
    pool.lastUse = uses.incrementAndGet();
    list(pool);
    int threshold = limits.poolWarningThreshold();
    request.crossedThreshold = before < threshold && order.size() >= threshold;
    overfull = order.size() > limits.maxPools();
    request.overflowed = overfull && before <= limits.maxPools();
    return true;
  }

  void trimTo(int size, List<Slot> toClose) {
    Pool oldest;
    while (order.size() > size && (oldest = leastRecentlyUsed()) != null) {
      evict(oldest, toClose);
    }
  }

  void evict(Pool pool, List<Slot> toClose) {
    if (pool.admitted && tryRemove(pool, toClose)) {
      counters.count(Event.POOL_EVICTIONS);
    }
  }

  /** Removes the pool unless it is active, or turns active through a lock-free path meanwhile. */
  boolean tryRemove(Pool pool, List<Slot> toClose) {
    if (pool.isActive()) {
      return false;
    }
    pool.pins.seal();
    List<Slot> claimed = new ArrayList<>();
    for (Slot slot : pool.slots) {
      if (slot.move(Slot.IDLE, Slot.CLOSING)) {
        claimed.add(slot);
      }
    }
    if (pool.live() > 0 || pool.pins.count() > 0) {
      claimed.forEach(slot -> slot.move(Slot.CLOSING, Slot.IDLE));
      return false;
    }
    // With those that someone else is closing, so that all are closed when our caller is done.
    toClose.addAll(pool.slots());
    unlist(pool);
    if (pool.slots.length == 0) {
      // Until then its closing connections count against the target's next ones.
      byKey.remove(pool.key, pool);
    }
    collectLeaks(pool);
    return true;
  }

  /** Takes the pool's place away. Its handles stay valid, and their next login earns a new one. */
  void unlist(Pool pool) {
    if (pool.admitted) {
      pool.admitted = false;
      pool.pins.seal();
      order.remove(pool.listedUse);
      overfull = order.size() > limits.maxPools();
    }
  }

  void collectLeaks(Pool pool) {
    int leaked = pool.pins.takeLeaked();
    if (leaked > 0) {
      counters.add(Event.LEAKED_HANDLES, leaked);
      String where = leaks.size() < MOST_LEAK_REPORTS ? pool.target.toString() : "other targets";
      leaks.merge(where, leaked, Integer::sum);
    }
  }

  Map<String, Integer> takeLeaks() {
    Map<String, Integer> found = Map.copyOf(leaks);
    leaks.clear();
    return found;
  }

  private @Nullable Pool leastRecentlyUsed() {
    // One round brings the order up to date. In the second, any inactive pool will do, so that
    // other threads' uses cannot keep us here.
    int round = order.size();
    for (int step = 0; step < 2 * round; step++) {
      Pool pool = order.firstEntry().getValue();
      if (pool.isActive()) {
        pool.lastUse = uses.incrementAndGet();
      } else if (pool.lastUse == pool.listedUse || step >= round) {
        return pool;
      }
      order.remove(pool.listedUse);
      list(pool);
    }
    return null;
  }

  private void list(Pool pool) {
    // Unique, because each value of the counter stamps one pool.
    pool.listedUse = pool.lastUse;
    order.put(pool.listedUse, pool);
  }
}
