package io.rockpool.internal.pool;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rockpool.internal.pool.Pins.Pin;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.PoolKey;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every lock-free step of the state machine, against each locked step that it can race with. */
@Tag("lincheck")
public class PoolsLincheckTest {
  private static final int INTERLEAVINGS = Integer.getInteger("rockpool.interleavings", 200);

  /**
   * Only ever used under the lock, or atomic in themselves: switching inside them shows nothing.
   * The map is listed because Lincheck would give its keys the hash code 0 in the racing threads
   * only.
   */
  private static final String[] INDIVISIBLE =
      Stream.of(
              Audit.class,
              ConcurrentHashMap.class,
              Counters.class,
              Forecast.class,
              PoolKey.class,
              Limits.class,
              Demand.class,
              LoginGate.class,
              Servers.class,
              Throttle.class,
              Waiters.class,
              Fence.class)
          .map(Class::getName)
          .toArray(String[]::new);

  @ParameterizedTest
  @ValueSource(
      classes = {
        AHandleEitherPinsItsPoolOrMissesIt.class,
        ABorrowEitherKeepsItsPoolOrMissesIt.class,
        ASweepLosesNoHandle.class,
        AWaiterNeverMissesAReturnToItsPool.class,
        AWaiterNeverMissesAReturnToAnotherPool.class,
        AnIdleConnectionHasOneTaker.class,
        AnIdleConnectionIsBorrowedOrMovedNeverBoth.class,
        AReturnDuringADrainIsClosedExactlyOnce.class,
        AWaiterThatGivesUpLosesNoConnection.class,
        AnIdleSharedConnectionIsBorrowedOrMovedNeverBoth.class,
        AWaiterNeverMissesAReturnToAnotherPoolOfItsLogin.class,
        AnEvictionLeavesASharedConnectionOpen.class,
        WholeRequestsKeepEveryInvariant.class
      })
  void holdsInEveryInterleaving(Class<? extends Race> race) throws Exception {
    List<List<Actor>> threads = List.of(List.of(step("one")), List.of(step("other")));
    new ModelCheckingOptions()
        .iterations(0)
        .invocationsPerIteration(INTERLEAVINGS)
        .addCustomScenario(new ExecutionScenario(List.of(), threads, List.of(), step("validate")))
        .addGuarantee(forClasses(INDIVISIBLE).allMethods().ignore())
        .addGuarantee(forClasses(Victims.class.getName()).allMethods().treatAsAtomic())
        .verifier(EpsilonVerifier.class)
        .minimizeFailedScenario(false)
        .check(race);
  }

  private static Actor step(String method) throws NoSuchMethodException {
    return new Actor(Race.class.getMethod(method), List.of());
  }

  /** Sets the stage in its constructor, then runs two steps at once. */
  public abstract static class Race {
    final Machine machine;
    final Pools<Object, Void> pools;
    private int finished;
    private int otherFinished;

    Race(int maxPools, int poolSize, int budget) {
      machine = new Machine(maxPools, poolSize, budget);
      pools = machine.pools;
    }

    abstract void first();

    abstract void second();

    abstract void verify();

    public void one() {
      first();
      finished++;
    }

    public void other() {
      second();
      otherFinished++;
    }

    /** Lincheck takes a step's exception for its result, so we count the steps that finish. */
    @Validate
    public void validate() {
      assertEquals(2, finished + otherFinished);
      verify();
      machine.audit();
    }
  }

  public static class AHandleEitherPinsItsPoolOrMissesIt extends Race {
    final Pool pool = machine.use(0).pool;
    final Pin earlier = pools.pin(pool);
    final Request newcomer;
    Pin pin;

    public AHandleEitherPinsItsPoolOrMissesIt() {
      super(1, 1, 2);
      pools.unpin(pool, earlier, false);
      newcomer = machine.ask(1);
    }

    @Override
    void first() {
      pin = pools.pin(pool);
    }

    @Override
    void second() {
      pools.opened(newcomer);
    }

    @Override
    void verify() {
      assertEquals(pin != null, pool.isAdmitted());
      assertEquals(pin != null ? Answer.FULL : Answer.TAKE, newcomer.answer());
    }
  }

  public static class ABorrowEitherKeepsItsPoolOrMissesIt extends Race {
    final Slot slot = machine.borrow(0);
    final Request newcomer;
    Slot taken;

    public ABorrowEitherKeepsItsPoolOrMissesIt() {
      super(1, 2, 3);
      machine.use(0);
      machine.release(slot);
      newcomer = machine.ask(1);
    }

    @Override
    void first() {
      taken = slot.pool.take(0);
    }

    @Override
    void second() {
      pools.opened(newcomer);
    }

    @Override
    void verify() {
      assertEquals(taken != null, slot.pool.isAdmitted());
      assertEquals(taken != null ? 2 : 0, slot.pool.live());
    }
  }

  public static class ASweepLosesNoHandle extends Race {
    final Pool pool = machine.use(0).pool;
    final Pin closing = pools.pin(pool);
    Pin open;

    public ASweepLosesNoHandle() {
      super(1, 1, 1);
    }

    @Override
    void first() {
      pools.unpin(pool, closing, false);
      open = pools.pin(pool);
    }

    @Override
    void second() {
      pools.sweepPools();
    }

    @Override
    void verify() {
      assertEquals(1, pool.handles());
    }
  }

  public static class AWaiterNeverMissesAReturnToItsPool extends Race {
    final Slot slot = machine.borrow(0);
    Request waiter;

