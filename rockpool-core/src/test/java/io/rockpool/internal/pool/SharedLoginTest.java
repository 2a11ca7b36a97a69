package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Request.Answer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  @ParameterizedTest
  @CsvSource({"9, false", "11, true"})
  void aWaiterThatAConnectionSuitsBetterPassesOnlyOneThatCameJustBefore(
      int millisApart, boolean inOrder) {
    List<Slot> held = List.of(borrow(0), borrow(1), borrow(2));
    Request first = askWithRank(2, held);
    machine.pass(millisApart);
    Request second = askWithRank(0, held);

    machine.release(held.get(0));

    assertThat((inOrder ? first : second).answer()).isEqualTo(Answer.TAKE);
    assertThat((inOrder ? second : first).answer()).isEqualTo(Answer.WAIT);
    machine.audit();
  }

  @Test
  void aLoginGrowsForManySchemasThatComeBackButNotForNewOnes() {
    IntStream.range(0, 90).forEach(this::use);
    assertThat(machine.pools.slots()).hasSize(1);

    IntStream.range(0, 300).forEach(i -> use(i % 90));
    assertThat(machine.pools.slots()).hasSize(3);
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

  /** Queues a new schema that prefers this many of the connections to the first. */
  private Request askWithRank(int rank, List<Slot> connections) {
    for (int schema = 3; ; schema++) {
      Pool pool = new Pool(Machine.schema(0, schema), Machine.TARGETS.get(0), 1, "", null);
      if (Affinity.rank(pool, connections.get(0), connections.toArray(Slot[]::new)) == rank) {
        return ask(schema);
      }
    }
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
