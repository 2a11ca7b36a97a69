package io.rockpool.testkit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.sql.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Records the most sessions that some roles had at once, as the server reports them. It samples on
 * its own connection and thread ({@code kit-sampler}): when made, at each interval and when closed.
 * Reading a peak takes one more sample, since on a busy machine that thread may be far behind. If a
 * sample failed, every reading throws, so a blind sampler cannot pass for a kept bound.
 */
public final class SessionSampler implements AutoCloseable {
  private final Activity activity;
  private final Predicate<String> roles;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final Thread thread;

  private final Map<String, Integer> peakByRole = new ConcurrentHashMap<>();
  private final AtomicInteger peak = new AtomicInteger();
  private final AtomicInteger samples = new AtomicInteger();
  private volatile int current;
  private volatile @Nullable Exception failure;

  SessionSampler(Activity activity, Predicate<String> roles, Duration interval) {
    this.activity = activity;
    this.roles = roles;
    sample();
    thread = new Thread(() -> run(interval), "kit-sampler");
    thread.setDaemon(true);
    thread.start();
  }

  /**
   * For a server on which we are no superuser: samples the sessions whose application name starts
   * with {@code prefix}, and counts each such name as a role.
   */
  public static SessionSampler ofApplications(
      Callable<Connection> login, String prefix, Duration interval) {
    return new SessionSampler(
        Activity.byApplication(login), name -> name.startsWith(prefix), interval);
  }

  /** The most sessions of all the roles together. */
  public int peak() {
    catchUp();
    return checked(peak.get());
  }

  public int peak(Tenant tenant) {
    if (!roles.test(tenant.user())) {
      throw new IllegalArgumentException(tenant + " is not being sampled");
    }
    catchUp();
    return checked(peakByRole.getOrDefault(tenant.user(), 0));
  }

  /** The most sessions that any one role had. */
  public int peakPerRole() {
    catchUp();
    return checked(peakByRole.values().stream().reduce(0, Math::max));
  }

  /** The total in the latest sample. */
  public int current() {
    return checked(current);
  }

  public int samples() {
    return checked(samples.get());
  }

  /** Takes a last sample and stops. The readings stay available. */
  @Override
  public void close() {
    closing.countDown();
    Unchecked.run(thread::join);
  }

  private void catchUp() {
    if (closing.getCount() > 0 && failure == null) {
      sample();
    }
  }

  private int checked(int reading) {
    if (failure != null) {
      throw new IllegalStateException("Sampling pg_stat_activity failed", failure);
    }
    return reading;
  }

  private void run(Duration interval) {
    try {
      boolean last;
      do {
        last = closing.await(interval.toNanos(), NANOSECONDS);
        sample();
      } while (!last);
    } catch (InterruptedException | RuntimeException e) {
      failure = e;
    } finally {
      activity.close();
    }
  }

  private synchronized void sample() {
    Map<Integer, String> sessions = activity.sessions(roles);
    Map<String, Integer> byRole = new HashMap<>();
    sessions.values().forEach(role -> byRole.merge(role, 1, Integer::sum));
    byRole.forEach((role, count) -> peakByRole.merge(role, count, Math::max));
    current = sessions.size();
    peak.accumulateAndGet(sessions.size(), Math::max);
    samples.incrementAndGet();
  }
}
