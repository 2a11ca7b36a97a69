package io.rockpool.internal.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiFunction;

/**
 * The threads that a registry's connections share, for name lookups, write deadlines and query
 * timeouts. Each exists only while it has work. Thread-safe.
 *
 * <p>pgjdbc's cleaner reaches this object through every socket, so it must not refer to the
 * registry.
 */
public final class Network implements AutoCloseable {
  final HostResolver resolver;
  final Watchdog watchdog = new Watchdog(this);

  /** Runs nothing that may block, so that no task delays another. */
  private final ScheduledThreadPoolExecutor timer;

  /**
   * The resolver limits its lookups, and the other tasks number at most a few per connection. No
   * worker waits for a task: one that an {@code OutOfMemoryError} killed while it waited could
   * still be handed the next, which would then never run.
   */
  private final ExecutorService workers;

  /** The function makes a thread from its task and its name. */
  public Network(NameLookup lookup, BiFunction<Runnable, String, Thread> threads) {
    workers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            0,
            SECONDS,
            new SynchronousQueue<>(),
            task -> threads.apply(task, "rockpool-network"));
    timer =
        new ScheduledThreadPoolExecutor(
            1,
            task -> threads.apply(task, "rockpool-timer"),
            new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
    timer.setKeepAliveTime(1, SECONDS);
    timer.allowCoreThreadTimeOut(true);
    resolver = new HostResolver(lookup, workers);
  }

  /** Runs the task after the delay, on a thread where it may block. Does nothing once closed. */
  public Future<?> schedule(Runnable task, long millis) {
    return scheduleBrief(() -> workers.execute(task), millis);
  }

  /** As {@link #schedule}, for a task that never blocks and so needs no thread of its own. */
  Future<?> scheduleBrief(Runnable task, long millis) {
    return timer.schedule(task, millis, MILLISECONDS);
  }

  /** As {@link #schedule}, for a task that never blocks and so needs no thread of its own. */
  public void scheduleOnTimer(Runnable task, long millis) {
    var unused = timer.schedule(task, millis, MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdownNow();
    workers.shutdownNow();
    try {
      timer.awaitTermination(250, MILLISECONDS);
      workers.awaitTermination(250, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
