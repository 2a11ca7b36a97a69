package io.rockpool.benchmarks;

import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The requests of one thread, or of a whole run once added up. Not thread-safe. */
final class Tally {
  /** With fewer requests, a tenant's mean says no more than the longest single wait does. */
  static final int HANDFUL = 5;

  private final long fromNanos;
  private final long toNanos;
  private final Histogram micros = new Histogram(3);
  private final long[] nanosByTenant;
  private final int[] requestsByTenant;
  private long requests;
  private long cpuNanos;
  private long answered;
  private long failures;
  private @Nullable Exception firstFailure;

  /** Measures the window between two times since the start of the run. */
  Tally(int tenants, long fromNanos, long toNanos) {
    this.fromNanos = fromNanos;
    this.toNanos = toNanos;
    nanosByTenant = new long[tenants];
    requestsByTenant = new int[tenants];
  }

  /**
   * A request that the window's end overtook is no answer, but its wait until then counts: a
   * contender cannot hide a starved tenant by never serving it. Failures count in the warm-up too.
   */
  void record(int tenant, long beganNanos, long endedNanos, @Nullable Exception failure) {
    requests++;
    boolean inTime = endedNanos < toNanos;
    if (inTime && failure != null) {
      addFailures(1, failure);
    }
    if (endedNanos < fromNanos || beganNanos >= toNanos) {
      return;
    }
    long nanos = Math.min(endedNanos, toNanos) - beganNanos;
    micros.recordValue(nanos / 1_000);
    nanosByTenant[tenant] += nanos;
    requestsByTenant[tenant]++;
    if (inTime && failure == null) {
      answered++;
    }
  }

  /** Notes the thread's CPU time over the whole run, the warm-up included. */
  void spent(long nanos) {
    cpuNanos += nanos;
  }

  void add(Tally other) {
    micros.add(other.micros);
    for (int tenant = 0; tenant < nanosByTenant.length; tenant++) {
      nanosByTenant[tenant] += other.nanosByTenant[tenant];
      requestsByTenant[tenant] += other.requestsByTenant[tenant];
    }
    requests += other.requests;
    cpuNanos += other.cpuNanos;
    answered += other.answered;
    addFailures(other.failures, other.firstFailure);
  }

  private void addFailures(long count, @Nullable Exception first) {
    failures += count;
    if (firstFailure == null) {
      firstFailure = first;
    }
  }

  @Nullable Exception firstFailure() {
    return firstFailure;
  }

  Result result(long logins, int peak, double serverCpuNanos) {
    return new Result(
        answered * 1e9 / (toNanos - fromNanos),
        failures,
        micros.getValueAtPercentile(50) / 1e3,
        micros.getValueAtPercentile(99) / 1e3,
        micros.getMaxValue() / 1e3,
        worstTenantMillis(),
        answered == 0 ? Double.NaN : (double) logins / answered,
        peak,
        cpuNanos / 1e3 / requests,
        serverCpuNanos / 1e3 / requests);
  }

  private double worstTenantMillis() {
    return IntStream.range(0, nanosByTenant.length)
        .filter(tenant -> requestsByTenant[tenant] >= HANDFUL)
        .mapToDouble(tenant -> nanosByTenant[tenant] / 1e6 / requestsByTenant[tenant])
        .max()
        .orElse(Double.NaN);
  }
}
