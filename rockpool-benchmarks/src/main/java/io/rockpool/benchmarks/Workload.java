package io.rockpool.benchmarks;

import io.rockpool.testkit.Zipf;
import java.time.Duration;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * Who asks for connections, with no word of what serves them. It reads no clock, so a simulator can
 * replay it.
 *
 * @param tenants how many tenants the Zipf draw ranges over
 * @param exponent the draw's skew; 0 is uniform
 * @param threads concurrent callers, sweepers included
 * @param budget the most connections that the server should see
 * @param hold how much longer a request keeps its connection after the answer
 * @param sweepers how many of the threads walk through {@link #SWEPT} tenants in order instead
 * @param shift how often other tenants become the hot ones; zero for never
 */
public record Workload(
    int tenants,
    double exponent,
    int threads,
    int budget,
    Duration hold,
    int sweepers,
    Duration shift) {
  /** How many tenants a sweeper walks through. */
  public static final int SWEPT = 1_000;

  /** One thread's sequence of tenants. Not thread-safe. */
  public interface Chooser {
    /** The next request's tenant, from 0 to below {@link Workload#targets()}. */
    int next(long elapsedNanos);
  }

  public Workload {
    if (tenants < 1 || threads < 1 || budget < 1) {
      throw new IllegalArgumentException("tenants, threads and budget must be at least 1");
    }
    if (!(exponent >= 0) || hold.isNegative() || shift.isNegative()) {
      throw new IllegalArgumentException("exponent, hold and shift must not be negative");
    }
    if (sweepers < 0 || sweepers > threads) {
      throw new IllegalArgumentException("sweepers must be from 0 to the number of threads");
    }
  }

  public static Workload of(int tenants, double exponent, int threads, int budget) {
    return new Workload(tenants, exponent, threads, budget, Duration.ZERO, 0, Duration.ZERO);
  }

  public Workload withHold(Duration other) {
    return new Workload(tenants, exponent, threads, budget, other, sweepers, shift);
  }

  public Workload withSweepers(int other) {
    return new Workload(tenants, exponent, threads, budget, hold, other, shift);
  }

  public Workload withShift(Duration other) {
    return new Workload(tenants, exponent, threads, budget, hold, sweepers, other);
  }

  /** How many tenants must exist, the swept ones included. */
  public int targets() {
    return sweepers > 0 ? Math.max(tenants, SWEPT) : tenants;
  }

  /** The same thread and seed always give the same sequence. */
  public Chooser chooser(int thread, long seed) {
    if (thread < sweepers) {
      // Sweepers start apart and past the drawn tenants, so that a short run meets cold ones too.
      int[] position = {tenants + thread * SWEPT / sweepers};
      return elapsedNanos -> position[0]++ % SWEPT;
    }
    Zipf ranks = new Zipf(tenants, exponent, new SplittableRandom(seed).nextLong() + thread);
    if (shift.isZero()) {
      return elapsedNanos -> ranks.next();
    }
    // A stride near the golden section takes long to come back to an earlier hot set.
    long stride = Math.round(tenants * 0.382);
    long period = shift.toNanos();
    return elapsedNanos -> (int) ((ranks.next() + elapsedNanos / period * stride) % tenants);
  }

  @Override
  public String toString() {
    return String.format(
            Locale.ROOT,
            "%s, %d threads, budget %d",
            tenants == 1
                ? "1 tenant"
                : String.format(Locale.ROOT, "%,d tenants, Zipf %s", tenants, exponent),
            threads,
            budget)
        + (hold.isZero() ? "" : ", held " + hold.toNanos() / 1e6 + " ms")
        + (sweepers == 0 ? "" : ", " + sweepers + " threads sweeping")
        + (shift.isZero() ? "" : ", hot set moving every " + shift.toMillis() + " ms");
  }
}
