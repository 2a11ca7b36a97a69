package io.rockpool.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** The registry's one standing thread. It closes what is idle or abandoned, and never logs in. */
public final class Housekeeper {
  private static final long EVERY = MILLISECONDS.toNanos(250);

  /** Pools are swept less often than connections, because there are far more of them. */
  private static final int ROUNDS_PER_POOL_SWEEP = 4;

  /** Cleaning or closing a connection never takes this long. */
  private static final long LONGEST_STEP = MILLISECONDS.toNanos(2500);

  /**
   * How many sweeps must find a slot overdue. A pause of the JVM makes every step in progress look
   * overdue, and this gives their threads a second to go on.
   */
  private static final int SWEEPS_TO_LOSS = 4;

  private final Registry registry;
  private final Pools<?, ?> pools;
  private final Thread thread;

  /** Lets one sweep run at a time. It is taken before the state machine's lock. */
  private final Object sweeping = new Object();

  /** The slots that were in Rockpool's own hands at the last sweep. */
  @GuardedBy("sweeping")
  private Map<Slot, Sighting> inTransit = Map.of();

  private record Sighting(int state, long use, long since, int overdueSweeps) {}

  Housekeeper(Registry registry) {
    this.registry = registry;
    this.pools = registry.pools;
    this.thread = Registry.daemon(this::run, "rockpool-housekeeper");
    thread.start();
  }

  private void run() {
    Throwable failure = null;
    for (int round = 1; ; round++) {
      try {
        if (failure != null) {
          Throwable unreported = failure;
          failure = null;
          Log.sweepFailed(unreported);
        }
        if (pools.isClosed()) {
          return;
        }
        LockSupport.parkNanos(this, EVERY);
        // Only closing the registry ends this thread, and a set flag would keep it from parking.
        Thread.interrupted();
        sweep(round % ROUNDS_PER_POOL_SWEEP == 0);
      } catch (Throwable e) {
        // Logging can fail for the same reason, so it happens inside the next round's try.
        failure = e;
      }
    }
  }

  public void sweep(boolean poolsToo) {
    synchronized (sweeping) {
      registry.close(pools.sweepConnections());
      checkBorrowers();
      closeLostSlots();
      if (poolsToo) {
        pools.sweepPools().forEach(Log::leakedHandles);
      }
    }
  }

  @GuardedBy("sweeping")
  private void checkBorrowers() {
    List<Slot> abandoned = new ArrayList<>();
    try {
      for (Slot slot : pools.slots()) {
        if (slot.isOpen()) {
          registry.entry(slot).session().sendWaitingReset();
        }
        if (slot.state() == Slot.BORROWED) {
          checkBorrower(registry.entry(slot), abandoned);
        }
      }
    } finally {
      registry.close(abandoned, CloseMode.BUSY);
    }
  }

  @GuardedBy("sweeping")
  private void checkBorrower(PoolEntry entry, List<Slot> abandoned) {
    Slot slot = entry.slot;
    Target target = slot.pool().target();
    long use = slot.uses();
    Duration held = Duration.ofNanos(slot.heldFor(registry.clock.getAsLong()));
    if (entry.tryReclaim()) {
      abandoned.addAll(pools.discard(entry.slot));
      pools.counters().count(Event.LEAKED_CONNECTIONS);
      Log.leakedConnection(target, entry.borrower, true);
    } else if (entry.warnedUse == use) {
      return;
    } else if (entry.isAbandoned()) {
      entry.warnedUse = use;
      pools.counters().count(Event.LEAK_WARNINGS);
      Log.leakedConnection(target, entry.borrower, false);
    } else if (held.compareTo(registry.settings.leakWarningAfter()) >= 0) {
      entry.warnedUse = use;
      pools.counters().count(Event.LEAK_WARNINGS);
      Log.heldLong(target, entry.borrower, held);
    } else {
      return;
    }
    registry.lastLeakAt = registry.clock.getAsLong();
  }

  /**
   * Closes the connections that an {@code Error} made their thread drop. A slot that is closing, or
   * is borrowed but has no borrower, is in a step with a deadline, so one that stays there is lost.
   */
  @GuardedBy("sweeping")
  private void closeLostSlots() {
    long now = registry.clock.getAsLong();
    long longest =
        Math.max(LONGEST_STEP, registry.settings.acquireTimeout().toNanos() / 4 + EVERY * 4);
    Map<Slot, Sighting> seen = new HashMap<>();
    List<Slot> lost = new ArrayList<>();
    for (Slot slot : pools.slots()) {
      int state = slot.state();
      if (state == Slot.CLOSING
          || (state == Slot.BORROWED && !registry.entry(slot).hasBorrower())) {
        Sighting sighting = inTransit.get(slot);
        if (sighting == null || sighting.state != state || sighting.use != slot.uses()) {
          sighting = new Sighting(state, slot.uses(), now, 0);
        } else if (now - sighting.since > longest) {
          sighting = new Sighting(state, sighting.use, sighting.since, sighting.overdueSweeps + 1);
        }
        seen.put(slot, sighting);
        if (sighting.overdueSweeps >= SWEEPS_TO_LOSS) {
          lost.addAll(state == Slot.CLOSING ? List.of(slot) : pools.discard(slot));
        }
      }
    }
    inTransit = seen;
    registry.close(lost, CloseMode.BUSY);
  }

  /** Waits for the thread, which ends once the state machine is closed. */
  void join() throws InterruptedException {
    LockSupport.unpark(thread);
    thread.join(2000);
  }
}
