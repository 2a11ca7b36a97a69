package io.rockpool.internal.registry;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.jdbc.PooledConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.session.Session;
import io.rockpool.internal.session.Session.Outcome;
import io.rockpool.internal.target.Route;
import java.lang.ref.PhantomReference;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The physical connection in a slot: checks it before a borrow, and cleans it on return.
 *
 * <p>A token shows when a borrower has forgotten the connection. We hold the token while the
 * connection is idle, and only the borrower's objects while it is out. So a collected token means
 * that nobody can use or close the connection, and a borrow allocates no reference object. Fields
 * belong to whoever has the slot, except as noted.
 */
public final class PoolEntry implements PooledConnection {
  /** After this long, only a round trip shows that the network has not dropped the connection. */
  private static final long VALIDATE_AFTER = MILLISECONDS.toNanos(500);

  /**
   * Looking whether the server has sent an error is a system call, which a tight loop need not
   * repeat.
   */
  private static final long PROBE_AFTER = MICROSECONDS.toNanos(250);

  /** With the wait for the backend's exit, this stays under two seconds. */
  private static final long CLEAN_WITHIN = MILLISECONDS.toNanos(1500);

  final Slot slot;
  final PhysicalConnection physical;
  private final Registry registry;
  private @Nullable Session session;
  private @Nullable Object token;
  private long probedAt;

  /** When it last heard from the server, as far as we know. */
  private long contactAt;

  /**
   * Whoever takes this ends the borrow, which settles a race between the borrower and the
   * housekeeper.
   */
  private final AtomicReference<@Nullable PhantomReference<Object>> watch = new AtomicReference<>();

  private volatile boolean unwrapped;

  // Read by others for messages and statistics only.
  String borrowerName = "";
  long borrowerId;

  /** The use that the housekeeper last warned about. Only it touches this. */
  long warnedUse;

  PoolEntry(Registry registry, Slot slot, Route route) {
    this.registry = registry;
    this.slot = slot;
    this.physical = new PhysicalConnection(route);
  }

  void loggedIn() throws SQLException {
    Profile profile = registry.pools.profileOf(slot.pool());
    session = new Session(physical.driver(), profile.reset, registry.verdicts, profile.catalog);
    token = newToken();
    probedAt = registry.clock.getAsLong();
    contactAt = probedAt;
  }

  /** Checks the connection without a round trip. False if it takes {@link #validate} to be sure. */
  boolean probe(long now) {
    if (now - contactAt > VALIDATE_AFTER || slot.isExpired(now)) {
      return false;
    }
    if (now - probedAt > PROBE_AFTER) {
      if (!physical.isQuiet()) {
        return false;
      }
      probedAt = now;
    }
    return true;
  }

  /** Asks the server. A connection that fails is discarded. */
  boolean validate(long now, long nanos) {
    if (slot.isExpired(now)) {
      registry.close(registry.pools.discard(slot));
      return false;
    }
    boolean valid;
    try {
      valid = physical.within(nanos, () -> physical.driver().jdbc().isValid(0));
    } catch (SQLException | RuntimeException e) {
      valid = false;
    }
    if (valid) {
      contactAt = now;
    } else {
      // What froze one has likely frozen the rest, and the deadline has no room to try them all.
      discard(CloseMode.DEAD, physical.timedOut());
    }
    return valid;
  }

  @SuppressWarnings("ReferenceEquality") // storing a reference costs more than comparing it
  PoolEntry markBorrower() {
    Thread thread = Thread.currentThread();
    borrowerId = thread.getId();
    String name = thread.getName();
    if (borrowerName != name) {
      borrowerName = name;
    }
    return this;
  }

  @Override
  public Session session() {
    return requireNonNull(session);
  }

  @Override
  public Object takeToken() {
    Object taken = requireNonNull(token);
    token = null;
    return taken;
  }

  @Override
  public void unwrapped() {
    unwrapped = true;
  }

  @Override
  public boolean isGone() {
    return slot.state() >= Slot.CLOSING;
  }

  @Override
  public void returnToPool(@Nullable Object returned, @Nullable Cleanup cleanup) {
    if (returned == null && watch.getAndSet(null) == null) {
      return;
    }
    token = returned == null ? newToken() : returned;
    if (unwrapped) {
      unwrapped = false;
    }
    boolean used = session().wasUsed();
    boolean survey = used && slot.server().tryStartSurvey();
    if ((cleanup == null && !survey && physical.isOpen() && session().tryCleanLocally())
        || clean(cleanup, survey)) {
      // A borrow that ran nothing says nothing of the server, and is not worth reading the clock.
      if (used) {
        contactAt = registry.clock.getAsLong();
        probedAt = slot.borrowedAt(); // it has answered since, which is as good as a probe
      }
      registry.close(registry.pools.release(slot, used ? contactAt : slot.borrowedAt() + 1));
    }
  }

  /** False if the connection was discarded instead. */
  private boolean clean(@Nullable Cleanup cleanup, boolean survey) {
    Outcome outcome = Outcome.BROKEN;
    try {
      if (physical.isOpen()) {
        outcome = physical.within(CLEAN_WITHIN, () -> cleanUp(cleanup, survey));
      }
    } catch (SQLException | RuntimeException e) {
      Log.uncleanable(slot.pool().target(), e);
    } finally {
      switch (outcome) {
        case KEPT -> {}
        case RESET -> registry.pools.counters().count(Event.RESETS);
        case BROKEN -> discard(CloseMode.BUSY, false);
        case DEMOTED -> discard(CloseMode.IDLE, true);
      }
    }
    return outcome.isReusable();
  }

  private Outcome cleanUp(@Nullable Cleanup cleanup, boolean survey) throws SQLException {
    if (cleanup != null) {
      cleanup.run();
    }
    Outcome outcome =
        session().tryCleanLocally() ? Outcome.KEPT : session().clean(registry.clock.getAsLong());
    if (survey && outcome.isReusable()) {
      registry.pools.surveyed(slot, Capacity.free(physical.driver()));
      return physical.isOpen() ? outcome : Outcome.BROKEN;
    }
    return outcome;
  }

  @Override
  public void destroy() {
    if (watch.getAndSet(null) != null) {
      discard(CloseMode.BUSY, false);
    }
  }

  /** Whether the borrower's objects have all been collected. Any thread may ask. */
  boolean isAbandoned() {
    PhantomReference<Object> current = watch.get();
    return current != null && current.refersTo(null);
  }

  /**
   * Ends an abandoned borrow, unless the raw connection may be in use. The caller must close it.
   */
  boolean tryReclaim() {
    PhantomReference<Object> current = watch.get();
    return current != null
        && current.refersTo(null)
        && !unwrapped
        && watch.compareAndSet(current, null);
  }

  private void discard(CloseMode mode, boolean siblingsToo) {
    registry.pools.counters().count(Event.DISCARDS);
    if (siblingsToo) {
      registry.close(registry.pools.discardWithSiblings(slot), mode);
    } else {
      registry.close(registry.pools.discard(slot), mode);
    }
  }

  private Object newToken() {
    Object fresh = new Object();
    watch.set(new PhantomReference<>(fresh, null));
    return fresh;
  }
}
