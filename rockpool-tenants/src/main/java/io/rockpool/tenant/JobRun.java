package io.rockpool.tenant;

import io.rockpool.tenant.TenantJob.Progress;
import io.rockpool.tenant.TenantJob.Report;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of a {@link TenantJob}: workers that take the next tenant until none is left. */
final class JobRun {
  private static final Logger log = LoggerFactory.getLogger(Tenants.class);

  private final List<String> ids;
  private final TenantJob.Work work;
  private final Consumer<Progress> listener;
  private final AtomicInteger next = new AtomicInteger();

  /** The first unchecked throwable that ended a thread of the run. */
  private final AtomicReference<@Nullable Throwable> fatal = new AtomicReference<>();

  private volatile boolean stopped;

  /** Null for a tenant that succeeded. Guarded by this object's monitor, as the listener is. */
  private final Map<String, @Nullable Exception> outcomes = new HashMap<>();

  JobRun(List<String> ids, TenantJob.Work work, Consumer<Progress> listener) {
    this.ids = ids;
    this.work = work;
    this.listener = listener;
  }

  Report on(int parallelism) {
    if (parallelism == 1) {
      work();
    } else {
      workOnThreads(Math.min(parallelism, ids.size()));
    }
    return report();
  }

  private void workOnThreads(int count) {
    List<Thread> threads = new ArrayList<>();
    try {
      for (int i = 0; i < count; i++) {
        Thread thread = new Thread(this::work, "rockpool-job-" + i);
        thread.setUncaughtExceptionHandler((ended, failure) -> stop(failure));
        thread.start();
        threads.add(thread);
      }
    } catch (OutOfMemoryError noThread) {
      stop(noThread);
    }
    join(threads);
    Throwable failure = fatal.get();
    if (failure instanceof Error error) {
      throw error;
    }
    if (failure != null) {
      throw (RuntimeException) failure;
    }
  }

  private void stop(Throwable failure) {
    stopped = true;
    fatal.compareAndSet(null, failure);
  }

  private void join(List<Thread> threads) {
    boolean interrupted = false;
    for (Thread thread : threads) {
      while (thread.isAlive()) {
        try {
          thread.join();
        } catch (InterruptedException e) {
          interrupted = true;
          stopped = true;
          threads.forEach(Thread::interrupt);
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void work() {
    while (!stopped && !Thread.currentThread().isInterrupted()) {
      int index = next.getAndIncrement();
      if (index >= ids.size()) {
        return;
      }
      String id = ids.get(index);
      finished(id, attempt(id));
    }
  }

  private @Nullable Exception attempt(String id) {
    try {
      work.run(id);
      return null;
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      // The message is left to the report, because the directory's may hold a password.
      log.warn("A job failed for tenant {} with {}", Tenant.quote(id), e.getClass().getName());
      return e;
    }
  }

  private synchronized void finished(String id, @Nullable Exception failure) {
    outcomes.put(id, failure);
    listener.accept(new Progress(id, failure, outcomes.size(), ids.size()));
  }

  private synchronized Report report() {
    if (outcomes.size() < ids.size()) {
      Exception notBegun = new InterruptedException("The job was interrupted before this tenant");
      ids.stream()
          .filter(id -> !outcomes.containsKey(id))
          .forEach(id -> outcomes.put(id, notBegun));
    }
    List<String> succeeded = new ArrayList<>();
    Map<String, Exception> failures = new LinkedHashMap<>();
    for (String id : ids) {
      Exception failure = outcomes.get(id);
      if (failure == null) {
        succeeded.add(id);
      } else {
        failures.put(id, failure);
      }
    }
    return new Report(succeeded, failures);
  }
}
