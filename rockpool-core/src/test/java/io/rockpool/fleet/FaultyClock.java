package io.rockpool.fleet;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * The soak's clock, which can throw an {@link Error} at one thread. The registry reads it at most
 * steps of a request, so the error strikes where a full heap could.
 */
final class FaultyClock implements LongSupplier {
  /** Tells the soak's own errors from real ones. */
  static final class Injected extends OutOfMemoryError {
    private static final long serialVersionUID = 1;
  }

  private record Fuse(Thread thread, AtomicInteger readings) {}

  private final AtomicLong skipped = new AtomicLong();
  private volatile Fuse fuse;

  @Override
  public long getAsLong() {
    Fuse lit = fuse;
    if (lit != null
        && lit.thread.equals(Thread.currentThread())
        && lit.readings.decrementAndGet() == 0) {
      throw new Injected();
    }
    return System.nanoTime() + skipped.get();
  }

  /** Fails the thread's {@code reading}th next reading. False if it makes too few in a second. */
  boolean strike(Thread thread, int reading) throws InterruptedException {
    Fuse lit = new Fuse(thread, new AtomicInteger(reading));
    fuse = lit;
    for (int i = 0; i < 100 && lit.readings.get() > 0; i++) {
      Thread.sleep(10);
    }
    return lit.readings.getAndSet(0) <= 0;
  }

  void skip(Duration time) {
    skipped.addAndGet(time.toNanos());
  }
}
