package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Request.Answer;
import org.junit.jupiter.api.Test;

/** Who gets a returned connection: a running caller, or one that waits. */
class LendingTest {
  private final Machine machine = new Machine(10, 2, 10);
  private final Slot one = machine.borrow(0);
  private final Slot other = machine.borrow(0);
  private final Pool pool = one.pool;
  private final Request first = machine.ask(0);
  private final Request second = machine.ask(0);

  @Test
  void aRunningCallerOvertakesAWaiterOnlyForTenMilliseconds() {
    for (int millis = 0; millis < 10; millis++) {
      machine.pools.release(one, machine.now);
      assertThat(pool.take(machine.now)).isSameAs(one);
      machine.runScout();
      assertThat(first.answer()).isEqualTo(Answer.WAIT);
      machine.pass(1);
    }

    machine.pools.release(one, machine.now);

    assertThat(pool.take(machine.now)).isNull();
    assertThat(first.slot()).isSameAs(one);
    machine.audit();
  }

  @Test
  void anOvertakenWaiterNapsOnlyWhileConnectionsComeBack() {
    machine.pools.release(one, machine.now);
    assertThat(pool.take(machine.now)).isSameAs(one);

    assertThat(machine.pools.keepTime(first)).isEqualTo(Lending.NAP);
    assertThat(machine.pools.keepTime(first)).isGreaterThan(Lending.NAP);
  }

  @Test
  void aConnectionThatComesBackDuringTheNapIsFoundAfterIt() {
    machine.pools.release(one, machine.now);
    assertThat(pool.take(machine.now)).isSameAs(one);
    machine.pools.keepTime(first);
    machine.pools.release(one, machine.now);

    machine.pools.keepTime(first);

    assertThat(first.slot()).isSameAs(one);
  }

  @Test
  void theWokenWaiterServesEverybodyFromWhatIsStillIdle() {
    machine.pools.release(one, machine.now);
    machine.pools.release(other, machine.now);

    machine.pools.keepTime(first);

    assertThat(first.answer()).isEqualTo(Answer.TAKE);
    assertThat(second.answer()).isEqualTo(Answer.TAKE);
  }

  @Test
  void aWokenWaiterThatGivesUpLeavesTheConnectionToTheNext() {
    machine.pools.release(one, machine.now);

    assertThat(machine.pools.withdraw(first)).isTrue();

    assertThat(second.slot()).isSameAs(one);
  }

  @Test
  void aConnectionLeftIdleIsNotForgottenWhenTheWokenWaiterGetsAnother() {
    machine.pools.release(one, machine.now);
    machine.pass(10);

    machine.pools.release(other, machine.now);

    assertThat(first.slot()).isSameAs(other);
    assertThat(second.slot()).isSameAs(one);
  }
}
