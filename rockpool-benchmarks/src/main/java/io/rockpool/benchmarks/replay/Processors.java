package io.rockpool.benchmarks.replay;

import java.util.Comparator;
import java.util.PriorityQueue;

/** A clock, timers, and cores that runnable jobs share equally. */
final class Processors {
  private record Event(double at, Runnable then) {}

  private final int cores;
  private final PriorityQueue<Event> timers = queue();

  /** Ordered by {@link #served}, which is the same for every running job. */
  private final PriorityQueue<Event> jobs = queue();

  private double now;
  private double served;

  Processors(int cores) {
    this.cores = cores;
  }

  long now() {
    return (long) now;
  }

  void sleep(double nanos, Runnable then) {
    timers.add(new Event(now + nanos, then));
  }

  void work(double nanos, Runnable then) {
    jobs.add(new Event(served + nanos, then));
  }

  /** Runs the next event. There must be a timer. */
  void step() {
    double speed = Math.min(1, cores / (double) Math.max(1, jobs.size()));
    double untilJob = jobs.isEmpty() ? Double.MAX_VALUE : (jobs.element().at - served) / speed;
    double untilTimer = timers.element().at - now;
    double passed = Math.max(0, Math.min(untilJob, untilTimer));
    now += passed;
    served += passed * speed;
    (untilJob < untilTimer ? jobs : timers).remove().then.run();
  }

  private static PriorityQueue<Event> queue() {
    return new PriorityQueue<>(Comparator.comparingDouble(Event::at));
  }
}
