package io.rockpool;

import io.rockpool.jdbc.Loan;
import io.rockpool.pool.Pins.Pin;
import io.rockpool.pool.Pool;
import io.rockpool.pool.Pools;
import io.rockpool.pool.Request;
import io.rockpool.pool.Slot;
import io.rockpool.postgres.Backend;
import io.rockpool.postgres.Backend.Goodbye;
import io.rockpool.postgres.Resolver;
import io.rockpool.postgres.Verdicts;
import io.rockpool.target.Access;
import io.rockpool.target.Fingerprinter;
import io.rockpool.target.Key;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The way from a source to a connection: source, key, pool, slot. A source is the caller's {@code
 * String} or {@link ConnectionString}. It holds the password, and only callers hold it.
 */
final class Engine {
  final Settings settings;
  final LongSupplier clock;
  final Pools pools;
  final Resolver resolver;
  final Verdicts verdicts = new Verdicts();
  private final Fingerprinter fingerprinter = new Fingerprinter();
  private final KnownSources known;

  Engine(Settings settings) {
    this.settings = settings;
    this.clock = settings.clock();
    this.pools = new Pools(settings.poolLimits(), clock, new Random());
    this.resolver = new Resolver(settings.policy(), task -> daemon(task, "rockpool-resolver"));
    this.known = new KnownSources(settings.limits().maxPools());
  }

  /** Inherits nothing from the caller that happens to start it. */
  static Thread daemon(Runnable task, String name) {
    Thread thread = new Thread(null, task, name, 0, false);
    thread.setContextClassLoader(null);
    thread.setDaemon(true);
    return thread;
  }

  Database connect(Object source) throws SQLException {
    Pool pool = known.get(source);
    if (pool == null || !pool.isAdmitted()) {
      pool = find(source);
    }
    Pin pin = pool == null ? null : pools.pin(pool);
    if (pool != null && pin != null) {
      return new Handle(new Tie(source, pool, pin));
    }
    try (Acquisition acquisition = new Acquisition(this, source, clock.getAsLong())) {
      Request request = acquisition.admit();
      known.put(source, request.pool());
      return new Handle(new Tie(source, request.pool(), pools.pin(request)));
    }
  }

  /** Borrows without a handle. */
  Loan borrow(Object source) throws SQLException {
    Pool pool = known.get(source);
    if (pool != null && pool.isAdmitted()) {
      return borrow(source, pool);
    }
    Pooled pooled = borrow(source, find(source));
    known.put(source, pooled.slot.pool());
    return pooled;
  }

  private Pooled borrow(Object source, @Nullable Pool pool) throws SQLException {
    long now = clock.getAsLong();
    Slot slot = pool == null ? null : pool.take(now);
    Pooled pooled = slot == null ? null : Pooled.in(slot);
    if (pooled == null || !pooled.isSurelyAlive(now)) {
      try (Acquisition acquisition = new Acquisition(this, source, now)) {
        pooled = acquisition.borrow(pool, pooled);
      }
    }
    return pooled.lend();
  }

  private @Nullable Pool find(Object source) throws SQLException {
    Pool pool = pools.find(key(access(source)));
    if (pool == null || !pool.isAdmitted()) {
      return null;
    }
    known.put(source, pool);
    return pool;
  }

  /** Parses if need be, and applies the policy. */
  Access access(Object source) throws SQLException {
    Access access =
        source instanceof ConnectionString url ? url.access() : Access.parse((String) source);
    settings.policy().check(access.target());
    return access;
  }

  Key key(Access access) {
    return fingerprinter.key(access);
  }

  void checkOpen() throws SQLException {
    if (pools.isClosed()) {
      throw Failures.registryClosed();
    }
  }

  /** Closes what the state machine has told us to, and frees the slots. */
  void close(List<Slot> slots) {
    close(slots, Goodbye.IDLE);
  }

  void close(List<Slot> slots, Goodbye goodbye) {
    if (!slots.isEmpty()) {
      try {
        Backend.close(slots.stream().map(slot -> Pooled.in(slot).backend).toList(), goodbye);
      } finally {
        pools.closed(slots);
      }
    }
  }

  /** A handle's pin and its source. */
  private final class Tie implements Lender {
    private final Pool pool;

    // A borrow that races with close may see these either way, and the handle then gives it back.
    private @Nullable Object source;
    private @Nullable Pin pin;
    private boolean borrowed;

    Tie(Object source, Pool pool, Pin pin) {
      this.source = source;
      this.pool = pool;
      this.pin = pin;
    }

    @Override
    public Loan borrow() throws SQLException {
      Object current = source;
      if (current == null) {
        throw Failures.handleClosed();
      }
      borrowed = true;
      return Engine.this.borrow(current, pool);
    }

    @Override
    public void close() {
      Pin held = pin;
      source = null;
      pin = null;
      if (held != null) {
        Engine.this.close(pools.unpin(pool, held, borrowed));
      }
    }

    @Override
    public String toString() {
      return pool.target().toString();
    }
  }
}
