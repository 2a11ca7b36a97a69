package io.rockpool.internal.pool;

/**
 * Predicts how often a pool will be used from how often it was. Needs the lock.
 *
 * <p>Each pool counts its requests over three memories, short to long, and the forecast is a blend
 * of them. The blend follows whichever has been predicting requests best (online
 * expectation-maximisation): the long one while tenants keep their habits, a shorter one while the
 * hot set moves or tenants come in bursts.
 *
 * <p>Memories fade with <em>age</em>, counted in turnovers of the budget rather than in seconds. So
 * they last while the allocation is right, and work alike at ten requests a second and ten
 * thousand.
 */
final class Forecast {
  private static final double[] HALF_LIVES = {0.25, 2, 32};
  private static final int MEMORIES = HALF_LIVES.length;
  private static final double LEARNING_RATE = 0.01;

  /** No weight falls to zero, so that a memory that predicts badly now can recover later. */
  private static final double LEAST_WEIGHT = 0.003;

  /** A silence in which this many requests were due shows that a pool has become less popular. */
  private static final double SURPRISE = 6;

  private final double[] weights = {0.1, 0.1, 0.8};

  /** The age that each memory's counts cover, which is less than its full span early on. */
  private final double[] spans = {1e-9, 1e-9, 1e-9};

  private double age;

  /** One pool's requests. */
  static final class History {
    private final float[] counts = new float[MEMORIES];
    private double usedAtAge;
  }

  void grow(double turnovers) {
    age += turnovers;
    for (int i = 0; i < MEMORIES; i++) {
      spans[i] = spans[i] * fade(i, turnovers) + turnovers;
    }
  }

  /** The requests to expect over the span of the long memory. */
  double popularity(History history) {
    double sum = 0;
    for (int i = 0; i < MEMORIES; i++) {
      sum += weightedRate(history, i);
    }
    return sum * spans[MEMORIES - 1];
  }

  /** Notes new requests, and credits each memory with its part in having expected them. */
  void used(History history, long requests) {
    double expected = popularity(history) / spans[MEMORIES - 1];
    for (int i = 0; i < MEMORIES; i++) {
      if (expected > 0 && age > history.usedAtAge) {
        double credit = weightedRate(history, i) / expected;
        weights[i] = Math.max(LEAST_WEIGHT, weights[i] + LEARNING_RATE * (credit - weights[i]));
      }
      history.counts[i] = (float) (count(history, i) + requests);
    }
    history.usedAtAge = age;
  }

  private double weightedRate(History history, int memory) {
    return weights[memory] * count(history, memory) / spans[memory];
  }

  private double count(History history, int memory) {
    double silence = age - history.usedAtAge;
    double faded = history.counts[memory] * fade(memory, silence);
    return silence <= 0 ? faded : Math.min(faded, SURPRISE * spans[memory] / silence);
  }

  private static double fade(int memory, double turnovers) {
    return Math.exp(-Math.log(2) * turnovers / HALF_LIVES[memory]);
  }
}
