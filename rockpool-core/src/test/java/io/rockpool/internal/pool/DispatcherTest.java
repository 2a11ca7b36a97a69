package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.SessionSettings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who logs in when budgets are contested, on a clock that only the test moves. */
class DispatcherTest {
  private static final long HOUR = TimeUnit.HOURS.toNanos(1);

  private final Machine machine =
      new Machine(new Limits(100_000, false, 100_000, 200, host -> 50, HOUR, HOUR), 10);
  private final Pools<Object, Void> pools = machine.pools;
  private long tenants;

  @ParameterizedTest
  @CsvSource({"10, 1", "30, 3", "30, 10"})
  void stuckTenantsLeaveANewcomerRoomInWhateverOrderTheyGrow(int stuck, int servers) {
    for (int seed = 0; seed < 20; seed++) {
      DispatcherTest run = new DispatcherTest();
      List<Integer> callers = new ArrayList<>();
      IntStream.range(0, 10 * stuck).forEach(i -> callers.add(i / 10));
      // The first seeds keep the tenants almost one after another, and the last mix them fully.
      Collections.shuffle(
          callers.subList(callers.size() * (19 - seed) / 19, callers.size()), new Random(seed));
      List<Request> requests = new ArrayList<>();
      for (int tenant : callers) {
        requests.add(run.ask(-1 - tenant, tenant % servers));
        run.machine.pass(200);
        run.pools.review();
        run.logInAll(requests);
      }

      assertThat(run.pools.slots()).hasSizeGreaterThan(40);
      for (int server = 0; server < servers; server++) {
        Request newcomer = run.ask(server);
        assertThat(newcomer.answer()).as("seed %d", seed).isEqualTo(Answer.OPEN);
        run.machine.release(run.machine.finish(newcomer));
      }
      run.machine.audit();
    }
  }

  @Test
  void fourBusyTenantsReachTheirPoolSizeAndOneAloneFillsItsBudget() {
    IntStream.range(0, 40).forEach(i -> assertThat(machine.borrow(i % 4)).isNotNull());
    Machine alone = new Machine(1, 50, 50);
    IntStream.range(0, 50).forEach(i -> assertThat(alone.borrow(0)).isNotNull());
  }

  @Test
  void aThousandSilentHostsHoldHalfTheBudgetAndGiveWayToANewOne() {
    machine.release(machine.finish(ask(0)));
    List<Request> silent = IntStream.rangeClosed(1, 1000).mapToObj(this::ask).toList();
    assertThat(silent).filteredOn(request -> request.answer() == Answer.OPEN).hasSize(100);

    assertThat(machine.finish(ask(0))).as("a server that has answered before").isNotNull();

    machine.pass(1);
    Request newcomer = ask(1001);
    machine.pass(150);
    pools.review();
    assertThat(newcomer.victim()).isSameAs(silent.get(0).slot());
    assertThat(machine.finish(newcomer)).isNotNull();
    machine.audit();
  }

  @Test
  void aServerThatHasAnsweredIsRememberedAfterItsLastConnectionHasGone() {
    machine.close(pools.discard(machine.finish(ask(0))));
    pools.sweepConnections();
    assertThat(machine.servers()).isEmpty();

    IntStream.rangeClosed(1, 200).forEach(this::ask);

    assertThat(ask(0).answer()).isEqualTo(Answer.OPEN);
  }

  @Test
  void aHostThatWasCutShortMustLeaveTheOthersASecond() {
    List<Request> silent = IntStream.rangeClosed(1, 100).mapToObj(this::ask).toList();
    machine.pass(150);
    machine.closeVictim(ask(101));
    Request cut = silent.get(0);
    pools.failed(cut);
    machine.askAgain(cut);

    machine.pass(800);
    pools.review();
    assertThat(cut.answer()).isEqualTo(Answer.WAIT);

    machine.pass(50);
    pools.review();
    assertThat(cut.answer()).isEqualTo(Answer.OPEN);
  }

  @Test
  void aReturnTakesNoLockWhileOnlyAnotherServerIsFull() throws Exception {
    Slot elsewhere = machine.finish(ask(1));
    IntStream.range(0, 50).forEach(i -> machine.finish(ask(0)));
    assertThat(ask(0).answer()).isEqualTo(Answer.WAIT);

    pools.locked(
        state ->
            CompletableFuture.runAsync(() -> machine.release(elsewhere))
                .orTimeout(20, TimeUnit.SECONDS)
                .join());

    assertThat(elsewhere.state()).isEqualTo(Slot.IDLE);
  }

  @Test
  void oneWaiterKeepsTimeAndTheNewestTakesOverFromIt() {
    List<Slot> held = IntStream.range(0, 10).mapToObj(i -> machine.borrow(0)).toList();
    List<Request> waiters = IntStream.range(0, 3).mapToObj(i -> machine.ask(0)).toList();
    Function<Request, Boolean> keepsTime = waiter -> pools.keepTime(waiter) == Pools.TICK;
    assertThat(waiters).map(keepsTime).containsExactly(true, false, false);

    machine.release(held.get(0));

    assertThat(waiters).map(keepsTime).containsExactly(false, false, true);
  }

  private void logInAll(List<Request> requests) {
    for (boolean any = true; any; ) {
      any = false;
      for (Request request : requests) {
        if (request.answer() == Answer.OPEN) {
          machine.finish(request);
          any = true;
        }
      }
    }
  }

  /** Asks for a tenant that has never been seen. */
  private Request ask(int server) {
    return ask(++tenants, server);
  }

  private Request ask(long tenant, int server) {
    return machine.ask(
        new PoolKey(new Login(2, tenant), SessionSettings.NONE),
        Machine.target("u", "h" + server, "d"),
        true);
  }
}
