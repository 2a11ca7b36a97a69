package io.rockpool.internal.session;

import io.rockpool.internal.net.Network;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Sends the commits of read-only transactions that no later statement has taken along. One timer
 * serves all of a registry's, since waking a thread for each would cost more than they save. If an
 * {@code Error} loses one, the housekeeper sends it. Thread-safe.
 */
final class CommitTimer {
  /** A commit waits for at least one tick, and at most two. */
  private static final int TICK_MILLIS = 2;

  private record Waiting(Transactions owner, int serial, int tick) {}

  private final Network network;
  private final Queue<Waiting> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean ticking = new AtomicBoolean();

  /** Only the timer's thread writes this. */
  private volatile int ticks;

  CommitTimer(Network network) {
    this.network = network;
  }

  void add(Transactions owner, int serial) {
    waiting.add(new Waiting(owner, serial, ticks));
    start();
  }

  private void start() {
    if (!ticking.get() && !waiting.isEmpty() && ticking.compareAndSet(false, true)) {
      try {
        network.scheduleOnTimer(this::tick, TICK_MILLIS);
      } catch (Error e) {
        ticking.set(false);
        throw e;
      }
    }
  }

  private void tick() {
    int tick = ticks;
    try {
      for (Waiting next; (next = waiting.peek()) != null && next.tick - tick < 0; ) {
        waiting.remove();
        if (!next.owner.trySendCommit(next.serial)) {
          waiting.add(new Waiting(next.owner, next.serial, tick));
        }
      }
    } finally {
      ticks = tick + 1;
      ticking.set(false);
      start();
    }
  }
}
