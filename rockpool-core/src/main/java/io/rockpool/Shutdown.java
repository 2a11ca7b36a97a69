package io.rockpool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.pool.Fence;
import io.rockpool.pool.Pools;
import io.rockpool.pool.Slot;
import io.rockpool.postgres.Backend.Goodbye;
import io.rockpool.postgres.Exits;
import io.rockpool.target.Target;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Winds down one database, or the whole registry. */
final class Shutdown {
  private static final long POLL = MILLISECONDS.toNanos(2);

  /** Enough for another thread to finish closing a connection, or to notice an aborted login. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  private Shutdown() {}

  static Drain drain(Engine engine, Target target, Duration timeout) throws SQLException {
    engine.checkOpen();
    Pools pools = engine.pools;
    Fence fence = new Fence(target);
    boolean drained = false;
    try (Exits exits = new Exits()) {
      List<Slot> idle = pools.raise(fence);
      watch(pools, target, exits);
      engine.close(idle);
      BooleanSupplier over =
          () -> {
            watch(pools, target, exits);
            return pools.isClosed() || (exits.areAllGone() && pools.tryRetire(fence));
          };
      drained = await(engine, timeout, over);
      engine.checkOpen();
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

  private static void watch(Pools pools, Target target, Exits exits) {
    for (Slot slot : pools.slots()) {
      if (slot.pool().target().database().equals(target.database())
          && target.hosts().contains(slot.server().address())
          && slot.attachment() instanceof Pooled pooled) {
        exits.watch(pooled.backend);
      }
    }
  }

  /** An interrupt only cuts the borrowers' time short. */
  static void close(Engine engine, Housekeeper housekeeper) {
    Pools pools = engine.pools;
    List<Slot> idle = pools.close();
    for (Slot slot : pools.slots()) {
      // A login that has not attached itself yet will see that its slot is doomed.
      if (slot.state() <= Slot.OPENING && slot.attachment() instanceof Pooled pooled) {
        pooled.backend.abortLogin();
      }
    }
    engine.close(idle);
    await(engine, engine.settings.closeTimeout(), () -> pools.slots().isEmpty());
    boolean interrupted = Thread.interrupted();
    List<Slot> borrowed = new ArrayList<>();
    pools.slots().forEach(slot -> borrowed.addAll(pools.discard(slot)));
    engine.close(borrowed, Goodbye.BUSY);
    if (!borrowed.isEmpty()) {
      Log.cutOff(borrowed.size(), engine.settings.closeTimeout());
    }
    await(engine, LAST_WAIT, () -> pools.slots().isEmpty());
    try {
      housekeeper.join();
    } catch (InterruptedException e) {
      interrupted = true;
    }
    engine.resolver.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Polls, so that the warm path has nobody to signal. */
  private static boolean await(Engine engine, Duration timeout, BooleanSupplier done) {
    long start = engine.clock.getAsLong();
    while (!done.getAsBoolean()) {
      if (engine.clock.getAsLong() - start >= timeout.toNanos()
          || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(POLL);
    }
    return true;
  }
}
