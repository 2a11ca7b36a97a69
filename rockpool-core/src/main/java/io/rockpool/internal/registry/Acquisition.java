package io.rockpool.internal.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Source;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One caller that found no pool or no idle connection. It does what the state machine answers, be
 * that to wait or to log in, until it has a connection or an error. Belongs to one thread.
 */
final class Acquisition {
  /** The least time between a waiter's looks at its other hosts. */
  private static final long HOST_CHECK = MILLISECONDS.toNanos(50);

  private final Registry registry;
  private final Pools<Profile, PoolEntry> pools;
  private final Source source;
  private final Countdown time;
  private final BooleanSupplier handleClosed;
  private int lateValidations;

  /** Whoever makes {@code handleClosed} true must then unpark this thread. */
  Acquisition(Registry registry, Source source, long start, BooleanSupplier handleClosed) {
    this.registry = registry;
    this.pools = registry.pools;
    this.source = source;
    this.handleClosed = handleClosed;
    this.time = new Countdown(registry.clock, start, registry.settings.acquireTimeout().toNanos());
  }

  /**
   * Has the source's pool admitted, and calls {@code then} while it cannot be evicted.
   *
   * @param pool the source's pool or an earlier one, if known
   */
  <T> T admit(@Nullable Pool pool, Function<Request, T> then) throws SQLException {
    return run(pool, false, then);
  }

  /**
   * Gets a live connection.
   *
   * @param pool the source's pool or an earlier one, if known
   * @param candidate an idle connection that is already ours, but may be dead
   */
  PoolEntry borrow(@Nullable Pool pool, @Nullable PoolEntry candidate) throws SQLException {
    return candidate != null && validate(candidate)
        ? candidate
        : run(pool, true, request -> registry.entry(request.slot()));
  }

  private <T> T run(@Nullable Pool pool, boolean wantsSlot, Function<Request, T> then)
      throws SQLException {
    Request request = new Request(wantsSlot, registry.clock.getAsLong(), time.remaining());
    try {
      enter(request, pool);
      serve(request);
      return then.apply(request);
    } finally {
      request.ended = true;
      registry.close(pools.leave(request));
      pools.counters().waited(time.elapsed());
      Log.poolCount(request, registry.settings);
    }
  }

  private void enter(Request request, @Nullable Pool pool) throws SQLException {
    if (pool != null && pool.isAdmitted()) {
      pools.enter(request, pool.key(), pool.target(), pool.size(), pools.profileOf(pool));
      return;
    }
    Profile.Factory profiles = registry.settings.profiles();
    Profile profile = pool == null ? null : profiles.again(pool.target(), pools.profileOf(pool));
    if (pool != null && profile != null) {
      enter(request, pool.target(), profile);
    } else {
      Access access = registry.access(source);
      enter(request, access.target(), profiles.of(access));
    }
  }

  private void enter(Request request, Target target, Profile profile) {
    pools.enter(request, profile.key, target, profile.options.poolSize(), profile);
  }

  private void serve(Request request) throws SQLException {
    Connector connector = new Connector(registry, source, request, time);
    while (true) {
      switch (request.answer()) {
        case ASK -> {
          checkCanGoOn(request, connector);
          registry.close(
              pools.ask(
                  request, connector.route(), connector.hasPassword(), connector.hasOtherHosts()));
        }
        case WAIT -> await(request, connector);
        case PREPARE -> {
          request.retry();
          connector.fetchPassword();
        }
        case OPEN -> connector.open();
        case TAKE -> {
          PoolEntry entry = registry.borrowed(request.slot());
          if (entry.probe(registry.clock.getAsLong()) || validate(entry)) {
            return;
          }
          request.retry();
        }
        case ADMITTED -> {
          return;
        }
        case UNREACHABLE -> {
          request.retry();
          connector.failOver(Failures.backingOff(request.cause()));
        }
        case REJECTED -> throw Failures.likewise((SQLException) request.cause());
        case FULL -> throw Failures.full(registry.settings);
        case DRAINING -> throw Failures.draining(request.pool().target());
        case CLOSED -> throw Failures.registryClosed();
      }
    }
  }

  /** Parks until there is an answer, the caller must stop, or another host is a better choice. */
  private void await(Request request, Connector connector) throws SQLException {
    long failOverAt = time.elapsed() + connector.nanosForHost();
    long nap = Pools.TICK;
    while (request.answer() == Answer.WAIT) {
      long park = Math.min(nap, time.remaining());
      if (park <= 0 || Thread.currentThread().isInterrupted() || handleClosed.getAsBoolean()) {
        pools.withdraw(request);
        return;
      }
      if (connector.hasOtherHosts()) {
        long untilFailOver = failOverAt - time.elapsed();
        if (untilFailOver <= 0 && pools.isBehindSilence(request) && pools.withdraw(request)) {
          connector.failOver(Failures.unanswered(connector.route().address()));
          return;
        }
        if (connector.tryHostWithRoom()) {
          return;
        }
        long check = Math.max(HOST_CHECK, time.elapsed() / 2);
        park = Math.min(park, untilFailOver > 0 ? Math.min(untilFailOver, check) : check);
      }
      LockSupport.parkNanos(this, park);
      nap = request.answer() == Answer.WAIT ? pools.keepTime(request) : 0;
    }
  }

  private boolean validate(PoolEntry entry) throws SQLException {
    Slot slot = entry.slot;
    // A frozen connection must leave time to log in for a fresh one.
    long nanos = Math.min(time.remaining(), time.timeoutNanos() / 4);
    if (entry.validate(registry.clock.getAsLong(), nanos)) {
      return true;
    }
    if (entry.physical.timedOut() && ++lateValidations > 1) {
      // One late answer can be chance. What froze two connections has likely frozen the rest, and
      // the deadline has no room to try them all.
      registry.close(pools.discardWithSiblings(slot), CloseMode.DEAD);
    }
    return false;
  }

  private void checkCanGoOn(Request request, Connector connector) throws SQLException {
    if (Thread.currentThread().isInterrupted()) {
      throw Failures.interrupted();
    }
    if (handleClosed.getAsBoolean()) {
      throw Failures.handleClosed();
    }
    if (time.remaining() <= 0) {
      pools.counters().count(Event.TIMEOUTS);
      throw Failures.timedOut(registry, request, connector.tooMany);
    }
  }
}
