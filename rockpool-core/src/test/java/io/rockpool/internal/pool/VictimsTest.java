package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The policy at the limit, on a clock that only the test moves. */
class VictimsTest {
  @Test
  void aSecondTargetIsServedWithin250MsOfThirtyTwoThreadsOnFourConnections() {
    Machine machine = new Machine(10, 4, 4);
    List<Slot> slots = IntStream.range(0, 4).mapToObj(i -> machine.borrow(0)).toList();
    Deque<Request> queue = new ArrayDeque<>();
    IntStream.range(0, 28).forEach(i -> queue.add(machine.ask(0)));
    machine.pass(1000);

    Request second = machine.ask(1);
    int millis = 0;
    for (; second.answer() == Answer.WAIT && millis < 1000; millis += 5) {
      machine.pass(5);
      for (Slot slot : slots) {
        machine.release(slot);
        if (queue.getFirst().answer() == Answer.TAKE) {
          machine.finish(queue.removeFirst());
          queue.add(machine.ask(0));
        }
      }
    }

    assertThat(millis).isLessThanOrEqualTo(110);
    assertThat(machine.finish(second)).isNotNull();
  }

  @Test
  void aSweepOfVisitorsDoesNotDisplaceRegulars() {
    Machine machine = new Machine(64, 4, 4);
    List<Slot> regulars = IntStream.range(0, 3).mapToObj(machine::use).toList();
    for (int visitor = 3; visitor < 32; visitor++) {
      // The regulars come back less often than a visitor arrives, so LRU would drop them all.
      assertThat(machine.use(visitor % 3)).isSameAs(regulars.get(visitor % 3));
      if (visitor > 5) {
        machine.use(visitor);
        machine.use(visitor + 32);
      }
      machine.pass(100);
    }
  }

  @Test
  void anOverGrownPoolShrinksBeforeAQuietOneLosesItsOnlyConnection() {
    Machine machine = new Machine(10, 4, 3);
    machine.use(0);
    Slot first = machine.borrow(1);
    machine.use(1);
    machine.release(first);
    for (int i = 0; i < 100; i++) {
      machine.pass(1);
      machine.use(1);
    }

    assertThat(machine.ask(2).victim().pool).isSameAs(first.pool);
  }

  @Test
  void aCallerWaitsForItsOwnBusyConnectionOnlyWhileThatIsCheaperThanALogin() {
    Machine machine = new Machine(10, 4, 2);
    Slot other = machine.use(0);
    machine.borrow(1);

    Request waiter = machine.ask(1);
    assertThat(waiter.answer()).isEqualTo(Answer.WAIT);

    machine.pass(101);
    machine.pools.review();
    assertThat(waiter.victim()).isSameAs(other);
  }

  @Test
  void aTenantThatWentQuietLosesItsPlaceHoweverBusyItWas() {
    Machine machine = new Machine(10, 1, 2);
    Slot former = machine.use(0);
    for (int i = 0; i < 1_000_000; i++) {
      machine.release(former.pool.take(machine.now));
    }
    machine.pools.sweepConnections();
    machine.pass(30_000);

    int misses = 0;
    while (former.state() == Slot.IDLE && misses < 10_000) {
      machine.pass(100);
      machine.use(1 + misses++ % 2);
    }

    assertThat(misses).isLessThan(50);
  }

  @Test
  void theConnectionThatConnectOpenedWaitsForItsFirstQuery() {
    Machine machine = new Machine(10, 1, 1);
    Request connect = machine.ask(0, false);
    machine.pools.opened(connect);

    Request other = machine.ask(1);
    assertThat(other.answer()).isEqualTo(Answer.WAIT);

    machine.pass(51);
    machine.pools.review();
    assertThat(other.answer()).isEqualTo(Answer.OPEN);
  }

  @Test
  void anEvictedPoolsClosingConnectionCountsAgainstItsTargetsNextOne() {
    Machine machine = new Machine(2, 1, 8);
    machine.use(0);
    machine.use(1);
    List<Slot> closing = machine.pools.opened(machine.ask(2));

    Request back = machine.ask(0);
    assertThat(back.answer()).isEqualTo(Answer.WAIT);

    machine.close(closing);
    assertThat(back.answer()).isEqualTo(Answer.OPEN);
  }

