package io.rockpool;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.pool.Counters.Event;
import io.rockpool.pool.Pool;
import io.rockpool.pool.Pools;
import io.rockpool.pool.Request;
import io.rockpool.pool.Request.Answer;
import io.rockpool.pool.Slot;
import io.rockpool.postgres.Backend;
import io.rockpool.postgres.Failover;
import io.rockpool.postgres.Failover.Choice;
import io.rockpool.postgres.LoginFailure;
import io.rockpool.target.Access;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One caller's slow path, under one deadline: it does what the state machine answers, be that to
 * wait, close a victim or log in, until it has a connection or an error. Belongs to one thread.
 */
final class Acquisition implements AutoCloseable {
  private static final long SHORTEST_PARK = MILLISECONDS.toNanos(4);
  private static final long LONGEST_PARK = MILLISECONDS.toNanos(50);
  private static final long PARK_PER_WAITER = MICROSECONDS.toNanos(100);
  private static final long FAIR_TRY = SECONDS.toNanos(1);

  private final Engine engine;
  private final Pools pools;
  private final Object source;
  private final long start;
  private final long timeout;
  private @Nullable Request request;
  private @Nullable Access access;
  private @Nullable String token;

  /** The server's latest "too many connections". */
  private @Nullable SQLException tooMany;

  Acquisition(Engine engine, Object source, long start) {
    this.engine = engine;
    this.pools = engine.pools;
    this.source = source;
    this.start = start;
    this.timeout = engine.settings.acquireTimeout().toNanos();
  }

  /** Returns once the source's pool has a place, which it keeps until this is closed. */
  Request admit() throws SQLException {
    return serve(enter(null, false));
  }

  /**
   * Gets a live connection.
   *
   * @param pool the source's pool, if known
   * @param candidate an idle connection that is already ours, but may be dead
   */
  Pooled borrow(@Nullable Pool pool, @Nullable Pooled candidate) throws SQLException {
    return candidate != null && validate(candidate)
        ? candidate
        : Pooled.in(serve(enter(pool, true)).slot());
  }

  @Override
  public void close() {
    if (request != null) {
      pools.counters().count(Event.WAITS);
      pools.counters().add(Event.WAIT_MICROS, elapsed() / 1000);
      engine.close(pools.leave(request));
    }
  }

  private Request enter(@Nullable Pool pool, boolean wantsSlot) throws SQLException {
    if (pool != null && pool.isAdmitted()) {
      request = pools.enter(pool.key(), pool.target(), pool.size(), pool.attachment(), wantsSlot);
    } else {
      Settings all = engine.settings;
      TargetSettings own = new TargetSettings(all.limits().poolSize(), all.sessionReset());
      all.perTarget().accept(new ConnectionString(access().withoutSecrets()), own);
      request =
          pools.enter(
              engine.key(access()), access().target(), own.poolSize, new Profile(own), wantsSlot);
    }
    return request;
  }

  private Request serve(Request request) throws SQLException {
    Pool pool = request.pool();
    List<Choice> choices =
        Failover.order(
            pool.target().hosts(),
            Profile.parameter(pool, "targetServerType"),
            Boolean.parseBoolean(Profile.parameter(pool, "loadBalanceHosts")),
            Profile.of(pool).lastHost,
            pools::isDoubtful);
    SQLException earlier = null;
    for (int i = 0; ; i++) {
      SQLException failure = serveFrom(request, choices.get(i), choices.size() - i);
      if (failure == null) {
        return request;
      }
      if (earlier != null) {
        failure.addSuppressed(earlier);
      }
      if (i == choices.size() - 1 || remaining() <= 0) {
        throw failure;
      }
      earlier = failure;
    }
  }

  /** Null on success. Returns a failure that another host may not share, and throws any other. */
  private @Nullable SQLException serveFrom(Request request, Choice choice, int choicesLeft)
      throws SQLException {
    while (true) {
      switch (request.answer()) {
        case ASK -> {
          checkTime(request);
          pools.ask(request, choice.host(), token != null || !hasSupplier(), choicesLeft > 1);
        }
        case WAIT -> {
          if (!await(request, choicesLeft)) {
            return Failures.unanswered(choice.host());
          }
        }
        case PREPARE -> {
          request.retry();
          long before = elapsed();
          token = access().password();
          if (remaining() <= 0 && elapsed() - before > timeout / 2) {
            pools.counters().count(Event.TIMEOUTS);
            throw Failures.slowSupplier(engine.settings, request.pool().target());
          }
        }
        case OPEN -> {
          SQLException failure = open(request, choice, choicesLeft);
          if (failure != null) {
            return failure;
          }
        }
        case TAKE -> {
          Pooled pooled = Pooled.in(request.slot());
          if (pooled.isSurelyAlive(engine.clock.getAsLong()) || validate(pooled)) {
            return null;
          }
          request.retry();
        }
        case ADMITTED -> {
          return null;
        }
        case UNREACHABLE -> {
          request.retry();
          return Failures.resting(request.cause());
        }
        case REJECTED -> throw Failures.likewise((SQLException) request.cause());
        case FULL -> throw Failures.full(engine.settings);
        case DRAINING -> throw Failures.draining(request.pool().target());
        case CLOSED -> throw Failures.registryClosed();
      }
    }
  }

