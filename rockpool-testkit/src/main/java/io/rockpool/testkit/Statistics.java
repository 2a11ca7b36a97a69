package io.rockpool.testkit;

import java.util.Arrays;

/** What the timings share. */
public final class Statistics {
  private Statistics() {}

  /** NaN if there are no values. */
  public static double median(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    int count = sorted.length;
    return count == 0 ? Double.NaN : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  }
}
