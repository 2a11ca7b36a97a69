package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.target.Route;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class LoginGateTest {
  private final Machine machine = new Machine(10, 1, 10);
  private final Pool pool = machine.use(0).pool;
  private final Pool other = machine.use(1).pool;
  private final Route route = pool.slots[0].gate.route;
  private final Server server = new Server(pool.slots[0].server.share, 40, 0);
  private final LoginGate gate = new LoginGate(server, route, 80, 0);

  @Test
  void moreLoginsRunAtOnceWhileThatDoesNotSlowThem() {
    assertThat(waves(12, logins -> 50)).isGreaterThan(9);
  }

  @Test
  void fewLoginsRunAtOnceWhereTheyOnlyShareTheProcessors() {
    Deque<Slot> running = new ArrayDeque<>();
    waves(2, logins -> 10);
    for (int i = 0; i < 200; i++) {
      running.addAll(startAll());
      machine.pass(5);
      Slot first = running.removeFirst();
      gate.succeeded(first, first.openingSince, machine.now);
    }
    assertThat(running).hasSizeLessThan(6);
  }

  @Test
  void theBaselineFollowsAServerThatHasBecomeSlower() {
    waves(3, logins -> 5);
    assertThat(waves(30, logins -> 50)).isGreaterThan(9);
  }

  @Test
  void manyLoginsToADistantServerOverlapAsSoonAsItHasAnswered() {
    Slot first = start();
    machine.pass(50);
    gate.heard(first, machine.now);
    // The rest must wait until these are answered, as they are a fifth of the registry.
    assertThat(startAll()).hasSize(16);
  }

  @Test
  void aMissIncludesTheWaitForTheLogin() {
    for (int i = 0; i < 100; i++) {
      Slot slot = start();
      machine.pass(5);
      gate.succeeded(slot, machine.now - 40_000_000, machine.now);
    }
    assertThat(gate.missNanos).isBetween(39e6, 40e6);
  }

  @Test
  void aSilentServerGetsOneLoginAndASecondAfterASecond() {
    assertThat(startAll()).hasSize(1);
    machine.pass(1001);
    assertThat(startAll()).hasSize(1);
    machine.pass(5000);
    assertThat(startAll()).isEmpty();
  }

  @Test
  void aLoginThatHangsMidwayHoldsUpItsOwnPoolOnly() {
    gate.heard(start(), machine.now);
    gate.heard(start(), machine.now);
    assertThat(gate.isOpen(machine.now)).isFalse();
    machine.pass(251);
    assertThat(gate.isOpen(machine.now)).isTrue();
    assertThat(gate.holdsUp(pool, machine.now)).isTrue();
    assertThat(gate.holdsUp(other, machine.now)).isFalse();
  }

  @Test
  void hangingLoginsTakeAtMostHalfOfTheRegistry() {
    int started = 0;
    for (; gate.isOpen(machine.now) && started < 100; started++) {
      gate.heard(start(), machine.now);
      machine.pass(251);
    }
    assertThat(started).isEqualTo(40);
  }

  @Test
  void theBackOffDoublesUpToTwoSeconds() {
    for (int millis : new int[] {50, 100, 200, 400, 800, 1600, 2000, 2000}) {
      Slot slot = start();
      gate.inFlight.remove(slot);
      gate.unanswered(slot, new Exception(), machine.now);
      machine.pass(millis - 1);
      assertThat(gate.isBackingOff(machine.now)).isTrue();
      machine.pass(1);
      assertThat(gate.isBackingOff(machine.now)).isFalse();
    }
  }

  /** Runs as many logins at a time as the gate allows, and returns how many it last did. */
  private int waves(int count, IntUnaryOperator millisFor) {
    List<Slot> wave = List.of();
    for (int i = 0; i < count; i++) {
      wave = startAll();
      wave.forEach(slot -> gate.heard(slot, machine.now));
      machine.pass(millisFor.applyAsInt(wave.size()));
      wave.forEach(slot -> gate.succeeded(slot, slot.openingSince, machine.now));
    }
    return wave.size();
  }

  private List<Slot> startAll() {
    List<Slot> started = new ArrayList<>();
    while (gate.isOpen(machine.now)) {
      started.add(start());
    }
    return started;
  }

  private Slot start() {
    Slot slot = new Slot(pool, gate, null, Slot.OPENING, machine.now);
    gate.inFlight.add(slot);
    pool.add(slot);
    return slot;
  }
}
