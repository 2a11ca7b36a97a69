package io.rockpool.benchmarks;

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

  /** Logins are slow, so their code takes longer to run often enough to be compiled. */
  Duration compilerWarmUp(Scenario scenario) {
    return scenario.steady() ? shortWarmUp() : warmUp;
  }

  Duration steadyWindow() {
    return window.dividedBy(12);
  }

  int steadyRounds() {
    return rounds * 8;
  }

  /** Longer, as fewer requests arrive and only their slowest are of interest. */
  Duration pacedWindow() {
    return window.multipliedBy(2);
  }
}
