package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.target.PoolKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Which pools exist, which of them have a place under {@code maxPools}, and which goes next. Needs
 * the lock, except for reading {@link #byKey} and {@link #overfull}.
 *
 * <p>A use only stamps the pool. The order catches up when a pool reaches its head, so eviction is
 * exactly least recently used while the warm path takes no lock.
 */
final class Directory {
  private static final int MOST_LEAK_REPORTS = 16;

  /** Also holds pools without a place, for as long as a caller, handle or slot refers to them. */
  final Map<PoolKey, Pool> byKey = new ConcurrentHashMap<>();

  /** The pools with a place, by when they were last known to be used. */
  final TreeMap<Place, Pool> order = new TreeMap<>();

  volatile boolean overfull;

  private long listings;
  private final Limits limits;
  private final Counters counters;
  private final Map<String, Integer> leaks = new HashMap<>();

  Directory(Limits limits, Counters counters) {
    this.limits = limits;
    this.counters = counters;
  }

  /** The serial number keeps pools apart that were used at the same moment. */
  record Place(long usedAt, long serial) implements Comparable<Place> {
    @Override
    public int compareTo(Place other) {
      return Long.signum(usedAt != other.usedAt ? usedAt - other.usedAt : serial - other.serial);
    }
  }

  boolean canAdmit(long now) {
    return order.size() < limits.maxPools() || limits.overflow() || leastRecentlyUsed(now) != null;
  }

  /** Gives the request's pool a place if it can, adding to {@code toClose} what that displaces. */
  boolean admit(Request request, List<Slot> toClose, long now) {
    int before = order.size();
    trimTo(limits.maxPools() - 1, toClose, now);
    if (order.size() >= limits.maxPools() && !limits.overflow()) {
      return false;
    }
    Pool pool = request.pool;
    pool.admitted = true;
    pool.touchedAt = now;
    list(pool);
    int threshold = limits.poolWarningThreshold();
    request.crossedThreshold = before < threshold && order.size() >= threshold;
    overfull = order.size() > limits.maxPools();
    request.overflowed = overfull && before <= limits.maxPools();
    return true;
  }

  void trimTo(int size, List<Slot> toClose, long now) {
    Pool oldest;
    while (order.size() > size && (oldest = leastRecentlyUsed(now)) != null) {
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
      slot.claim(Slot.IDLE, claimed);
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

  void removeIfEmpty(Pool pool) {
    if (pool.slots.length == 0) {
      tryRemove(pool, new ArrayList<>());
    }
  }

  /** Takes the pool's place away. Its handles stay valid, and their next login earns a new one. */
  void unlist(Pool pool) {
    if (pool.admitted) {
      pool.admitted = false;
      pool.pins.seal();
      order.remove(pool.place);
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

  private @Nullable Pool leastRecentlyUsed(long now) {
    // One round brings the order up to date. In the second, any inactive pool will do, so that
    // other threads' uses cannot keep us here.
    int round = order.size();
    for (int step = 0; step < 2 * round; step++) {
      Map.Entry<Place, Pool> first = order.firstEntry();
      Pool pool = first.getValue();
      if (pool.isActive()) {
        pool.touchedAt = now;
      } else if (pool.lastUse() == first.getKey().usedAt || step >= round) {
        return pool;
      }
      order.remove(first.getKey());
      list(pool);
    }
    return null;
  }

  private void list(Pool pool) {
    pool.place = new Place(pool.lastUse(), listings++);
    order.put(pool.place, pool);
  }
}
