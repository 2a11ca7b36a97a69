package io.rockpool.internal.registry;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.jdbc.PooledConnection;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection;
import io.rockpool.internal.pgjdbc.PhysicalConnection.CloseMode;
import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Pool;
import io.rockpool.internal.pool.Slot;
import io.rockpool.internal.session.Knowledge;
import io.rockpool.internal.session.Session;
import io.rockpool.internal.session.Session.Outcome;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Share;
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

  private static final long SURVEY_WITHIN = MILLISECONDS.toNanos(2000);

  volatile Slot slot;
  final PhysicalConnection physical;
  private final Registry registry;
  private final Knowledge.Watch changes;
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

  final Borrower borrower = new Borrower();

  /** The use that the housekeeper last warned about. Only it touches this. */
  long warnedUse;

  PoolEntry(Registry registry, Slot slot, Route route) {
    this.registry = registry;
    this.slot = slot;
    Pool pool = slot.pool();
    Share server = Share.of(pool.target(), route);
    this.physical = new PhysicalConnection(route.address(), server, registry.peers);
    this.changes = registry.knowledge.new Watch(server, pool.target(), pool.key().login());
  }

  /**
   * Starts the session after a login.
   *
   * @param shared whether the login had neutral settings, so that the session is to be switched
   * @return false if it cannot be, because of its peer or its database
   */
  boolean loggedIn(boolean shared, long nanos) throws SQLException {
    Pool pool = slot.pool();
    Profile profile = registry.pools.profileOf(pool);
    long now = registry.clock.getAsLong();
    SessionSettings settings = pool.key().settings();
    boolean tunnelled =
        pool.target().gateway() != null || profile.parameters.containsKey("socketFactory");
    var origin =
        new Session.Origin(
            shared ? settings.neutral() : settings, shared, profile.parameters, tunnelled);
    Session started = new Session(physical.driver(), changes, origin, now);
    session = started;
    token = newToken();
    probedAt = now;
    contactAt = now;
    return physical.within(nanos, () -> started.admission().open(settings, now, forSurvey(nanos)));
  }

  private static long forSurvey(long nanos) {
    return Math.min(nanos / 2, SURVEY_WITHIN);
  }

  /**
   * Readies the connection for the slot's pool without any wait. False if it takes {@link
   * #validate}.
   */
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
    Pool pool = slot.pool();
    return session()
        .admission()
        .tryBegin(pool.key().settings(), registry.pools.profileOf(pool).reset, now);
  }

  /**
   * Readies the connection for the slot's pool, asking the server if need be. A connection that
   * fails is closed.
   *
   * @throws SQLException if the server rejects the target's settings; the slot has been returned
   */
  boolean validate(long now, long nanos) throws SQLException {
    if (slot.isExpired(now) || session().admission().isOutdated()) {
      registry.close(registry.pools.discard(slot));
      return false;
    }
    boolean valid;
    try {
      valid = physical.within(nanos, () -> begin(now, nanos));
    } catch (Session.Refusal e) {
      registry.close(registry.pools.release(slot, now));
      throw e;
    } catch (SQLException | RuntimeException e) {
      valid = false;
    }
    if (!valid) {
      discard(CloseMode.DEAD, false);
    }
    return valid;
  }

  private boolean begin(long now, long nanos) throws SQLException {
    Pool pool = slot.pool();
    DriverConnection driver = physical.driver();
    long before = driver.roundTrips();
    Session.Mode mode = registry.pools.profileOf(pool).reset;
    if (!session().admission().begin(pool.key().settings(), mode, now, forSurvey(nanos))) {
      return false;
    }
    if (driver.roundTrips() == before && now - contactAt <= VALIDATE_AFTER && physical.isQuiet()) {
      probedAt = now;
      return true;
    }
    contactAt = now;
    return driver.roundTrips() != before || driver.jdbc().isValid(0);
  }

  PoolEntry markBorrower() {
    borrower.mark(registry);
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
    // A borrow that ran nothing is not worth reading the clock.
    long now = used ? registry.clock.getAsLong() : slot.borrowedAt() + 1;
    if ((cleanup == null && !survey && physical.isOpen() && session().tryCleanLocally())
        || clean(cleanup, survey)) {
      if (used) {
        contactAt = now;
        probedAt = slot.borrowedAt(); // It has answered since, which is as good as a probe.
      }
      registry.close(registry.pools.release(slot, now));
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
        case RETIRED -> registry.close(registry.pools.discard(slot));
        case BROKEN -> discard(CloseMode.BUSY, false);
        case DEMOTED -> discard(CloseMode.IDLE, true);
      }
    }
    return outcome == Outcome.KEPT;
  }

  private Outcome cleanUp(@Nullable Cleanup cleanup, boolean survey) throws SQLException {
    if (cleanup != null) {
      cleanup.run();
    }
    Outcome outcome = session().tryCleanLocally() ? Outcome.KEPT : session().clean();
    if (survey && outcome == Outcome.KEPT && physical.driver().side().await()) {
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

  /**
   * False while the connection is idle, or on its way to or from a borrower. Any thread may ask.
   */
  boolean hasBorrower() {
    return token == null && watch.get() != null;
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

  @Override
  public String urlQuery() {
    return slot.pool().target().jdbcQuery();
  }
}
