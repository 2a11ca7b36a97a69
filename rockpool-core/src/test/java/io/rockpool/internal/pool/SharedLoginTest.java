package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Request.Answer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which connection moves between a login's pools, on a clock that only the test moves. */
class SharedLoginTest {
  private final Machine machine = new Machine(100, 2, 3);

  @BeforeEach
  void startSharing() {
    Request first = ask(98);
    Request second = ask(99);
    machine.close(machine.pools.discard(machine.finish(first)));
    machine.close(machine.pools.discard(machine.finish(second)));
  }

  @Test
  void eachSchemaComesBackToTheConnectionThatHasItsPlans() {
    List.of(borrow(0), borrow(1), borrow(2)).forEach(machine::release);
    Map<Integer, Set<Long>> used = new HashMap<>();
    for (int i = 0; i < 4000; i++) {
      Slot slot = use(i % 50);
      if (i >= 3000) {
        used.computeIfAbsent(i % 50, k -> new HashSet<>()).add(slot.openedAt);
      }
    }

    assertThat(used.values()).allSatisfy(own -> assertThat(own).hasSize(1));
    assertThat(Set.copyOf(used.values())).as("connections in use").hasSize(3);
  }

  @Test
  void anotherTenantsRunningCallerOvertakesTheWaitersOnlyForTenMilliseconds() {
    Slot slot = List.of(borrow(0), borrow(1), borrow(2)).get(0);
    Pool other = machine.pools.find(Machine.schema(0, 1));
    Request first = ask(3);
    Request second = ask(4);
    for (int millis = 0; millis < 10; millis++) {
      machine.pools.review();
      machine.pools.release(slot, machine.now);
      slot = millis == 0 ? machine.pools.tryMove(other) : other.take(machine.now);
      assertThat(machine.pools.keepTime(first)).isEqualTo(Lending.NAP);
      machine.pass(1);
    }

    machine.pools.release(slot, machine.now);

    assertThat(first.answer()).isEqualTo(Answer.TAKE);
    assertThat(second.answer()).isEqualTo(Answer.WAIT);
    machine.audit();
  }

  @Test
  void theScoutServesAnotherTenantFromWhatWasLeftIdle() {
    List<Slot> held = List.of(borrow(0), borrow(1), borrow(2));
    List<Request> waiters = List.of(ask(3), ask(4));
    machine.pools.release(held.get(0), machine.now);
    machine.pools.release(held.get(1), machine.now);

    machine.pools.keepTime(waiters.get(0));

    assertThat(waiters).map(Request::answer).containsOnly(Answer.TAKE);
    machine.audit();
  }

  @Test
  void theScoutServesAFullPoolFromItsOwnConnection() {
    Machine roomy = new Machine(10, 1, 10);
    roomy.release(roomy.finish(roomy.ask(Machine.schema(0, 9), 0, true)));
    Function<Integer, Request> ask = schema -> roomy.ask(Machine.schema(0, schema), 0, true);
    roomy.finish(ask.apply(0));
    Slot held = roomy.finish(ask.apply(1));
    Request scout = ask.apply(0);
    Request other = ask.apply(1);

    roomy.release(held);

    assertThat(held.isShared()).isTrue();
    assertThat(scout.answer()).isEqualTo(Answer.WAIT);
    assertThat(other.answer()).isEqualTo(Answer.TAKE);
  }

  @Test
  void aLoginGrowsForManySchemasThatComeBackToOneSpareForEachCaller() {
    IntStream.range(0, 90).forEach(this::use);
    assertThat(machine.pools.slots()).hasSize(1);

    IntStream.range(0, 300).forEach(i -> use(i % 90));
    assertThat(machine.pools.slots()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"59000, false", "61000, true"})
  void aLoginThatCouldNotShareTriesAgainAfterAMinute(int millis, boolean shares) {
    machine.pools.cannotShare(ask(0));
    machine.pass(millis);

    assertThat(ask(1).slot().isShared()).isEqualTo(shares);
  }

  @Test
  void aQuietLoginDoesNotGrow() {
    for (int i = 0; i < 300; i++) {
      use(i % 90);
      machine.pass(100);
    }
    assertThat(machine.pools.slots()).hasSize(1);
  }

  @Test
  void aPoolKeepsItsSizeAndAReturnGoesToTheNeighbourThatHasWaitedLonger() {
    Slot busy = borrow(0);
    borrow(0);
    Request third = ask(0);
    assertThat(third.answer()).isEqualTo(Answer.WAIT);
    borrow(1);
    Request neighbour = ask(2);

    machine.release(busy);
    assertThat(third.slot()).isSameAs(busy);

    machine.pass(3);
    ask(0);
    machine.release(busy);
    assertThat(neighbour.answer()).isEqualTo(Answer.TAKE);
    machine.audit();
  }

  @Test
  void aConnectionThatLoggedInForOneTargetNeverMovesAndGoesOnceIdle() {
    Slot plain = machine.finish(machine.ask(Machine.schema(1, 0), 1, true));
    machine.release(plain);
    Slot shared = machine.finish(machine.ask(Machine.schema(1, 1), 1, true));
    machine.release(shared);
    assertThat(List.of(plain.isShared(), shared.isShared())).containsExactly(false, true);

    machine.pass(10_000);
    assertThat(machine.pools.sweepConnections()).containsExactly(plain);
  }

  @Test
  void aConnectionThatCannotMoveMakesRoomForTheWaitersOfItsLogin() {
    Slot plain = machine.finish(machine.ask(Machine.schema(1, 0), 1, true));
    machine.finish(machine.ask(Machine.schema(1, 1), 1, true));
    machine.finish(machine.ask(Machine.schema(1, 2), 1, true));
    machine.release(plain);
    Request waiter = machine.ask(Machine.schema(1, 3), 1, true);
    assertThat(waiter.answer()).isEqualTo(Answer.WAIT);

    List<Slot> closed = machine.pools.sweepConnections();
    machine.close(closed);

    assertThat(closed).containsExactly(plain);
    assertThat(machine.finish(waiter).isShared()).isTrue();
  }

  private Request ask(int schema) {
    return machine.ask(Machine.schema(0, schema), 0, true);
  }

  private Slot borrow(int schema) {
    machine.now++; // Connections are told apart by when they were opened.
    return machine.finish(ask(schema));
  }

  private Slot use(int schema) {
    Slot slot = borrow(schema);
    machine.release(slot);
    return slot;
  }
}
