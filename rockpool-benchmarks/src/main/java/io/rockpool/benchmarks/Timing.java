package io.rockpool.benchmarks;

import io.rockpool.benchmarks.contenders.Tenancy;
import java.time.Duration;

/**
 * How long everything runs.
 *
 * @param warmUp the unmeasured start of a finalist's run on new pools
 * @param window what is measured of a finalist's run; the other lengths follow from it
 */
record Timing(Duration warmUp, Duration window, int rounds) {
  Timing {
    if (warmUp.toMillis() < 1 || window.toMillis() < 1 || rounds < 1) {
      throw new IllegalArgumentException("seconds, warm-up and rounds must be positive");
    }
  }

  /** Enough to fill the budget, which is all that the peers' policies have to learn. */
  Duration shortWarmUp() {
    return warmUp.dividedBy(3);
  }

  Duration screen() {
    return window.multipliedBy(2).dividedBy(5);
  }

  /** The longest that warm pools rehearse at a stretch, while their code is being compiled. */
  Duration compilerPatience() {
    return warmUp.multipliedBy(4);
  }

  /** How long the finalists take turns unmeasured, while the backends get to know many schemas. */
  Duration settling(Scenario scenario) {
    int schemas = scenario.tenancy() == Tenancy.SCHEMAS ? scenario.workload().targets() : 0;
    return warmUp.multipliedBy(15L * Math.min(schemas, 1000)).dividedBy(1000);
  }

  Duration steadyWindow() {
    return window.dividedBy(12);
  }

  /** The leads on one bare URL are narrowest, and take more rounds to show. */
  int steadyRounds(Scenario scenario) {
    return rounds * (scenario.tenancy().shared() || scenario.request().ofApplication() ? 4 : 8);
  }

  /** Longer, as fewer requests arrive and only their slowest are of interest. */
  Duration pacedWindow() {
    return window.multipliedBy(2);
  }
}
