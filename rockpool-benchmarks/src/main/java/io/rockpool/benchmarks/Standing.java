package io.rockpool.benchmarks;

import static java.util.Comparator.comparingDouble;

import io.rockpool.benchmarks.contenders.Entrant;
import java.util.List;
import java.util.Optional;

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

  Optional<Row> rockpool() {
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
    return rivals().stream().filter(row -> !(scenario.steady() && row.screened())).findFirst();
  }

  Optional<Row> bestAtUsualSize() {
    return rivals().stream().filter(row -> row.entrant().size() == Entrant.USUAL_SIZE).findFirst();
  }

  /** Rockpool's throughput over the other's; NaN if Rockpool did not run. */
  double lead(Row other) {
    return rockpool().map(Row::rate).orElse(Double.NaN) / other.rate();
  }
}
