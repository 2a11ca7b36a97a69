package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.internal.pool.Pins.Pin;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.PoolKey;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Seeded walks through every step of the state machine, audited after each. */
class RandomWalkTest {
  private final Set<Answer> seen = EnumSet.noneOf(Answer.class);

  private long moves;

  @Test
  void everyWalkKeepsTheInvariantsAndServesEveryWaiterInTheEnd() {
    for (int seed = 0; seed < Integer.getInteger("rockpool.walks", 300); seed++) {
      try {
        new Walk(new Random(seed)).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
    assertThat(moves).isGreaterThan(100);
    assertThat(seen).containsAll(EnumSet.complementOf(EnumSet.of(Answer.CLOSED)));
  }

  private record Held(Pool pool, Pin pin) {}

  private final class Walk {
    private final Random random;
    private final Machine machine;

    /** How many in three of the requests are for schemas of a shared login. */
    private final int sharing;

    private final Pools<Object, Void> pools;
    private final List<Request> requests = new ArrayList<>();
    private final List<Slot> borrowed = new ArrayList<>();
    private final List<Slot> closing = new ArrayList<>();
    private final List<Held> handles = new ArrayList<>();
    private final List<Fence> fences = new ArrayList<>();

    Walk(Random random) {
      this.random = random;
      int total = 1 + random.nextInt(8);
      int perServer = 1 + random.nextInt(total);
      int maxPools = 1 + random.nextInt(6);
      long minute = TimeUnit.MINUTES.toNanos(1);
      Limits limits =
          new Limits(maxPools, random.nextBoolean(), 1, total, host -> perServer, minute, minute);
      machine = new Machine(limits, 1 + random.nextInt(3));
      pools = machine.pools;
      sharing = random.nextInt(4);
    }

    void run() {
      for (int step = 0; step < 400; step++) {
        step();
        machine.audit();
        handles.forEach(held -> assertThat(pools.find(held.pool.key)).isSameAs(held.pool));
        borrowed.forEach(slot -> assertThat(slot.state()).isEqualTo(Slot.BORROWED));
        assertThat(borrowed).doesNotHaveDuplicates();
        if (pools.locked(state -> state.lending.scout) == null) {
          requests.forEach(this::assertSleepsBesideNoIdleConnection);
        }
      }
      windDown();
      moves += pools.counters().get(Counters.Event.MOVES);
    }

    private void assertSleepsBesideNoIdleConnection(Request request) {
      Pool pool = request.pool;
      if (request.answer() == Answer.WAIT && pool.admitted) {
        assertThat(pool.slots.length == 0 ? pool.supply().slots : pool.slots)
            .noneMatch(slot -> slot.state() == Slot.IDLE && !slot.retired);
      }
    }

    private void step() {
      int tenant = random.nextInt(4) + 32 * random.nextInt(2);
      PoolKey schema = Machine.schema(tenant & ~3, random.nextInt(4));
      boolean wantsSlot = random.nextInt(4) > 0;
      switch (random.nextInt(17)) {
        case 0, 1, 2 ->
            requests.add(
                random.nextInt(3) < sharing
                    ? machine.ask(schema, tenant & ~3, wantsSlot)
                    : machine.ask(tenant, wantsSlot));
        case 14, 15 -> {
          Pool pool = pools.find(schema);
          Slot moved = pool == null ? null : pools.tryMove(pool);
          if (moved != null) {
            assertThat(moved.pool).isSameAs(pool);
            borrowed.add(moved);
          }
        }
        case 16 -> {
          if (random.nextInt(8) == 0) {
            assertThatThrownBy(
                    () ->
                        pools.locked(
                            state -> {
                              throw new StackOverflowError();
                            }))
                .isInstanceOf(StackOverflowError.class);
          }
        }
        case 3, 4, 5, 6 -> take(requests).forEach(request -> advance(request, true));
        case 7, 8 -> take(borrowed).forEach(this::giveBack);
        case 9 -> machine.close(take(closing));
        case 10 ->
            take(handles).forEach(held -> closing.addAll(pools.unpin(held.pool, held.pin, false)));
        case 11 -> {
          machine.pass(random.nextInt(20) == 0 ? 40_000 : random.nextInt(60));
          pools.review();
        }
        case 12 -> {
          closing.addAll(pools.sweepConnections());
          pools.sweepPools();
        }
        default -> drain(tenant);
      }
    }

    private void drain(int tenant) {
      if (fences.isEmpty() && random.nextBoolean()) {
        fences.add(Machine.fence(tenant));
        closing.addAll(pools.raise(fences.get(0)));
      } else {
        for (Fence fence : take(fences)) {
          pools.tryRetire(fence);
          pools.lift(fence);
        }
      }
    }

    private void giveBack(Slot slot) {
      if (random.nextInt(12) == 0) {
        pools.surveyed(slot, OptionalInt.of(random.nextInt(2)));
      }
      closing.addAll(
          switch (random.nextInt(12)) {
            case 0 -> pools.discard(slot);
            case 1 -> pools.discardWithSiblings(slot);
            default -> pools.release(slot, machine.now);
          });
    }

    private void advance(Request request, boolean faults) {
      seen.add(request.answer());
      switch (request.answer()) {
        case ASK, PREPARE -> {
          boolean hasPassword =
              !faults || request.answer() == Answer.PREPARE || random.nextBoolean();
          closing.addAll(pools.ask(request, Machine.route(request), hasPassword, false));
        }
        case WAIT -> {
          if (faults && random.nextInt(8) == 0 && pools.withdraw(request)) {
            closing.addAll(pools.leave(request));
            return;
          }
          machine.runScout();
        }
        case OPEN -> logIn(request, faults ? random.nextInt(16) : -1);
        default -> {
          if (request.answer() == Answer.TAKE) {
            assertThat(request.slot().pool).isSameAs(request.pool);
            borrowed.add(request.slot());
          } else if (request.answer() == Answer.ADMITTED) {
            handles.add(new Held(request.pool, pools.pin(request)));
          }
          closing.addAll(pools.leave(request));
          return;
        }
      }
      requests.add(request);
    }

    private void logIn(Request request, int fault) {
      machine.closeVictim(request);
      assertThat(request.slot().state() == Slot.OPENING || request.slot().retired).isTrue();
      switch (fault) {
        case 0 -> pools.unanswered(request, new Exception());
        case 1 -> pools.throttled(request, List.of(Scope.values()).get(random.nextInt(3)));
        case 2 -> pools.rejected(request, new Exception());
        case 3 -> pools.failed(request);
        case 4 -> {
          if (request.slot().isShared() && random.nextInt(4) == 0) {
            pools.cannotShare(request);
          } else {
            pools.failed(request);
          }
        }
        default -> closing.addAll(pools.opened(request));
      }
    }

    /** With no more faults and no more arrivals, everyone is served and everything goes away. */
    private void windDown() {
      fences.forEach(pools::lift);
      for (int round = 0; round < 1000; round++) {
        List<Request> pending = List.copyOf(requests);
        requests.clear();
        pending.forEach(request -> advance(request, false));
        borrowed.forEach(machine::release);
        borrowed.clear();
        handles.forEach(held -> closing.addAll(pools.unpin(held.pool, held.pin, false)));
        handles.clear();
        machine.close(closing);
        closing.clear();
        machine.pass(20);
        pools.review();
      }
      assertThat(requests).isEmpty();
      for (int i = 0; i < 2; i++) {
        machine.pass(70_000);
        machine.close(pools.sweepConnections());
        pools.sweepPools();
      }
      pools.sweepConnections();
      assertThat(pools.slots()).isEmpty();
      assertThat(pools.published.pools).isEmpty();
      assertThat(machine.servers()).isEmpty();
    }

    private <T> List<T> take(List<T> from) {
      return from.isEmpty() ? List.of() : List.of(from.remove(random.nextInt(from.size())));
    }
  }
}
