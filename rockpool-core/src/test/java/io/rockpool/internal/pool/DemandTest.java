package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

class DemandTest {
  private static final double LOGIN = 5e6;

  private final Machine machine = new Machine(1, 1, 1);
  private final Slot slot = machine.use(0);
  private final Demand demand = slot.pool.demand;

  @Test
  void theFirstConnectionSavesAWholeLoginAndEachFurtherOneLess() {
    load(1000, 1e6);
    assertThat(demand.share(1, LOGIN)).isEqualTo(1);
    // At a load of one, Erlang's B formula blocks half of the requests at one server.
    assertThat(demand.share(2, LOGIN)).isCloseTo(0.5, within(0.01));
    assertThat(demand.share(3, LOGIN)).isStrictlyBetween(0.0, 0.2);
  }

  @Test
  void anExtraConnectionSavesLittleWhereTheQueueIsShorterThanALogin() {
    load(10_000, 0.05e6);
    // A third of the requests find the first connection busy, but wait only 1% of a login.
    assertThat(demand.share(2, LOGIN)).isCloseTo(0.009, within(0.001));
  }

  @Test
  void theLoadFadesWithinSeconds() {
    load(1000, 1e6);
    machine.pass(5000);
    load(0, 0);
    assertThat(demand.share(2, LOGIN)).isLessThan(0.01);
    assertThat(demand.holdNanos()).isCloseTo(1e6, within(0.01e6));
  }

  private void load(int uses, double holdNanos) {
    slot.uses += uses;
    slot.busyNanos += (long) (uses * holdNanos);
    demand.update(slot.pool.slots, new Forecast(), machine.now);
  }
}
