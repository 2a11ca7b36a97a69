package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Entrant;
import java.time.Duration;
import java.util.List;

/**
 * A named workload and how it is run.
 *
 * @param delay what a relay adds to each round trip; zero for no relay
 * @param paced whether requests arrive at a fixed rate, rather than each after the last answer
 */
public record Scenario(
    String name, Workload workload, Request request, Duration delay, boolean paced) {
  private static final Duration SLOW = Duration.ofMillis(2);
  private static final Workload LONG_TAIL = Workload.of(1_000, 1.0, 16, 80);
  private static final Workload FEW_HOT = Workload.of(200, 1.2, 16, 80);
  private static final Workload STABLE = Workload.of(1, 0, 4, 80);

  public static final List<Scenario> ALL =
      List.of(
          of("long-tail", LONG_TAIL),
          of("few-hot", FEW_HOT),
          of("sweep", Workload.of(60, 0.5, 16, 80).withSweepers(2).withHold(SLOW)),
          of("overload", Workload.of(100, 1.0, 128, 20).withHold(SLOW)),
          of("busy", Workload.of(3, 1.0, 16, 80).withHold(SLOW)),
          of("stable", STABLE),
          new Scenario("inserts", STABLE, Request.INSERT, Duration.ZERO, false),
          new Scenario("transactions", STABLE, Request.TRANSACTION, Duration.ZERO, false),
          of("medium", Workload.of(300, 1.1, 24, 60).withHold(Duration.ofMillis(1))),
          of("crowded", Workload.of(150, 0.9, 64, 40)),
          of("very-skewed", Workload.of(300, 1.6, 64, 16).withHold(SLOW)),
          of("many-tenants", Workload.of(2_500, 1.1, 32, 50)),
          of("shifting", Workload.of(500, 1.2, 16, 80).withShift(Duration.ofMillis(500))),
          new Scenario("relay", FEW_HOT, Request.LOOKUP, Duration.ofMillis(2), false),
          new Scenario("fixed-rate", LONG_TAIL, Request.LOOKUP, Duration.ZERO, true));

  /** The five of the geometric mean and the chart. */
  static final List<Scenario> HEADLINE = ALL.subList(0, 5);

  /** Reads {@code tenants,exponent,threads,budget[,hold ms[,delay ms]]}. */
  public static Scenario mix(String text) {
    String[] parts = text.strip().split("\\s*,\\s*", -1);
    if (parts.length < 4 || parts.length > 6) {
      throw new IllegalArgumentException(
          "A mix is tenants,exponent,threads,budget[,hold ms[,delay ms]], not '" + text + "'");
    }
    Workload workload =
        Workload.of(
            Integer.parseInt(parts[0]),
            Double.parseDouble(parts[1]),
            Integer.parseInt(parts[2]),
            Integer.parseInt(parts[3]));
    Duration hold = millis(parts.length > 4 ? Double.parseDouble(parts[4]) : 0);
    Duration delay = millis(parts.length > 5 ? Double.parseDouble(parts[5]) : 0);
    return new Scenario(
        "mix " + String.join(",", parts), workload.withHold(hold), Request.LOOKUP, delay, false);
  }

  static Duration millis(double millis) {
    return Duration.ofNanos(Math.round(millis * 1e6));
  }

  static Scenario of(String name, Workload workload) {
    return new Scenario(name, workload, Request.LOOKUP, Duration.ZERO, false);
  }

  /** Whether a full pool for every tenant fits the budget, so that nothing need be evicted. */
  boolean steady() {
    return workload.targets() * Entrant.USUAL_SIZE <= workload.budget();
  }

  /** The same load with each request following the last answer, which measures capacity. */
  Scenario unpaced() {
    return ALL.stream()
        .filter(other -> other.equals(new Scenario(other.name, workload, request, delay, false)))
        .findFirst()
        .orElseThrow();
  }
}
