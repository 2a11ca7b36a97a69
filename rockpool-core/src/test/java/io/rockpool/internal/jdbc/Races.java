package io.rockpool.internal.jdbc;

import io.rockpool.internal.session.Session;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** What the model-checking tests of borrows and handles share. */
public final class Races {
  private Races() {}

  /** Runs the parties at once, and fails if one of them does. */
  public static void race(Runnable... parties) {
    AtomicReference<AssertionError> failure = new AtomicReference<>();
    Thread[] threads = new Thread[parties.length];
    for (int i = 0; i < parties.length; i++) {
      Runnable party = parties[i];
      threads[i] =
          new Thread(
              () -> {
                try {
                  party.run();
                } catch (AssertionError | RuntimeException e) {
                  failure.set(new AssertionError(e));
                }
              });
      threads[i].start();
    }
    try {
      for (Thread thread : threads) {
        thread.join();
      }
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    if (failure.get() != null) {
      throw failure.get();
    }
  }

  /** Counts how it is ended. */
  public static final class CountingConnection implements PooledConnection {
    final AtomicInteger returned = new AtomicInteger();
    private final AtomicInteger destroyed = new AtomicInteger();
    private final Session session;

    public CountingConnection(Session session) {
      this.session = session;
    }

    public int endings() {
      return returned.get() + destroyed.get();
    }

    @Override
    public void returnToPool(Object token, Cleanup tidy) {
      returned.incrementAndGet();
    }

    @Override
    public void destroy() {
      destroyed.incrementAndGet();
    }

    @Override
    public Session session() {
      return session;
    }

    @Override
    public Object takeToken() {
      return this;
    }

    @Override
    public void unwrapped() {}

    @Override
    public boolean isGone() {
      return destroyed.get() > 0;
    }
  }
}
