package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The pools whose targets differ only in their session settings, and the connections that can move
 * between them. Needs the lock, except for reading {@link #hasWaiters}.
 *
 * <p>A move costs the connection its prepared statements, so the one to move is the one whose pool
 * has borrowed least of late. Moves are too frequent for {@link Forecast}: each pool just counts
 * its borrows, and all counts halve once every connection has moved a number of times.
 */
final class SharedLogin extends Supply {
  private static final int MOVES_PER_HALVING = 32;

  /** A login costs about as much as this many moves. */
  private static final int MOVES_PER_LOGIN = 64;

  /**
   * Up to this count of recent borrows, a pool makes too few requests for its connection to matter.
   */
  private static final int CHEAP = 20;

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

  private long epoch;
  private int movesInEpoch;
  private int avoidableMoves;
  private long countingSince;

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
   * its own pool will miss least, unless several are cheap. Each target then has its own fixed
   * order of preference, so a backend meets few schemas and has their tables cached.
   */
  @Nullable Slot findToMove(Pool to, Predicate<Slot> mayMove) {

    int target = to.key.hashCode();
    Slot best = null;
    double least = 0;
    int preference = 0;
    for (Slot slot : slots) {
      if (slot.state() != Slot.IDLE || slot.retired) {
        continue;
      }
      countBorrows(slot);
      // Each further connection of a pool is needed much less often than the one before.
      int held = slot.pool.slots.length;
      double worth =
          Math.max(CHEAP, slot.pool.admitted ? (double) heat(slot.pool) / (held * held) : 0);
      // The moment of its login tells a connection apart, and stays with it when it moves.
      int liked =
          Long.hashCode((target * 0x9E3779B97F4A7C15L ^ slot.openedAt) * 0xC2B2AE3D27D4EB4FL);
      if ((best == null || worth < least || (worth == least && liked > preference))
          && mayMove.test(slot)) {
        best = slot;
        least = worth;
        preference = liked;
      }
    }
    return best;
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

  /** Whether avoidable moves have cost as much as a login, and this would be another. */
  boolean shouldGrowFor(Pool pool) {
    return avoidableMoves >= MOVES_PER_LOGIN && heat(pool) > 0 && !refused;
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