    public AWaiterNeverMissesAReturnToItsPool() {
      super(2, 1, 1);
    }

    @Override
    void first() {
      machine.release(slot);
    }

    @Override
    void second() {
      waiter = machine.ask(0);
    }

    @Override
    void verify() {
      assertEquals(Answer.TAKE, waiter.answer());
      assertEquals(Slot.BORROWED, slot.state());
    }
  }

  public static class AWaiterNeverMissesAReturnToAnotherPool
      extends AWaiterNeverMissesAReturnToItsPool {
    @Override
    void second() {
      waiter = machine.ask(1);
    }

    @Override
    void verify() {
      assertEquals(Answer.OPEN, waiter.answer());
      assertEquals(Slot.CLOSING, slot.state());
    }
  }

  public static class AnIdleConnectionHasOneTaker extends Race {
    final Slot slot = machine.use(0);
    Slot taken;
    Slot takenByOther;

    public AnIdleConnectionHasOneTaker() {
      super(2, 1, 1);
    }

    @Override
    void first() {
      taken = slot.pool.take(0);
    }

    @Override
    void second() {
      takenByOther = slot.pool.take(0);
    }

    @Override
    void verify() {
      assertNotEquals(taken == null, takenByOther == null);
    }
  }

  public static class AnIdleConnectionIsBorrowedOrMovedNeverBoth
      extends AnIdleConnectionHasOneTaker {
    @Override
    void second() {
      takenByOther = machine.ask(1).victim();
    }
  }

  public static class AReturnDuringADrainIsClosedExactlyOnce extends Race {
    final Slot slot = machine.borrow(0);
    final Fence fence = Machine.fence(0);
    int closedByReturn;
    int closedByDrain;

    public AReturnDuringADrainIsClosedExactlyOnce() {
      super(1, 1, 1);
    }

    @Override
    void first() {
      closedByReturn = pools.release(slot, 0).size();
    }

    @Override
    void second() {
      closedByDrain = pools.raise(fence).size();
    }

    @Override
    void verify() {
      assertEquals(1, closedByReturn + closedByDrain);
      assertNull(slot.pool.take(0));
      assertFalse(pools.tryRetire(fence));
    }
  }

  public static class AWaiterThatGivesUpLosesNoConnection extends Race {
    final Slot slot = machine.borrow(0);
    final Request waiter = machine.ask(0);
    boolean withdrew;

    public AWaiterThatGivesUpLosesNoConnection() {
      super(1, 1, 1);
    }

    @Override
    void first() {
      machine.release(slot);
    }

    @Override
    void second() {
      withdrew = pools.withdraw(waiter);
    }

    @Override
    void verify() {
      assertNotEquals(withdrew, waiter.answer() == Answer.TAKE);
      assertEquals(withdrew ? Slot.IDLE : Slot.BORROWED, slot.state());
    }
  }

  /** Starts with one idle connection, which the second of a login's two pools has. */
  public abstract static class SharedRace extends Race {
    final Pool other;
    final Slot slot;

    SharedRace() {
      super(2, 1, 1);
      Slot plain = machine.finish(machine.ask(Machine.schema(0, 0), 0, true));
      machine.release(plain);
      other = plain.pool;
      slot = machine.finish(machine.ask(Machine.schema(0, 1), 0, true));
      machine.release(slot);
    }
  }

  public static class AnIdleSharedConnectionIsBorrowedOrMovedNeverBoth extends SharedRace {
    Slot taken;
    Slot moved;

    @Override
    void first() {
      taken = slot.pool.take(0);
    }

    @Override
    void second() {
      moved = pools.tryMove(other);
    }

    @Override
    void verify() {
      assertNotEquals(taken == null, moved == null);
      assertEquals(taken == null ? other : slot.pool, pools.slots().get(0).pool);
    }
  }

  public static class AWaiterNeverMissesAReturnToAnotherPoolOfItsLogin extends SharedRace {
    final Slot borrowed = slot.pool.take(0);
    Request waiter;

    @Override
    void first() {
      machine.release(borrowed);
    }

    @Override
    void second() {
      waiter = machine.ask(other.key, 0, true);
    }

    @Override
    void verify() {
      assertEquals(Answer.TAKE, waiter.answer());
      assertEquals(List.of(waiter.slot()), other.slots());
    }
  }

  public static class AnEvictionLeavesASharedConnectionOpen extends SharedRace {
    final Pin pin = pools.pin(other);
    Slot taken;
    Request newcomer;

    @Override
    void first() {
      taken = slot.pool.take(0);
    }

    @Override
    void second() {
      newcomer = machine.ask(Machine.schema(0, 2), 0, true);
    }

    @Override
    void verify() {
      assertNotEquals(taken != null, newcomer.answer() == Answer.TAKE);
      assertEquals(List.of(Slot.BORROWED), pools.slots().stream().map(Slot::state).toList());
    }
  }

  public static class WholeRequestsKeepEveryInvariant extends Race {
    public WholeRequestsKeepEveryInvariant() {
      super(2, 1, 1);
      machine.use(0);
    }

    @Override
    void first() {
      request(1);
    }

    @Override
    void second() {
      request(2);
    }

    private void request(int tenant) {
      Request request = machine.ask(tenant);
      pools.withdraw(request);
      Slot slot = machine.finish(request);
      if (slot != null) {
        machine.release(slot);
      }
    }

    @Override
    void verify() {
      assertEquals(List.of(Slot.IDLE), pools.slots().stream().map(Slot::state).toList());
      assertEquals(0, pools.waiting());
    }
  }
}
