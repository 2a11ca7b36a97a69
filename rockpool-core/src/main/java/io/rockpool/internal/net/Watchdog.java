package io.rockpool.internal.net;

import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gives socket writes the deadline that Java lacks, by closing a socket whose write is late.
 *
 * <p>Nearly every write ends at once, so it only joins a set and leaves it. The set is checked at
 * intervals, which spares each write the cost of waking a timer. Thread-safe.
 */
final class Watchdog {
  private static final int CHECK_MILLIS = 50;
  private static final long LOST_AFTER = TimeUnit.SECONDS.toNanos(1);

  private final Network network;
  private final Set<Write> writes = ConcurrentHashMap.newKeySet();

  /** Until then a check is on its way. An {@code Error} can lose one, so this is not a flag. */
  private final AtomicLong checkAwaitedUntil = new AtomicLong(System.nanoTime());

  /** A write in progress. Close it when the write ends. */
  final class Write implements AutoCloseable {
    private final Socket socket;
    private final long deadline;

    private Write(Socket socket, long deadline) {
      this.socket = socket;
      this.deadline = deadline;
    }

    private void cutOff() {
      if (writes.remove(this)) {
        reset(socket);
      }
    }

    @Override
    public void close() {
      writes.remove(this);
    }
  }

  Watchdog(Network network) {
    this.network = network;
  }

  Write watch(Socket socket, long deadline) {
    Write write = new Write(socket, deadline);
    writes.add(write);
    scheduleCheck();
    return write;
  }

  private void scheduleCheck() {
    long now = System.nanoTime();
    long until = checkAwaitedUntil.get();
    if (now - until >= 0 && checkAwaitedUntil.compareAndSet(until, now + LOST_AFTER)) {
      try {
        var unused = network.scheduleBrief(this::check, CHECK_MILLIS);
      } catch (Error e) {
        checkAwaitedUntil.set(now);
        throw e;
      }
    }
  }

  private void check() {
    checkAwaitedUntil.set(System.nanoTime());
    if (!writes.isEmpty()) {
      scheduleCheck();
    }
    for (Write write : List.copyOf(writes)) {
      if (System.nanoTime() - write.deadline >= 0) {
        // Closing an application's socket may block. If this task is lost, the next check repeats
        // it.
        var unused = network.schedule(write::cutOff, 0);
      }
    }
  }

  /** Closes the socket without waiting for a write in progress, as an SSLSocket otherwise would. */
  static void reset(Socket socket) {
    try {
      socket.setSoLinger(true, 0);
    } catch (IOException | UnsupportedOperationException e) {
      // The socket is closed already, or is of a kind that never waits.
    }
    Transport.closeQuietly(socket);
  }
}
