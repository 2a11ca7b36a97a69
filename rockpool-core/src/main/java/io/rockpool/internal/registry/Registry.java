package io.rockpool.internal.registry;

import io.rockpool.Database;
import io.rockpool.internal.jdbc.PooledConnection;
import io.rockpool.internal.net.Network;
import io.rockpool.internal.pgjdbc.DriverCheck;
import io.rockpool.internal.pgjdbc.Peer;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Pins.Pin;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Pools;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.session.Knowledge;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What stands behind a {@code PoolRegistry}. A request goes from the caller's {@link Source} to its
 * key, its pool and a connection.
 */
public final class Registry {
  public final Settings settings;
  final LongSupplier clock;
  public final Pools<Profile, PoolEntry> pools;
  public final Housekeeper housekeeper;
  final Network network;
  final Knowledge knowledge;
  final Peer.Memory peers = new Peer.Memory();

  private final KnownSources known;
  volatile @Nullable Long lastLeakAt;

  public Registry(Settings settings) {
    DriverCheck.verify();
    // The first SQLException may be the one that reports a full heap. If the class were to be
    // initialized then, that would fail, and the JVM would refuse the class for good.
    var unused = new SQLException();
    this.settings = settings;
    this.clock = settings.clock();
    this.pools = new Pools<>(settings.poolLimits(), clock, new Random());
    this.network = new Network(settings.nameLookup(), Registry::daemon);
    this.knowledge =
        new Knowledge(network, settings.limits().maxPools() + settings.limits().maxConnections());
    this.known = new KnownSources(settings.limits().maxPools());
    this.housekeeper = new Housekeeper(this);
  }

  /**
   * Makes a thread that inherits no thread-local or class loader from the caller that starts it.
   */
  static Thread daemon(Runnable task, String name) {
    Thread thread = new Thread(null, task, name, 0, false);
    thread.setContextClassLoader(null);
    thread.setDaemon(true);
    return thread;
  }

  public Database connect(Source source) throws SQLException {
    Pool last = known.get(source);
    Source parsed = last == null ? source.access() : source;
    Pool pool = last != null && last.isAdmitted() ? last : find(source, parsed, last);
    Pin pin = pool == null ? null : pools.pin(pool);
    if (pool != null && pin != null) {
      return new Handle(new Pinned(source, pool, pin));
    }
    AtomicReference<@Nullable Pinned> pinned = new AtomicReference<>();
    try {
      return new Acquisition(this, parsed, clock.getAsLong(), () -> false)
          .admit(
              last,
              request -> {
                known.put(source, request.pool());
                Pinned made = new Pinned(source, request.pool(), pools.pin(request));
                pinned.set(made);
                return new Handle(made);
              });
    } catch (RuntimeException | Error e) {
      // Otherwise only a garbage collection would show that nobody has the handle.
      Pinned unused = pinned.get();
      if (unused != null) {
        unused.close();
      }
      throw e;
    }
  }

  /** Borrows without a handle. */
  PoolEntry borrow(Source source) throws SQLException {
    Pool last = known.get(source);
    if (last != null && last.isAdmitted()) {
      return borrow(source, last, null);
    }
    Source parsed = last == null ? source.access() : source;
    Pool pool = find(source, parsed, last);
    PoolEntry entry =
        pool != null
            ? borrow(parsed, pool, null)
            : new Acquisition(this, parsed, clock.getAsLong(), () -> false)
                .borrow(last, null)
                .markBorrower();
    known.put(source, entry.slot.pool());
    return entry;
  }

  private PoolEntry borrow(Source source, Pool pool, @Nullable Pinned handle) throws SQLException {
    long now = clock.getAsLong();
    Slot slot = pool.take(now);
    if (slot == null) {
      slot = pools.tryMove(pool);
    }
    PoolEntry entry = slot == null ? null : borrowed(slot);
    if (entry == null || !entry.probe(now)) {
      entry =
          handle != null
              ? handle.acquire(source, entry, now)
              : new Acquisition(this, source, now, () -> false).borrow(pool, entry);
    }
    return entry.markBorrower();
  }