  /** Parks until there is an answer or no time. False if it left a silent host for the next. */
  private boolean await(Request request, int choicesLeft) {
    long patientUntil = elapsed() + share(choicesLeft);
    Thread thread = Thread.currentThread();
    while (true) {
      // We also wake to apply the rules of time, but less often the longer the queue and the wait.
      long longest = Math.max(LONGEST_PARK, pools.waiting() * PARK_PER_WAITER);
      long park = Math.max(SHORTEST_PARK, Math.min(longest, elapsed() / 2));
      LockSupport.parkNanos(this, Math.min(park, remaining()));
      if (request.answer() == Answer.WAIT) {
        pools.review();
      }
      if (request.answer() != Answer.WAIT) {
        return true;
      }
      if (thread.isInterrupted() || remaining() <= 0) {
        pools.withdraw(request);
        return true;
      }
      if (choicesLeft > 1 && elapsed() > patientUntil && pools.isBehindSilence(request)) {
        return !pools.withdraw(request);
      }
    }
  }

  /** Always reports the outcome to the state machine, or the slot would be lost. */
  private @Nullable SQLException open(Request request, Choice choice, int choicesLeft)
      throws SQLException {
    Slot victim = request.victim();
    Pooled pooled = new Pooled(engine, request.slot());
    request.slot().attach(pooled);
    boolean reported = false;
    try {
      engine.close(victim == null ? List.of() : List.of(victim));
      long allowed = Math.min(share(choicesLeft), connectTimeout(request.pool()));
      if (request.slot().isDoomed() || allowed <= 0) {
        return null;
      }
      long began = elapsed();
      LoginFailure failure = logIn(pooled, choice, allowed);
      if (failure != null
          && (request.slot().isDoomed() || Thread.currentThread().isInterrupted())) {
        return null;
      }
      reported = true;
      if (failure != null) {
        return report(request, failure, elapsed() - began);
      }
      Profile.of(request.pool()).lastHost = choice.host();
      engine.close(pools.opened(request));
      Log.poolCount(request, engine.settings);
      return null;
    } finally {
      if (!reported) {
        Backend.close(List.of(pooled.backend), Backend.Goodbye.DEAD);
        pools.failed(request);
      }
    }
  }

  private @Nullable LoginFailure logIn(Pooled pooled, Choice choice, long nanos)
      throws SQLException {
    Slot slot = pooled.slot;
    String password = hasSupplier() ? requireNonNull(token) : access().password();
    Properties properties =
        engine.settings.policy().driverProperties(slot.pool().target(), choice.host(), password);
    properties.putAll(Profile.of(slot.pool()).driverProperties);
    properties.setProperty("targetServerType", choice.serverType());
    LoginFailure failure =
        pooled.backend.logIn(
            properties, access().sslPassword(), engine.resolver, () -> pools.heard(slot), nanos);
    if (failure == null) {
      pooled.loggedIn();
    }
    return failure;
  }

  private @Nullable SQLException report(Request request, LoginFailure failure, long took)
      throws SQLException {
    SQLException error = failure.error();
    switch (failure.kind()) {
      case UNREACHABLE -> pools.unanswered(request, error);
      case SILENT -> {
        if (took >= fairTry(engine.settings)) {
          pools.unanswered(request, error);
        } else {
          pools.failed(request);
        }
      }
      case TOO_MANY -> {
        pools.throttled(request, failure.scope());
        tooMany = error;
        return null;
      }
      case REJECTED -> {
        if (hasSupplier() && String.valueOf(error.getSQLState()).startsWith("28")) {
          // The callers behind us may have a newer token.
          pools.failed(request);
        } else {
          pools.rejected(request, error);
        }
        throw error;
      }
      case OTHER -> pools.failed(request);
    }
    return error;
  }

  private boolean validate(Pooled pooled) {
    // A frozen connection must leave time for a fresh one.
    return pooled.validate(engine.clock.getAsLong(), Math.min(remaining(), timeout / 4));
  }

  private void checkTime(Request request) throws SQLException {
    if (Thread.currentThread().isInterrupted()) {
      throw Failures.interrupted();
    }
    if (remaining() <= 0) {
      pools.counters().count(Event.TIMEOUTS);
      throw Failures.timedOut(engine, request, tooMany);
    }
  }

  /** A login that has had less time than this proves nothing against its server. */
  static long fairTry(Settings settings) {
    return Math.min(FAIR_TRY, settings.acquireTimeout().toNanos() / 4);
  }

  /** The time that one host gets, such that the others can still be tried. */
  private long share(int choicesLeft) {
    long left = remaining();
    return Math.max(left / choicesLeft, Math.min(left / 2, FAIR_TRY));
  }

  private static long connectTimeout(Pool pool) {
    String seconds = Profile.parameter(pool, "connectTimeout");
    long nanos = seconds == null ? 0 : SECONDS.toNanos(Long.parseLong(seconds));
    return nanos > 0 ? nanos : Long.MAX_VALUE;
  }

  private boolean hasSupplier() {
    return source instanceof ConnectionString url && url.access().hasSupplier();
  }

  /** Parsed only when needed: most waits end with another borrower's connection. */
  private Access access() throws SQLException {
    if (access == null) {
      access = engine.access(source);
    }
    return access;
  }

  private long elapsed() {
    return engine.clock.getAsLong() - start;
  }

  private long remaining() {
    return timeout - elapsed();
  }
}
