package io.rockpool.fleet;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Threads that repeat a step until they are closed or one fails. Closing reports the failures. */
final class Crew implements AutoCloseable {
  private final String name;
  private final List<Thread> threads = new ArrayList<>();
  private final List<Throwable> failures = new CopyOnWriteArrayList<>();
  private final CountDownLatch stopping = new CountDownLatch(1);

  interface Step {
    void run() throws Exception;
  }

  Crew(String name) {
    this.name = name;
  }

  Thread repeat(Step step) {
    Thread thread = new Thread(() -> run(step), name + "-" + threads.size());
    thread.setDaemon(true);
    threads.add(thread);
    thread.start();
    return thread;
  }

  private void run(Step step) {
    try {
      while (stopping.getCount() > 0 && !hasFailed()) {
        step.run();
      }
    } catch (Throwable e) {
      failures.add(e);
    }
  }

  /** False if the crew was closed meanwhile, which ends the rest at once. */
  boolean rest(int millis) throws InterruptedException {
    return !stopping.await(millis, TimeUnit.MILLISECONDS);
  }

  boolean hasFailed() {
    return !failures.isEmpty();
  }

  @Override
  public void close() throws InterruptedException {
    stopping.countDown();
    for (Thread thread : threads) {
      thread.join(60_000);
      if (thread.isAlive()) {
        AssertionError stuck = new AssertionError(thread.getName() + " is stuck");
        stuck.setStackTrace(thread.getStackTrace());
        failures.add(stuck);
        break;
      }
    }
    if (hasFailed()) {
      AssertionError error = new AssertionError(name + ": " + failures.get(0), failures.get(0));
      failures.stream().skip(1).limit(4).forEach(error::addSuppressed);
      throw error;
    }
  }
}
