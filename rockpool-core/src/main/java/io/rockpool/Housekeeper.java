package io.rockpool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.pool.Counters.Event;
import io.rockpool.pool.Pools;
import io.rockpool.pool.Slot;
import io.rockpool.postgres.Backend.Goodbye;
import io.rockpool.target.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** The registry's one standing thread. It closes what is idle or abandoned, and never logs in. */
final class Housekeeper {
  private static final long EVERY = MILLISECONDS.toNanos(250);

  /** Pools far outnumber connections, and are in no hurry. */
  private static final int ROUNDS_PER_POOL_SWEEP = 4;

  private final Engine engine;
  private final Pools pools;
  private final Thread thread;

  /** Keeps sweeps apart. Taken before the state machine's lock, and held while closing. */
  private final ReentrantLock sweeping = new ReentrantLock();

  Housekeeper(Engine engine) {
    this.engine = engine;
    this.pools = engine.pools;
    this.thread = Engine.daemon(this::run, "rockpool-housekeeper");
    thread.start();
  }

  private void run() {
    for (int round = 1; !pools.isClosed(); round++) {
      LockSupport.parkNanos(this, EVERY);
      // Only closing the registry ends this thread, and a set flag would keep it from parking.
      Thread.interrupted();
      try {
        sweep(round % ROUNDS_PER_POOL_SWEEP == 0);
      } catch (RuntimeException | OutOfMemoryError e) {
        Log.sweepFailed(e);
      }
    }
  }

  void sweep(boolean poolsToo) {
    sweeping.lock();
    try {
      engine.close(pools.sweepConnections());
      checkBorrowers();
      if (poolsToo) {
        pools.sweepPools().forEach(Log::leakedHandles);
      }
    } finally {
      sweeping.unlock();
    }
  }

  private void checkBorrowers() {
    List<Slot> abandoned = new ArrayList<>();
    try {
      for (Slot slot : pools.slots()) {
        if (slot.state() == Slot.BORROWED) {
          checkBorrower(Pooled.in(slot), abandoned);
        }
      }
    } finally {
      engine.close(abandoned, Goodbye.BUSY);
    }
  }

  private void checkBorrower(Pooled pooled, List<Slot> abandoned) {
    Slot slot = pooled.slot;
    Target target = slot.pool().target();
    long use = slot.uses();
    Duration held = Duration.ofNanos(slot.heldFor(engine.clock.getAsLong()));
    if (pooled.tryReclaim()) {
      abandoned.addAll(pools.discard(slot));
      pools.counters().count(Event.LEAKED_CONNECTIONS);
      Log.leakedConnection(target, pooled.borrowerName, true);
    } else if (pooled.warnedUse == use) {
      return;
    } else if (pooled.isAbandoned()) {
      pooled.warnedUse = use;
      pools.counters().count(Event.LEAK_WARNINGS);
      Log.leakedConnection(target, pooled.borrowerName, false);
    } else if (held.compareTo(engine.settings.leakWarningAfter()) >= 0) {
      pooled.warnedUse = use;
      pools.counters().count(Event.LEAK_WARNINGS);
      Log.heldLong(target, pooled.borrowerName, held);
    }
  }

  /** Waits for the thread, which ends once the state machine is closed. */
  void join() throws InterruptedException {
    LockSupport.unpark(thread);
    thread.join(2000);
  }
}
