package io.rockpool.benchmarks;

import static java.util.Comparator.comparingDouble;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.Statistics;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * How the entrants did on one scenario.
 *
 * @param arrivalRate requests due per second, if the scenario is paced
 * @param rows fastest first; at a fixed rate, that is by p99
 */
record Standing(Scenario scenario, double arrivalRate, List<Row> rows) {
  /** A peer whose peak is past this multiple of the budget is shown, but is no rival. */
  static final double TOLERANCE = 1.25;

  Standing {
    rows =
        rows.stream()
            .sorted(
                comparingDouble(
                    row -> scenario.paced() ? row.median(Result::p99Millis) : -row.rate()))
            .toList();
  }

  Optional<Row> row(Entrant entrant) {
    return rows.stream().filter(row -> row.entrant().equals(entrant)).findFirst();
  }

  /** At the fastest size that passed the screening, or with its defaults if it ran at no size. */
  Optional<Row> rockpool() {
    return rows.stream()
        .filter(row -> row.entrant().isSizedRockpool() && !row.screened())
        .findFirst()
        .or(this::byDefault);
  }

  Optional<Row> byDefault() {
    return row(Entrant.ROCKPOOL);
  }

  /** By the median round, so that one spike does not put a peer out of the contest. */
  boolean overBudget(Row row) {
    return row.median(Result::peak) > TOLERANCE * scenario.workload().budget();
  }

  /** The peers that kept the budget, fastest first. */
  List<Row> rivals() {
    return rows.stream().filter(row -> row.entrant().isPeer() && !overBudget(row)).toList();
  }

  /** A few per cent show only between those who took turns, so a steady screen decides nothing. */
  Optional<Row> best() {
    if (scenario.steady() && rockpool().isPresent()) {
      return rivals().stream()
          .filter(row -> !row.screened())
          .min(comparingDouble(row -> lead(row)));
    }
    return rivals().stream().findFirst();
  }

  Optional<Row> bestAtUsualSize() {
    return rivals().stream().filter(row -> row.entrant().size() == Entrant.USUAL_SIZE).findFirst();
  }

  /** Rockpool's throughput over the other's; NaN if Rockpool did not run. */
  double lead(Row other) {
    return rockpool().map(ours -> lead(ours, other)).orElse(Double.NaN);
  }

  /** The least lead of this row over a rival; NaN if there is none. */
  double leadOverBest(Row ours) {
    return rivals().stream()
        .filter(row -> !row.screened())
        .mapToDouble(row -> lead(ours, row))
        .min()
        .orElse(Double.NaN);
  }

  private double lead(Row ours, Row other) {
    double[] leads = leadsByRound(ours, other);
    return leads.length > 0 ? Statistics.median(leads) : ours.rate() / other.rate();
  }

  /**
   * In rising order, for those who took turns on warm pools, and empty for others. Turns of one
   * round are so close in time that their ratio is free of the machine's slow changes of pace.
   */
  double[] leadsByRound(Row ours, Row other) {
    if (!scenario.steady() || other.screened()) {
      return new double[0];
    }
    return IntStream.range(0, ours.runs().size())
        .mapToDouble(round -> ours.runs().get(round).rate() / other.runs().get(round).rate())
        .sorted()
        .toArray();
  }
}
