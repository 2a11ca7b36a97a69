package io.rockpool.internal.pool;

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
 * <p>A move is cheap, so a login needs about one connection for each caller. Schemas are the
 * exception, because a connection keeps the plans of only so many. So each schema prefers a few
 * connections, and a busy login keeps some spare, so that one of those is likely to be idle.
 */
final class SharedLogin extends Supply {
  /** With more schemas for each spare connection, an ordinary application gets slower. */
  private static final int SCHEMAS_PER_SPARE = 16;

  /** A login costs about as much as this many moves. */
  private static final int MOVES_PER_LOGIN = 64;

  private static final long GROWTH_WINDOW = SECONDS.toNanos(1);

  /** The cause of a refusal may pass: a survey that was late, or a function that gets mended. */
  private static final long RETRY_SHARING = SECONDS.toNanos(60);

  /** The pools with waiters. One that has been served goes to the end. */
  final Set<Pool> waitingPools = new LinkedHashSet<>();

  /** Their waiters, in the order in which they came. */
  final Set<Request> waiters = new LinkedHashSet<>();

  volatile boolean hasWaiters;
  int pools;
  int admittedPools;

  /** Whether it has ever had two pools at once. */
  boolean hasSeveralTargets;

  /** Whether a login has lately shown that its sessions cannot be switched. */
  private boolean refused;

  private long refusedAt;

  private final boolean amongSchemas;

  /** How many connections the latest move left idle. */
  private int leftIdle;

  /**
   * The moves since {@link #countingSince} of a schema that came back and had too little choice.
   */
  private int poorMoves;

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
    return waiters.size();
  }

  @Override
  @Nullable Request longestWaiter() {
    return waiters.isEmpty() ? null : waiters.iterator().next();
  }

  /** Whether new connections log in with neutral settings. */
  boolean isSharing() {
    return hasSeveralTargets && !refused;
  }

  void refuse(long now) {
    refused = true;
    refusedAt = now;
  }

  /** As {@link #isSharing}, for a login that is about to start. */
  boolean triesSharing(long now) {
    refused &= now - refusedAt < RETRY_SHARING;
    return isSharing();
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
   * Finds the idle connection to move to a pool, among those that may move. A schema gets the one
   * that suits it best. Other targets get the oldest, which keeps the work on few backends.
   */
  @Nullable Slot findToMove(Pool to, Predicate<Slot> mayMove) {
    Slot best = null;
    long bestFit = 0;
    leftIdle = -1;
    for (Slot slot : slots) {
      if (slot.state() == Slot.IDLE && !slot.retired) {
        leftIdle++;
        long fit = amongSchemas ? liking(to, slot) : 0;
        if ((best == null || fit > bestFit) && mayMove.test(slot)) {
          best = slot;
          bestFit = fit;
        }
      }
    }
    fewestIdle = Math.min(fewestIdle, leftIdle);
    return best;
  }

  /**
   * Gives each pool a fixed order of preference among the connections, so that it meets the same
   * few each time. The higher, the better the connection suits the pool.
   */
  private static long liking(Pool pool, Slot slot) {
    // The moment of its login tells a connection apart, and stays with it when it moves.
    long mixed = (pool.key.hashCode() * 0x9E3779B97F4A7C15L ^ slot.openedAt) * 0xC2B2AE3D27D4EB4FL;
    return Integer.toUnsignedLong(Long.hashCode(mixed));
  }

  /** Each backend has caches of its own to fill, which few callers would leave cold. */
  private int usefulSpare(int idle) {
    return amongSchemas ? Math.min(admittedPools / SCHEMAS_PER_SPARE, slots.length - idle) : 0;
  }

  /**
   * Closes as many connections as no caller has needed for a whole timeout. None of them would ever
   * be idle for that long by itself, as each is kept in use by the last target that it served.
   */
  void closeSpare(long timeout, long now, List<Slot> toClose) {
    if (now - spareSince < timeout) {
      return;
    }
    if (fewestIdle < slots.length) {
      int enough = toClose.size() + fewestIdle - usefulSpare(fewestIdle);
      for (int i = slots.length - 1; i >= 0 && toClose.size() < enough; i--) {
        slots[i].claim(Slot.IDLE, toClose);
      }
    }
    fewestIdle = Integer.MAX_VALUE;
    spareSince = now;
  }

  void replace(Slot old, Slot moved, long now) {
    // Nobody reads a login's slots without the lock, so the array need not be copied.
    slots[Arrays.asList(slots).indexOf(old)] = moved;
    progressAt = now;
    if (now - countingSince > GROWTH_WINDOW || poorMoves == 0) {
      countingSince = now;
      poorMoves = 0;
    }
    int idle = Math.max(0, leftIdle);
    poorMoves += moved.pool.lostAConnection && idle < usefulSpare(idle) ? 1 : 0;
    old.pool.lostAConnection = true;
  }

  /** Whether the lack of spare connections has cost as much as a login, and would cost more now. */
  boolean shouldGrowFor(Pool pool) {
    return poorMoves >= MOVES_PER_LOGIN && pool.lostAConnection && !refused;
  }

  void restartGrowthCount() {
    poorMoves = 0;
  }
}
