package io.rockpool.ssh;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.apache.sshd.common.future.SshFuture;

/**
 * Lets one socket's callers wait for SSHD's threads, until a deadline or until the socket is
 * closed. Like a TCP socket, it does not react to interrupts. Thread-safe.
 */
final class Waiter {
  private static final long FOREVER_NANOS = DAYS.toNanos(36_500);

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private volatile boolean closed;

  /** Turns a socket's timeout, where zero means none, into a reading of {@link System#nanoTime}. */
  static long deadline(int millis) {
    return System.nanoTime() + (millis == 0 ? FOREVER_NANOS : MILLISECONDS.toNanos(millis));
  }

  /** Whoever makes the condition true must then call {@link #signal}. */
  void await(BooleanSupplier condition, long deadline) throws IOException {
    boolean interrupted = false;
    lock.lock();
    try {
      while (!closed && !condition.getAsBoolean()) {
        long left = deadline - System.nanoTime();
        if (left <= 0) {
          throw new SocketTimeoutException("The SSH host did not answer in time");
        }
        try {
          changed.awaitNanos(left);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
      if (closed) {
        throw new SocketException("Socket closed");
      }
    } finally {
      lock.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  <T extends SshFuture<T>> T awaitDone(T future, long deadline) throws IOException {
    AtomicBoolean done = new AtomicBoolean();
    future.addListener(
        ignored -> {
          done.set(true);
          signal();
        });
    await(done::get, deadline);
    return future;
  }

  void signal() {
    lock.lock();
    try {
      changed.signalAll();
    } finally {
      lock.unlock();
    }
  }

  void close() {
    closed = true;
    signal();
  }

  boolean isClosed() {
    return closed;
  }
}
