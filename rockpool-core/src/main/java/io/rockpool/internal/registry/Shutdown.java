package io.rockpool.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.Drain;
import io.rockpool.internal.pgjdbc.BackendExits;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Fence;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Share;
import io.rockpool.internal.target.Target;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.runtime.ObjectMethods;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Winds down one target, one database, or the whole registry. */
public final class Shutdown {
  private static final long POLL = MILLISECONDS.toNanos(2);

  /** Enough for another thread to finish closing a connection, or to notice an aborted login. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  private Shutdown() {}

  /** Drains every target on the string's servers and database. */
  public static Drain drain(Registry registry, Target target, Duration timeout)
      throws SQLException {
    Predicate<Pool> database = onDatabase(target);
    return drain(registry, new Fence(database, database), "The database of " + target, timeout);
  }

  /** Drains the targets on the string's database that have its settings, whatever their name. */
  public static Drain drainTarget(Registry registry, Access access, Duration timeout)
      throws SQLException {
    Predicate<Pool> database = onDatabase(access.target());
    Map<String, String> tenant = tenant(registry.settings.profiles().of(access).key.settings());
    Fence fence =
        new Fence(
            pool -> tenant(pool.key().settings()).equals(tenant) && database.test(pool), database);
    return drain(registry, fence, "The target " + access.target(), timeout);
  }

  public static Drain drainAll(Registry registry, Duration timeout) throws SQLException {
    return drain(registry, new Fence(pool -> true, pool -> true), "The registry", timeout);
  }

  private static Map<String, String> tenant(SessionSettings settings) {
    Map<String, String> values = new HashMap<>(settings.values());
    values.remove(SessionSettings.APPLICATION_NAME);
    return values;
  }

  private static Predicate<Pool> onDatabase(Target target) {
    List<Share> drained = shares(target).toList();
    return pool ->
        pool.target().database().equals(target.database())
            && shares(pool.target())
                .anyMatch(share -> drained.stream().anyMatch(each -> each.includes(share)));
  }

  /** These follow from the string alone, so a drain need not know what {@code perTarget} adds. */
  private static Stream<Share> shares(Target target) {
    return target.hosts().stream()
        .map(host -> Share.of(target, Route.of(target, host, target.loginParameters())));
  }

  private static Drain drain(Registry registry, Fence fence, String what, Duration timeout)
      throws SQLException {
    registry.checkOpen();
    Pools<Profile, PoolEntry> pools = registry.pools;
    boolean drained = false;
    try (BackendExits exits = new BackendExits()) {
      List<Slot> idle = pools.raise(fence);
      watch(pools, fence, exits);
      registry.close(idle);
      BooleanSupplier over =
          () -> {
            watch(pools, fence, exits);
            return pools.isClosed() || (exits.pollAll() && pools.tryRetire(fence));
          };
      drained = await(registry, timeout, over);
      registry.checkOpen();
    } finally {
      if (!drained) {
        pools.lift(fence);
      }
    }
    if (drained) {
      return () -> pools.lift(fence);
    }
    throw Thread.currentThread().isInterrupted()
        ? Failures.interrupted()
        : Failures.drainTimedOut(what, timeout);
  }

  private static void watch(Pools<Profile, PoolEntry> pools, Fence fence, BackendExits exits) {
    for (Slot slot : pools.slotsBehind(fence)) {
      PoolEntry entry = pools.connectionIn(slot);
      if (entry != null) {
        exits.watch(entry.physical);
      }
    }
  }

  /** An interrupt only cuts the borrowers' time short. */
  public static void close(Registry registry) {
    Pools<Profile, PoolEntry> pools = registry.pools;
    List<Slot> idle = pools.close();
    for (Slot slot : pools.slots()) {
      // A login that has not attached itself yet will see that its slot is retired.
      PoolEntry entry = pools.connectionIn(slot);
      if (slot.state() <= Slot.OPENING && entry != null) {
        entry.physical.abortLogin();
      }
    }
    registry.close(idle);
    await(registry, registry.settings.closeTimeout(), () -> pools.slots().isEmpty());
    boolean interrupted = Thread.interrupted();
    List<Slot> borrowed = new ArrayList<>();
    pools.slots().forEach(slot -> borrowed.addAll(pools.discard(slot)));
    registry.close(borrowed, CloseMode.BUSY);
    if (!borrowed.isEmpty()) {
      Log.cutOff(borrowed.size(), registry.settings.closeTimeout());
    }
    await(registry, LAST_WAIT, () -> pools.slots().isEmpty());
    try {
      registry.housekeeper.join();
    } catch (InterruptedException e) {
      interrupted = true;
    }
    registry.network.close();
    releaseClassLoader();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * JDK 17 remembers the types of the record whose generated methods it linked last, and with them
   * their class loader. Linking those methods for a class of the JDK makes it forget ours.
   */
  private static void releaseClassLoader() {
    if (Runtime.version().feature() > 17) {
      return;
    }
    try {
      for (String method : List.of("equals", "hashCode", "toString")) {
        ObjectMethods.bootstrap(
            MethodHandles.lookup(),
            method,
            MethodHandle.class,
            String.class,
            "value",
            MethodHandles.identity(String.class));
      }
    } catch (Throwable e) {
      // The loader then goes when the application next links a record.
    }
  }

  /** Polls, so that the warm path has nobody to signal. */
  private static boolean await(Registry registry, Duration timeout, BooleanSupplier done) {
    long start = registry.clock.getAsLong();
    while (!done.getAsBoolean()) {
      if (registry.clock.getAsLong() - start >= timeout.toNanos()
          || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(POLL);
    }
    return true;
  }
}