  @Test
  void theMemoryOfFailedServersIsBounded() {
    Machine machine = new Machine(10, 1, 1);
    for (int port = 1; port <= 5000; port++) {
      Request request = new Request(true, machine.now, Long.MAX_VALUE);
      machine.pools.enter(
          request,
          new PoolKey(new Login(0, 0), SessionSettings.NONE),
          Machine.TARGETS.get(0),
          1,
          "");
      machine.pools.ask(request, new Route(new Address("gone", port), null, Map.of()), true, false);
      machine.pools.unanswered(request, new Exception());
      machine.pools.leave(request);
    }

    assertThat(machine.servers()).hasSizeBetween(1, 1025);
    assertThat(machine.pools.published.pools).isEmpty();
  }

  @Test
  void aLongQueueTakesAVictimWhateverItIsWorth() {
    Machine machine = new Machine(10, 4, 2);
    Slot other = popular(machine, 0, 1000);
    Slot own = machine.borrow(1);
    machine.pass(4);
    machine.release(own);
    machine.borrow(1);

    // With holds of 2 to 4 ms and logins of about 5, two waiters had better wait and eight not.
    Request first = machine.ask(1);
    machine.ask(1);
    assertThat(first.answer()).isEqualTo(Answer.WAIT);
    IntStream.range(0, 6).forEach(i -> machine.ask(1));
    assertThat(first.victim()).isSameAs(other);
  }

  @Test
  void aBusyPoolGrowsOnlyAtTheCostOfAConnectionWorthUnderHalfAsMuch() {
    // The busy pool's second connection is worth about as much as 200 uses of a first one.
    assertThat(growsAtTheCostOf(20, 0)).isTrue();
    assertThat(growsAtTheCostOf(150, 0)).isFalse();
  }

  @Test
  void aBusyPoolLeavesACheapConnectionAloneWhileTheUsualVictimIsWorthMore() {
    assertThat(growsAtTheCostOf(1, 10)).isTrue();
    assertThat(growsAtTheCostOf(1, 1000)).isFalse();
  }

  private static boolean growsAtTheCostOf(int victimUses, double usualVictimWorth) {
    Machine machine = new Machine(10, 4, 2);
    popular(machine, 0, victimUses);
    Slot busy = machine.use(1);
    for (int i = 0; i < 500; i++) {
      busy.pool.take(machine.now);
      machine.pass(2);
      machine.release(busy);
    }
    busy.server.usualVictimWorth = usualVictimWorth;
    busy.pool.take(machine.now);
    return machine.ask(1).answer() == Answer.OPEN;
  }

  @Test
  void theUsualVictimFollowsTheConnectionsClosedForNewPools() {
    Machine machine = new Machine(10, 1, 1);
    Server server = popular(machine, 0, 100).server;
    for (int i = 1; i < 9; i++) {
      popular(machine, i, 100);
    }
    assertThat(server.usualVictimWorth).isBetween(5.0, 100.0);
  }

  @Test
  void aNewConnectionServesItsOwnWaitersForAWhileBeforeItYields() {
    Machine machine = new Machine(10, 1, 1);
    Request login = machine.ask(0);
    Request starving = machine.ask(1);
    machine.pass(100);
    Slot slot = machine.finish(login);
    Request own = machine.ask(0);
    machine.ask(0);

    machine.release(slot);
    assertThat(own.answer()).isEqualTo(Answer.TAKE);

    machine.pass(61);
    machine.release(slot);
    assertThat(starving.victim()).isSameAs(slot);
  }

  @Test
  void timeAloneMakesOldPopularityFade() {
    Machine machine = new Machine(10, 1, 2);
    Slot former = popular(machine, 0, 1000);
    machine.pools.sweepConnections();
    machine.pass(50 * 60_000);
    machine.pools.sweepConnections();
    popular(machine, 1, 100);

    assertThat(machine.ask(2).victim()).isSameAs(former);
  }

  private static Slot popular(Machine machine, int tenant, int uses) {
    Slot slot = machine.use(tenant);
    for (int i = 1; i < uses; i++) {
      machine.release(slot.pool.take(machine.now));
    }
    return slot;
  }
}
