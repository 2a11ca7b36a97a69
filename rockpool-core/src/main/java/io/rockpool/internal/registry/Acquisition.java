package io.rockpool.internal.registry;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Request;
import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Source;
import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One caller that found no pool or no idle connection. It does what the state machine answers, be
 * that to wait or to log in, until it has a connection or an error. Belongs to one thread.
 */
final class Acquisition implements AutoCloseable {
  private static final long SHORTEST_PARK = MILLISECONDS.toNanos(4);
  private static final long LONGEST_PARK = MILLISECONDS.toNanos(50);
  private static final long PARK_PER_WAITER = MICROSECONDS.toNanos(100);

  private final Registry registry;
  private final Pools<Profile, PoolEntry> pools;
  private final Source source;
  private final Countdown time;
  private @Nullable Request request;

  Acquisition(Registry registry, Source source, long start) {
    this.registry = registry;
    this.pools = registry.pools;
    this.source = source;
    this.time = new Countdown(registry.clock, start, registry.settings.acquireTimeout().toNanos());
  }

  /** Returns once the source's pool is in the registry, where it stays until this is closed. */
  Request admit() throws SQLException {
    return serve(enter(null, false));
  }

  /**
   * Gets a live connection.
   *
   * @param pool the source's pool, if known
   * @param candidate an idle connection that is already ours, but may be dead
   */
  PoolEntry borrow(@Nullable Pool pool, @Nullable PoolEntry candidate) throws SQLException {
    return candidate != null && validate(candidate)
        ? candidate
        : registry.entry(serve(enter(pool, true)).slot());
  }

  @Override
  public void close() {
    if (request != null) {
      pools.counters().count(Event.WAITS);
      pools.counters().add(Event.WAIT_MICROS, time.elapsed() / 1000);
      registry.close(pools.leave(request));
    }
  }

  private Request enter(@Nullable Pool pool, boolean wantsSlot) throws SQLException {
    if (pool != null && pool.isAdmitted()) {
      request =
          pools.enter(pool.key(), pool.target(), pool.size(), pools.profileOf(pool), wantsSlot);
    } else {
      Access access = registry.access(source);
      Profile profile = registry.settings.profiles().of(access.withoutSecrets());
      request =
          pools.enter(registry.key(access), access.target(), profile.poolSize, profile, wantsSlot);
    }
    return request;
  }

  private Request serve(Request request) throws SQLException {
    Connector connector = new Connector(registry, source, request, time);
    while (true) {
      switch (request.answer()) {
        case ASK -> {
          checkTime(request, connector);
          pools.ask(request, connector.route(), connector.hasPassword(), connector.hasOtherHosts());
        }
        case WAIT -> await(request, connector);
        case PREPARE -> {
          request.retry();
          connector.fetchPassword();
        }
        case OPEN -> connector.open();
        case TAKE -> {
          PoolEntry entry = registry.entry(request.slot());
          if (entry.probe(registry.clock.getAsLong()) || validate(entry)) {
            return request;
          }
          request.retry();
        }
        case ADMITTED -> {
          return request;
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

  /** Parks until there is an answer, the time is up, or a silent host is left for the next one. */
  private void await(Request request, Connector connector) throws SQLException {
    long failOverAt = time.elapsed() + connector.nanosForHost();
    while (true) {
      // Some rules depend on time alone, so waiters wake to apply them. They do so less often the
      // longer the queue and the wait.
      long longest = Math.max(LONGEST_PARK, pools.waiting() * PARK_PER_WAITER);
      long park = Math.max(SHORTEST_PARK, Math.min(longest, time.elapsed() / 2));
      LockSupport.parkNanos(this, Math.min(park, time.remaining()));
      if (request.answer() == Answer.WAIT) {
        pools.review();
      }
      if (request.answer() != Answer.WAIT) {
        return;
      }
      if (Thread.currentThread().isInterrupted() || time.remaining() <= 0) {
        pools.withdraw(request);
        return;
      }
      if (connector.hasOtherHosts()
          && time.elapsed() > failOverAt
          && pools.isBehindSilence(request)) {
        if (pools.withdraw(request)) {
          connector.failOver(Failures.unanswered(connector.route().address()));
        }
        return;
      }
    }
  }

  private boolean validate(PoolEntry entry) throws SQLException {
    // A frozen connection must leave time to log in for a fresh one.
    return entry.validate(
        registry.clock.getAsLong(), Math.min(time.remaining(), time.timeoutNanos() / 4));
  }

  private void checkTime(Request request, Connector connector) throws SQLException {
    if (Thread.currentThread().isInterrupted()) {
      throw Failures.interrupted();
    }
    if (time.remaining() <= 0) {
      pools.counters().count(Event.TIMEOUTS);
      throw Failures.timedOut(registry, request, connector.tooMany);
    }
  }
}
