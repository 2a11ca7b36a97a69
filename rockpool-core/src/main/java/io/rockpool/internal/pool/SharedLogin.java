package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.target.SessionSettings;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The pools whose targets differ only in their session settings, and the connections that can move
 * between them. Needs the lock, except for reading {@link #hasWaiters}.
 *
 * <p>A move costs a switch, so a pool that has borrowed much of late keeps its connection. Moves
 * are too frequent for {@link Forecast}: each pool just counts its borrows, and all counts halve
 * once every connection has moved a number of times.
 */
final class SharedLogin extends Supply {
  private static final int MOVES_PER_HALVING = 32;

  /** A login costs about as much as this many moves. */
  private static final int MOVES_PER_LOGIN = 64;

  /**
   * Up to this count of recent borrows, a pool makes too few requests for its connection to matter.
   */
  private static final int CHEAP = 20;

  /** The same among schemas, where a pool that keeps a connection keeps others from their plans. */
  private static final int CHEAP_AMONG_SCHEMAS = 100;

  /** How much longer than a pool that passes it the first waiting pool may have waited. */
  private static final long PASS_WITHIN = MILLISECONDS.toNanos(10);

  /** Bounds the pairs of a waiting pool and a connection that one return compares. */
  private static final int MOST_WEIGHED = 4096;

  private static final long GROWTH_WINDOW = SECONDS.toNanos(1);

  /** The pools with waiters. One that has been served goes to the end. */
  final Set<Pool> waitingPools = new LinkedHashSet<>();

  volatile boolean hasWaiters;
  int waiters;
  int pools;
  int admittedPools;

  /** Whether it has ever had two pools at once. */
  boolean hasSeveralTargets;

  /** Whether a login has shown that its sessions cannot be switched. */
  boolean refused;

  private final boolean amongSchemas;
  private long epoch;
  private int movesInEpoch;
  private int avoidableMoves;
  private long countingSince;

  /** The fewest connections that any move since {@link #spareSince} has left idle. */
  private int fewestIdle = Integer.MAX_VALUE;

  private long spareSince;

  /** Takes the settings of any of its targets, which all have the same names. */
  SharedLogin(SessionSettings settings, long now) {
    spareSince = now;
    amongSchemas = settings.values().containsKey(SessionSettings.SEARCH_PATH);
  }

  @Override
  int waiting() {
    return waiters;
  }

  /** Whether new connections log in with neutral settings. */
  boolean isSharing() {
    return hasSeveralTargets && !refused;
  }

  /** Whether a connection shows that the login works, so that a new target need not try it. */
  boolean isConnected() {
    for (Slot slot : slots) {
      if (slot.isOpen() && !slot.retired) {
        return true;
      }
    }
    return false;
  }

  /**
   * Finds the idle connection to move to a pool, among those that may move. That is the one that
   * its own pool will miss least. If several are cheap, it is the one that suits the pool best.
   */
  @Nullable Slot findToMove(Pool to, Predicate<Slot> mayMove) {
    Slot best = null;
    long bestFit = 0;
    double leastWorth = 0;
    int idle = 0;
    for (Slot slot : slots) {
      if (slot.state() != Slot.IDLE || slot.retired) {
        continue;
      }
      idle++;
      long fit = Affinity.liking(to, slot);
      if (best != null && leastWorth == cheap() && fit <= bestFit) {
        continue; // It cannot win, and finding its worth would be most of this loop's work.
      }
      double worth = worth(slot);
      if ((best == null || (worth != leastWorth ? worth < leastWorth : fit > bestFit))
          && mayMove.test(slot)) {
        best = slot;
        bestFit = fit;
        leastWorth = worth;
      }
    }
    fewestIdle = Math.min(fewestIdle, idle - 1);
    return best;
  }

  /**
   * Closes as many connections as no caller has needed for a whole timeout. None of them would ever
   * be idle for that long by itself, as each is kept in use by the last target that it served.
   */
  void closeSpare(long timeout, long now, List<Slot> toClose) {
    if (now - spareSince < timeout) {
      return;
    }
    if (fewestIdle < slots.length && !amongSchemas) {
      int enough = toClose.size() + fewestIdle;
      for (int i = slots.length - 1; i >= 0 && toClose.size() < enough; i--) {
        slots[i].claim(Slot.IDLE, toClose);
      }
    }
    fewestIdle = Integer.MAX_VALUE;
    spareSince = now;
  }

  /**
   * Finds the waiting pool to give a returned connection to, among those that may have it. Among
   * schemas, a pool that it suits better may pass the first, if that has not waited much longer.
   */
  @Nullable Pool findTaker(Slot slot, Predicate<Pool> mayTake, long now) {
    Slot[] all = slots;
    int candidates = amongSchemas ? Math.min(all.length, MOST_WEIGHED / all.length + 1) : 1;
    Pool best = null;
    int bestRank = 0;
    long leastWait = 0;
    for (Pool pool : waitingPools) {
      if (best != null
          && (--candidates == 0 || bestRank == 0 || pool.longestWait(now) < leastWait)) {
        break;
      }
      int rank = Affinity.rank(pool, slot, all);
      if ((best == null || rank < bestRank) && mayTake.test(pool)) {
        leastWait = best == null ? pool.longestWait(now) - PASS_WITHIN : leastWait;
        best = pool;
        bestRank = rank;
      }
    }
    return best;
  }

  private double worth(Slot slot) {
    countBorrows(slot);
    // Each further connection of a pool is needed much less often than the one before.
    int held = slot.pool.slots.length;
    return Math.max(cheap(), slot.pool.admitted ? (double) heat(slot.pool) / (held * held) : 0);
  }

  private int cheap() {
    return amongSchemas ? CHEAP_AMONG_SCHEMAS : CHEAP;
  }

  void replace(Slot old, Slot moved, long now) {
    countBorrows(old);
    // Nobody reads a login's slots without the lock, so the array need not be copied.
    slots[Arrays.asList(slots).indexOf(old)] = moved;
    progressAt = now;
    if (++movesInEpoch >= MOVES_PER_HALVING * slots.length) {
      movesInEpoch = 0;
      epoch++;
    }
    if (now - countingSince > GROWTH_WINDOW || avoidableMoves == 0) {
      countingSince = now;
      avoidableMoves = 0;
    }
    // Had there been more connections, a pool that borrowed lately might have kept one.
    avoidableMoves += heat(moved.pool) > 0 ? 1 : 0;
  }

  /**
   * Whether avoidable moves have cost as much as a login, and this would be another. Only a change
   * of schema loses plans, so no other kind of target is worth a further backend.
   */
  boolean shouldGrowFor(Pool pool) {
    return amongSchemas && avoidableMoves >= MOVES_PER_LOGIN && heat(pool) > 0 && !refused;
  }

  void restartGrowthCount() {
    avoidableMoves = 0;
  }

  private void countBorrows(Slot slot) {
    long uses = slot.uses;
    if (uses != slot.heatedUses) {
      slot.pool.heat = heat(slot.pool) + uses - slot.heatedUses;
      slot.pool.heatEpoch = epoch;
      slot.heatedUses = uses;
    }
  }

  private long heat(Pool pool) {
    return pool.heat >> Math.min(Long.SIZE - 1, epoch - pool.heatEpoch);
  }
}
