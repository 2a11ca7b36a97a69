package io.rockpool.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.Drain;
import io.rockpool.internal.pgjdbc.BackendExits;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Fence;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Winds down one database, or the whole registry. */
public final class Shutdown {
  private static final long POLL = MILLISECONDS.toNanos(2);

  /** Enough for another thread to finish closing a connection, or to notice an aborted login. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  private Shutdown() {}

  public static Drain drain(Registry registry, Target target, Duration timeout)
      throws SQLException {
    registry.checkOpen();
    Pools<Profile, PoolEntry> pools = registry.pools;
    Fence fence = new Fence(target);
    boolean drained = false;
    try (BackendExits exits = new BackendExits()) {
      List<Slot> idle = pools.raise(fence);
      watch(pools, fence, exits);
      registry.close(idle);
      BooleanSupplier over =
          () -> {
            watch(pools, fence, exits);
            return pools.isClosed() || (exits.pollAll() && pools.tryRetire(fence));
          };
      drained = await(registry, timeout, over);
      registry.checkOpen();
    } finally {
      if (!drained) {
        pools.lift(fence);
      }
    }
    if (drained) {
      return () -> pools.lift(fence);
    }
    throw Thread.currentThread().isInterrupted()
        ? Failures.interrupted()
        : Failures.drainTimedOut(target, timeout);
  }

  private static void watch(Pools<Profile, PoolEntry> pools, Fence fence, BackendExits exits) {
    for (Slot slot : pools.slots()) {
      PoolEntry entry = pools.connectionIn(slot);
      if (entry != null && fence.covers(slot.pool())) {
        exits.watch(entry.physical);
      }
    }
  }

  /** An interrupt only cuts the borrowers' time short. */
  public static void close(Registry registry) {
    Pools<Profile, PoolEntry> pools = registry.pools;
    List<Slot> idle = pools.close();
    for (Slot slot : pools.slots()) {
      // A login that has not attached itself yet will see that its slot is retired.
      PoolEntry entry = pools.connectionIn(slot);
      if (slot.state() <= Slot.OPENING && entry != null) {
        entry.physical.abortLogin();
      }
    }
    registry.close(idle);
    await(registry, registry.settings.closeTimeout(), () -> pools.slots().isEmpty());
    boolean interrupted = Thread.interrupted();
    List<Slot> borrowed = new ArrayList<>();
    pools.slots().forEach(slot -> borrowed.addAll(pools.discard(slot)));
    registry.close(borrowed, CloseMode.BUSY);
    if (!borrowed.isEmpty()) {
      Log.cutOff(borrowed.size(), registry.settings.closeTimeout());
    }
    await(registry, LAST_WAIT, () -> pools.slots().isEmpty());
    try {
      registry.housekeeper.join();
    } catch (InterruptedException e) {
      interrupted = true;
    }
    registry.resolver.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Polls, so that the warm path has nobody to signal. */
  private static boolean await(Registry registry, Duration timeout, BooleanSupplier done) {
    long start = registry.clock.getAsLong();
    while (!done.getAsBoolean()) {
      if (registry.clock.getAsLong() - start >= timeout.toNanos()
          || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(POLL);
    }
    return true;
  }
}