  /** Finds the admitted pool. Its key is that of the source's last pool, if that is known. */
  private @Nullable Pool find(Source source, Source parsed, @Nullable Pool last)
      throws SQLException {
    Pool pool = pools.find(last != null ? last.key() : key(access(parsed)));
    if (pool == null || !pool.isAdmitted()) {
      return null;
    }
    known.put(source, pool);
    return pool;
  }

  /** Parses if need be, and applies the policy. */
  public Access access(Source source) throws SQLException {
    Access access = source.access();
    settings.policy().check(access.target());
    return access;
  }

  public PoolKey key(Access access) {
    return settings.fingerprinter().key(access);
  }

  /** The connection in a slot that has got as far as a login. */
  PoolEntry entry(Slot slot) {
    return Objects.requireNonNull(pools.connectionIn(slot));
  }

  /** The connection in a slot that this thread has just borrowed. */
  PoolEntry borrowed(Slot slot) {
    PoolEntry entry = entry(slot);
    if (entry.slot != slot) {
      // The connection has moved here from another pool.
      entry.slot = slot;
    }
    return entry;
  }

  public void checkOpen() throws SQLException {
    if (pools.isClosed()) {
      throw Failures.registryClosed();
    }
  }

  /** Closes what the state machine has told us to, and frees the slots. */
  void close(List<Slot> slots) {
    close(slots, CloseMode.IDLE);
  }

  void close(List<Slot> slots, CloseMode mode) {
    if (!slots.isEmpty()) {
      try {
        List<PhysicalConnection> connections = new ArrayList<>();
        for (Slot slot : slots) {
          // A login that has no entry yet will see that its slot is retired.
          PoolEntry entry = pools.connectionIn(slot);
          if (entry != null) {
            if (!slot.wasOpened()) {
              entry.physical.abortLogin();
            }
            connections.add(entry.physical);
          }
        }
        PhysicalConnection.close(connections, mode);
      } finally {
        pools.closed(slots);
      }
    }
  }

  /** The pin that keeps a handle's pool in the registry, and the source with which it logs in. */
  private final class Pinned implements PinnedPool {
    private final Pool pool;

    // A borrow that races with close may or may not see these cleared. The handle then returns the
    // connection itself.
    private volatile @Nullable Source source;
    private @Nullable Pin pin;
    private boolean borrowed;

    /** The threads that may be waiting for a connection, or null if none ever has. */
    private volatile @Nullable Set<Thread> waiting;

    Pinned(Source source, Pool pool, Pin pin) {
      this.source = source;
      this.pool = pool;
      this.pin = pin;
    }

    @Override
    public PooledConnection borrow() throws SQLException {
      Source current = source;
      if (current == null) {
        throw Failures.handleClosed();
      }
      borrowed = true;
      return Registry.this.borrow(current, pool, this);
    }

    PoolEntry acquire(Source current, @Nullable PoolEntry candidate, long now) throws SQLException {
      Set<Thread> threads = waitingThreads();
      try {
        threads.add(Thread.currentThread());
        return new Acquisition(Registry.this, current, now, () -> source == null)
            .borrow(pool, candidate);
      } finally {
        threads.remove(Thread.currentThread());
      }
    }

    private synchronized Set<Thread> waitingThreads() {
      Set<Thread> threads = waiting;
      if (threads == null) {
        threads = ConcurrentHashMap.newKeySet(1);
        waiting = threads;
      }
      return threads;
    }

    @Override
    public void close() {
      Pin held = pin;
      source = null;
      pin = null;
      Set<Thread> threads = waiting;
      if (threads != null) {
        threads.forEach(LockSupport::unpark);
      }
      if (held != null) {
        Registry.this.close(pools.unpin(pool, held, borrowed));
      }
    }

    @Override
    public String toString() {
      return pool.target().toString();
    }
  }
}
