package io.rockpool.testkit;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Seeded, skewed draws: rank {@code r} from 0 has weight {@code 1 / (r + 1)^exponent}. */
public final class Zipf {
  private final double[] cumulative;
  private final SplittableRandom random;

  /** An exponent of 0 is uniform, and about 1 is typical of tenants. Not thread-safe. */
  public Zipf(int ranks, double exponent, long seed) {
    if (ranks < 1) {
      throw new IllegalArgumentException("ranks must be at least 1, but is " + ranks);
    }
    cumulative = new double[ranks];
    Arrays.setAll(cumulative, r -> Math.pow(r + 1, -exponent));
    Arrays.parallelPrefix(cumulative, Double::sum);
    random = new SplittableRandom(seed);
  }

  /** A rank from 0, the most frequent, to {@code ranks - 1}. */
  public int next() {
    int at = Arrays.binarySearch(cumulative, random.nextDouble(cumulative[cumulative.length - 1]));
    return at < 0 ? -at - 1 : at + 1;
  }
}
