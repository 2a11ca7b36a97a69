package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Admits pools under {@code maxPools}, and evicts the least recently used. Needs the lock.
 *
 * <p>A use only writes the time on the pool or its slot. The order is corrected when a pool reaches
 * its head, so eviction is exact although the warm path takes no lock.
 */
final class Directory {
  private static final int MOST_LEAK_REPORTS = 16;

  /** The admitted pools, by when they were last known to be used. */
  final TreeMap<Place, Pool> order = new TreeMap<>();

  private final Map<Login, SharedLogin> logins = new HashMap<>();
  private long listings;
  private final Limits limits;
  private final Published published;
  private final Map<String, Integer> leaks = new HashMap<>();

  Directory(Limits limits, Published published) {
    this.limits = limits;
    this.published = published;
  }

  /** The serial number keeps pools apart that were used at the same moment. */
  record Place(long usedAt, long serial) implements Comparable<Place> {
    @Override
    public int compareTo(Place other) {
      return Long.signum(usedAt != other.usedAt ? usedAt - other.usedAt : serial - other.serial);
    }
  }

  Pool getOrAdd(PoolKey key, Target target, int size, Object profile, long now) {
    Pool pool = published.pools.get(key);
    if (pool == null) {
      SharedLogin login =
          key.settings().equals(SessionSettings.NONE)
              ? null
              : logins.computeIfAbsent(key.login(), k -> new SharedLogin(key.settings(), now));
      pool = new Pool(key, target, size, profile, login);
      published.pools.put(key, pool);
      if (login != null) {
        login.hasSeveralTargets |= ++login.pools > 1;
      }
    }
    return pool;
  }

  /** Recomputes all that follows from the known pools. */
  void rebuild() {
    order.clear();
    logins.clear();
    for (Pool pool : published.pools.values()) {
      SharedLogin login = pool.login;
      if (login != null) {
        if (logins.put(pool.key.login(), login) == null) {
          login.pools = 0;
          login.admittedPools = 0;
        }
        login.pools++;
      }
      if (pool.admitted) {
        countAdmitted(pool, 1);
        list(pool);
      }
    }
    published.overfull = order.size() > limits.maxPools();
  }

  private static void countAdmitted(Pool pool, int change) {
    if (pool.login != null) {
      pool.login.admittedPools += change;
    }
  }

  /** Returns whether a new pool could be admitted now. The search corrects the order. */
  boolean lookForRoom(long now) {
    return order.size() < limits.maxPools() || limits.overflow() || findEvictable(now) != null;
  }

  /** Admits the request's pool if it can, adding to {@code toClose} what that displaces. */
  boolean admit(Request request, List<Slot> toClose, long now) {
    int before = order.size();
    Pool pool = request.pool;
    // The pool counts already, so that an evicted pool of its login leaves it the connections.
    countAdmitted(pool, 1);
    trimTo(limits.maxPools() - 1, toClose, now);
    if (order.size() >= limits.maxPools() && !limits.overflow()) {
      countAdmitted(pool, -1);
      return false;
    }
    pool.admitted = true;
    pool.touchedAt = now;
    list(pool);
    int threshold = limits.poolWarningThreshold();
    request.crossedThreshold = before < threshold && order.size() >= threshold;
    published.overfull = order.size() > limits.maxPools();
    request.overflowed = published.overfull && before <= limits.maxPools();
    return true;
  }

  void trimTo(int size, List<Slot> toClose, long now) {
    Pool oldest;
    while (order.size() > size && (oldest = findEvictable(now)) != null) {
      evict(oldest, toClose);
    }
  }

  /** While the registry overflows, each pool is evicted as soon as it turns inactive. */
  List<Slot> evictIfOverfull(Pool pool, List<Slot> toClose) {
    if (published.overfull) {
      evict(pool, toClose);
    }
    return toClose;
  }

  private void evict(Pool pool, List<Slot> toClose) {
    if (pool.admitted && tryRemove(pool, toClose)) {
      published.counters.count(Event.POOL_EVICTIONS);
    }
  }

  /** Removes the pool unless it is active, or turns active through a lock-free path meanwhile. */
  boolean tryRemove(Pool pool, List<Slot> toClose) {
    if (pool.isActive()) {
      return false;
    }
    pool.pins.seal();
    // Shared connections stay for the login's other pools, which take them first.
    boolean hasHeirs = pool.login != null && pool.login.admittedPools > (pool.admitted ? 1 : 0);
    List<Slot> own = new ArrayList<>(0);
    List<Slot> claimed = new ArrayList<>(0);
    boolean taken = false;
    for (Slot slot : pool.slots) {
      if (!(hasHeirs && slot.isShared())) {
        own.add(slot);
        slot.claim(Slot.IDLE, claimed);
        taken |= slot.state() < Slot.CLOSING;
      }
    }
    if (taken || pool.pins.count() > 0) {
      claimed.forEach(slot -> slot.move(Slot.CLOSING, Slot.IDLE));
      return false;
    }
    // This includes slots that another thread is closing, so that our caller waits for them too.
    toClose.addAll(own);
    unlist(pool);
    // A pool with slots stays known, so that they count against its size if its target returns.
    if (pool.slots.length == 0
        && published.pools.remove(pool.key, pool)
        && pool.login != null
        && --pool.login.pools == 0) {
      logins.remove(pool.key.login());
    }
    collectLeaks(pool);
    return true;
  }

  void removeIfEmpty(Pool pool) {
    if (pool.slots.length == 0) {
      tryRemove(pool, new ArrayList<>());
    }
  }

  void removeAll(Predicate<Pool> which) {
    for (Pool pool : published.pools.values()) {
      if (which.test(pool)) {
        unlist(pool);
        removeIfEmpty(pool);
      }
    }
  }

  void sweep(Pool pool, long now) {
    // Sealing the batch of pins lets it be collected, which shows whether its handles have leaked.
    pool.pins.seal();
    collectLeaks(pool);
    if (pool.isUnused(limits, now)) {
      removeIfEmpty(pool);
    }
  }

  /** Ends the pool's admission. Its handles stay valid, and their next login admits it again. */
  private void unlist(Pool pool) {
    if (pool.admitted) {
      pool.admitted = false;
      countAdmitted(pool, -1);
      pool.pins.seal();
      order.remove(pool.place);
      published.overfull = order.size() > limits.maxPools();
    }
  }

  private void collectLeaks(Pool pool) {
    int leaked = pool.pins.takeLeaked();
    if (leaked > 0) {
      published.counters.add(Event.LEAKED_HANDLES, leaked);
      String where = leaks.size() < MOST_LEAK_REPORTS ? pool.target.toString() : "other targets";
      leaks.merge(where, leaked, Integer::sum);
    }
  }

  Map<String, Integer> takeLeaks() {
    Map<String, Integer> found = Map.copyOf(leaks);
    leaks.clear();
    return found;
  }

  private @Nullable Pool findEvictable(long now) {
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
