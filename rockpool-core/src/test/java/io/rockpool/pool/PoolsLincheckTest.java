package io.rockpool.pool;

import static io.rockpool.jdbc.Races.race;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rockpool.pool.Pins.Pin;
import io.rockpool.pool.Request.Answer;
import java.lang.ref.Reference;
import java.util.List;
import java.util.function.Supplier;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/** Every lock-free step of the state machine, against each locked step that it can race with. */
class PoolsLincheckTest {
  private static final int INTERLEAVINGS = Integer.getInteger("rockpool.interleavings", 250);

  @Test
  void aHandleEitherPinsItsPoolOrMissesIt() {
    check(
        () -> {
          Machine machine = new Machine(1, 1, 2);
          Pool pool = machine.use(0).pool;
          Pin earlier = machine.pools.pin(pool);
          machine.pools.unpin(pool, earlier);
          Request newcomer = machine.ask(1);
          Pin[] pin = {null};

          race(() -> pin[0] = machine.pools.pin(pool), () -> machine.pools.opened(newcomer));

          assertEquals(pin[0] != null, pool.isAdmitted());
          assertEquals(pin[0] != null ? Answer.FULL : Answer.TAKE, newcomer.answer());
          Reference.reachabilityFence(earlier);
          return machine;
        });
  }

  @Test
  void aBorrowEitherKeepsItsPoolOrMissesIt() {
    check(
        () -> {
          Machine machine = new Machine(1, 2, 3);
          Slot first = machine.borrow(0);
          machine.use(0);
          machine.release(first);
          Request newcomer = machine.ask(1);
          Slot[] taken = {null};

          race(() -> taken[0] = first.pool.take(0), () -> machine.pools.opened(newcomer));

          assertEquals(taken[0] != null, first.pool.isAdmitted());
          assertEquals(taken[0] != null ? 2 : 0, first.pool.live());
          return machine;
        });
  }

  @Test
  void aSweepLosesNoHandle() {
    check(
        () -> {
          Machine machine = new Machine(1, 1, 1);
          Pool pool = machine.use(0).pool;
          Pin closing = machine.pools.pin(pool);
          Pin[] open = {null};

          race(
              () -> {
                machine.pools.unpin(pool, closing);
                open[0] = machine.pools.pin(pool);
              },
              machine.pools::sweepPools);

          assertEquals(1, pool.handles());
          Reference.reachabilityFence(open);
          return machine;
        });
  }

  @Test
  void aWaiterNeverMissesAReturnToItsPool() {
    check(
        () -> {
          Machine machine = new Machine(1, 1, 1);
          Slot slot = machine.borrow(0);
          Request[] waiter = {null};

          race(() -> machine.release(slot), () -> waiter[0] = machine.ask(0));

          assertEquals(Answer.TAKE, waiter[0].answer());
          assertEquals(Slot.BORROWED, slot.state());
          return machine;
        });
  }

  @Test
  void aWaiterNeverMissesAReturnToAnotherPool() {
    check(
        () -> {
          Machine machine = new Machine(2, 1, 1);
          Slot slot = machine.borrow(0);
          Request[] waiter = {null};

          race(() -> machine.release(slot), () -> waiter[0] = machine.ask(1));

          assertEquals(Answer.OPEN, waiter[0].answer());
          assertEquals(Slot.CLOSING, slot.state());
          return machine;
        });
  }

  @Test
  void anIdleConnectionGoesToOneBorrowerOrVictimTakerOnly() {
    check(
        () -> {
          Machine machine = new Machine(2, 1, 1);
          Slot slot = machine.use(0);
          Slot[] taken = {null, null};
          Request[] other = {null};

          race(
              () -> taken[0] = slot.pool.take(0),
              () -> taken[1] = slot.pool.take(0),
              () -> other[0] = machine.ask(1));

          int winners =
              (taken[0] == null ? 0 : 1)
                  + (taken[1] == null ? 0 : 1)
                  + (other[0].victim() == null ? 0 : 1);
          assertEquals(1, winners);
          return machine;
        });
  }

  @Test
  void aReturnDuringADrainIsClosedExactlyOnce() {
    check(
        () -> {
          Machine machine = new Machine(1, 1, 1);
          Slot slot = machine.borrow(0);
          Fence fence = new Fence(slot.pool.target);
          List<?>[] toClose = {null, null};

          race(
              () -> toClose[0] = machine.pools.release(slot, false, 0),
              () -> toClose[1] = machine.pools.raise(fence));

          assertEquals(1, toClose[0].size() + toClose[1].size());
          assertNull(slot.pool.take(0));
          assertFalse(machine.pools.tryRetire(fence));
          return machine;
        });
  }

  @Test
  void aWaiterThatGivesUpLosesNoConnection() {
    check(
        () -> {
          Machine machine = new Machine(1, 1, 1);
          Slot slot = machine.borrow(0);
          Request waiter = machine.ask(0);
          boolean[] withdrew = {false};

          race(() -> machine.release(slot), () -> withdrew[0] = machine.pools.withdraw(waiter));

          assertNotEquals(withdrew[0], waiter.answer() == Answer.TAKE);
          assertEquals(withdrew[0] ? Slot.IDLE : Slot.BORROWED, slot.state());
          return machine;
        });
  }

  @Test
  void wholeRequestsToTwoTargetsKeepEveryInvariant() {
    check(
        () -> {
          Machine machine = new Machine(2, 1, 1);
          machine.use(0);

          race(() -> request(machine, 1), () -> request(machine, 2));

          assertTrue(machine.pools.slots().stream().allMatch(slot -> slot.state() == Slot.IDLE));
          assertEquals(0, machine.pools.waiting());
          return machine;
        });
  }

  private static void request(Machine machine, int tenant) {
    Request request = machine.ask(tenant);
    machine.pools.withdraw(request);
    Slot slot = machine.finish(request);
    if (slot != null) {
      machine.release(slot);
    }
  }

  private static void check(Supplier<Machine> scenario) {
    Lincheck.runConcurrentTest(INTERLEAVINGS, () -> scenario.get().audit());
  }
}
