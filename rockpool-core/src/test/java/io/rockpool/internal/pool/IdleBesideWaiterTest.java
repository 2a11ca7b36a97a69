package io.rockpool.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.internal.pool.Request.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Once the scout and the timekeeper have run, no waiter is left that an idle slot could serve. */
class IdleBesideWaiterTest {
  @ParameterizedTest
  @CsvSource({
    "1, 3, 1", "2, 3, 1", "2, 4, 1", "3, 5, 1", "4, 6, 1", "4, 8, 1", "2, 5, 2", "3, 8, 2"
  })
  void noWaiterSleepsBesideAConnectionThatCouldMoveToIt(int poolSize, int budget, int logins) {
    List<String> shortest = List.of();
    int failures = 0;
    for (int seed = 0; seed < 300; seed++) {
      List<String> steps = walk(new Random(seed), new Machine(100, poolSize, budget), logins);
      failures += steps.isEmpty() ? 0 : 1;
      if (!steps.isEmpty() && (shortest.isEmpty() || steps.size() < shortest.size())) {
        shortest = steps;
      }
    }
    assertThat(shortest).as("the shortest of %d walks that failed", failures).isEmpty();
  }

  /**
   * Each caller holds a connection for a few milliseconds, and asks again as soon as it is done.
   */
  @ParameterizedTest
  @CsvSource({"1, 3, 1", "2, 3, 1", "4, 4, 1", "8, 8, 1", "2, 5, 2", "8, 8, 2"})
  void noWaiterStarvesAmongRunningCallers(int poolSize, int budget, int logins) {
    long longest = 0;
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      Machine machine = new Machine(100, poolSize, budget);
      startSharing(machine, logins);
      List<Slot> held = new ArrayList<>();
      List<Request> waiting = new ArrayList<>();
      for (int millis = 0; millis < 2000; millis++) {
        machine.pass(1);
        for (Slot slot : List.copyOf(held)) {
          if (machine.now - slot.borrowedAt >= 3_000_000 || random.nextBoolean()) {
            held.remove(slot);
            machine.close(machine.pools.release(slot, machine.now));
            collect(machine, waiting, held);
          }
        }
        while (held.size() + waiting.size() < 3 * budget) {
          borrow(machine, random.nextInt(logins), random.nextInt(1 + seed), waiting, held);
        }
        machine.runScout();
        machine.pools.review();
        collect(machine, waiting, held);
        for (Request request : waiting) {
          longest = Math.max(longest, (machine.now - request.since) / 1_000_000);
        }
      }
    }
    assertThat(longest).as("the longest wait in milliseconds").isBetween(5L, 250L);
  }

  private static void startSharing(Machine machine, int logins) {
    for (int login = 0; login < logins; login++) {
      Request first = machine.ask(Machine.schema(login, 98), login, true);
      Request second = machine.ask(Machine.schema(login, 99), login, true);
      machine.close(machine.pools.discard(machine.finish(first)));
      machine.close(machine.pools.discard(machine.finish(second)));
    }
  }

  private static void borrow(
      Machine machine, int login, int schema, List<Request> waiting, List<Slot> held) {
    Pool pool = machine.pools.find(Machine.schema(login, schema));
    Slot slot = pool == null ? null : pool.take(machine.now);
    slot = slot != null || pool == null ? slot : machine.pools.tryMove(pool);
    if (slot != null) {
      held.add(slot);
    } else {
      waiting.add(machine.ask(Machine.schema(login, schema), login, true));
    }
  }

  /** Returns the steps that have led to such a waiter, or none. */
  private static List<String> walk(Random random, Machine machine, int logins) {
    startSharing(machine, logins);
    List<String> steps = new ArrayList<>();
    List<Slot> held = new ArrayList<>();
    List<Request> waiting = new ArrayList<>();
    int callers = machine.limits.maxConnections() + 1 + random.nextInt(5);
    for (int step = 0; step < 150; step++) {
      machine.now++;
      int choice = random.nextInt(10);
      if (choice < 5 && held.size() + waiting.size() < callers) {
        int login = random.nextInt(logins);
        int schema = Math.min(random.nextInt(5), random.nextInt(5));
        borrow(machine, login, schema, waiting, held);
        steps.add("borrow s" + schema);
      } else if (choice < 8 && !held.isEmpty()) {
        Slot slot = held.remove(random.nextInt(held.size()));
        steps.add("return " + slot.pool.key.settings().values().values());
        machine.close(machine.pools.release(slot, machine.now));
      } else {
        machine.pass(6);
        steps.add("6 ms");
        machine.runScout();
        machine.runScout();
        machine.pools.review();
        collect(machine, waiting, held);
        int before = machine.pools.waiting();
        steps.add(machine.pools.locked(IdleBesideWaiterTest::describe));
        for (Request request : waiting) {
          machine.pools.locked(
              state -> {
                state.lending.serveFromIdle(request.pool);
                return state;
              });
        }
        if (machine.pools.waiting() < before) {
          return steps;
        }
        steps.remove(steps.size() - 1);
      }
      collect(machine, waiting, held);
    }
    return List.of();
  }

  private static String describe(State state) {
    List<String> parts = new ArrayList<>();
    for (Slot slot : state.total.slots) {
      parts.add(
          slot.pool.key.settings().values().values()
              + (slot.state() == Slot.IDLE ? " idle" : " busy"));
    }
    state.requests.forEach(
        request -> parts.add(request.pool.key.settings().values().values() + " waits"));
    return parts.toString();
  }

  private static void collect(Machine machine, List<Request> waiting, List<Slot> held) {
    for (int i = 0; i < waiting.size(); i++) {
      Request request = waiting.get(i);
      if (request.answer() == Answer.ASK) {
        machine.askAgain(request);
        i = -1;
      } else if (request.answer() != Answer.WAIT) {
        held.add(machine.finish(waiting.remove(i)));
        i = -1;
      }
    }
  }
}
