package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Entrant;
import io.rockpool.testkit.Statistics;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * One entrant's runs of one scenario.
 *
 * @param screened whether all there is is the brief screening that picks the finalists
 * @param roundTrips per request on a warm connection, or NaN where they were not counted
 */
record Row(Entrant entrant, List<Result> runs, boolean screened, double roundTrips) {
  double rate() {
    return median(Result::rate);
  }

  long failures() {
    return runs.stream().mapToLong(Result::failures).sum();
  }

  /** Over the runs that have the figure; NaN if none has. */
  double median(ToDoubleFunction<Result> figure) {
    return Statistics.median(runs.stream().mapToDouble(figure).filter(Double::isFinite).toArray());
  }

  double highest(ToDoubleFunction<Result> figure) {
    return runs.stream().mapToDouble(figure).max().orElseThrow();
  }

  double lowest(ToDoubleFunction<Result> figure) {
    return runs.stream().mapToDouble(figure).min().orElseThrow();
  }
}
