package io.rockpool;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.jdbc.Loan;
import io.rockpool.pool.Counters.Event;
import io.rockpool.pool.Slot;
import io.rockpool.postgres.Backend;
import io.rockpool.postgres.Backend.Goodbye;
import io.rockpool.postgres.Capacity;
import io.rockpool.postgres.Session;
import io.rockpool.postgres.Session.Outcome;
import java.lang.ref.PhantomReference;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The connection in a slot, as it is lent, checked and taken back.
 *
 * <p>Its token travels with it: we hold it while the connection is idle, and only the borrower's
 * objects while it is out. So a collected token means that nobody can use or close the connection,
 * and a borrow costs the collector nothing. Fields belong to whoever has the slot, except as noted.
 */
final class Pooled implements Loan {
  /** After this long, only a round trip shows that the network has not dropped the connection. */
  private static final long VALIDATE_AFTER = MILLISECONDS.toNanos(500);

  /** Looking for the server's farewell is a system call, which a tight loop need not repeat. */
  private static final long PROBE_AFTER = MICROSECONDS.toNanos(250);

  /** With the wait for the backend's exit, this stays under two seconds. */
  private static final long CLEAN_WITHIN = MILLISECONDS.toNanos(1500);

  final Slot slot;
  final Backend backend;
  private final Engine engine;
  private @Nullable Session session;
  private @Nullable Object token;
  private long probedAt;

  /** When it last heard from the server, as far as we know. */
  private long contactAt;

  /** Whoever takes this ends the loan, when a borrower and the housekeeper race to. */
  private final AtomicReference<@Nullable PhantomReference<Object>> watch = new AtomicReference<>();

  private volatile boolean unwrapped;

  // Read by others for messages and statistics only.
  String borrowerName = "";
  long borrowerId;

  /** The use that the housekeeper last warned about. Only it touches this. */
  long warnedUse;

  Pooled(Engine engine, Slot slot) {
    this.engine = engine;
    this.slot = slot;
    this.backend = new Backend(slot.server().address());
  }

  static Pooled in(Slot slot) {
    return (Pooled) requireNonNull(slot.attachment());
  }

  void loggedIn() throws SQLException {
    Profile profile = Profile.of(slot.pool());
    session = new Session(backend.raw(), profile.reset, engine.verdicts, profile.catalog);
    token = newToken();
    probedAt = engine.clock.getAsLong();
    contactAt = probedAt;
  }

  /** True if the connection can be lent with no round trip. */
  boolean isSurelyAlive(long now) {
    if (now - contactAt > VALIDATE_AFTER || slot.isExpired(now)) {
      return false;
    }
    if (now - probedAt > PROBE_AFTER) {
      if (!backend.isQuiet()) {
        return false;
      }
      probedAt = now;
    }
    return true;
  }

  /** Asks the server. A connection that fails is discarded. */
  boolean validate(long now, long nanos) {
    if (slot.isExpired(now)) {
      engine.close(engine.pools.discard(slot));
      return false;
    }
    boolean valid;
    try {
      valid = backend.within(nanos, () -> backend.raw().isValid(0));
    } catch (SQLException | RuntimeException e) {
      valid = false;
    }
    if (valid) {
      contactAt = now;
    } else {
      // What froze one has likely frozen the rest, and the deadline has no room to try them all.
      discard(Goodbye.DEAD, backend.timedOut());
    }
    return valid;
  }

  @SuppressWarnings("ReferenceEquality") // storing a reference costs more than comparing it
  Pooled lend() {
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
  public void giveBack(@Nullable Object returned, @Nullable Tidy tidy) {
    if (returned == null && watch.getAndSet(null) == null) {
      return;
    }
    token = returned == null ? newToken() : returned;
    if (unwrapped) {
      unwrapped = false;
    }
    boolean used = session().wasUsed();
    boolean survey = used && slot.server().tryStartSurvey();
    if ((tidy == null && !survey && backend.isOpen() && session().isClean())
        || clean(tidy, survey)) {
      // A borrow that ran nothing says nothing of the server, and is not worth reading the clock.
      if (used) {
        contactAt = engine.clock.getAsLong();
        probedAt = slot.borrowedAt(); // it has answered since, which is as good as a probe
      }
      engine.close(engine.pools.release(slot, used ? contactAt : slot.borrowedAt() + 1));
    }
  }

  /** False if the connection was discarded instead. */
  private boolean clean(@Nullable Tidy tidy, boolean survey) {
    Outcome outcome = Outcome.BROKEN;
    try {
      if (backend.isOpen()) {
        outcome = backend.within(CLEAN_WITHIN, () -> tidyAndClean(tidy, survey));
      }
    } catch (SQLException | RuntimeException e) {
      Log.uncleanable(slot.pool().target(), e);
    } finally {
      switch (outcome) {
        case KEPT -> {}
        case RESET -> engine.pools.counters().count(Event.RESETS);
        case BROKEN -> discard(Goodbye.BUSY, false);
        case DEMOTED -> discard(Goodbye.IDLE, true);
      }
    }
    return outcome.isReusable();
  }

  private Outcome tidyAndClean(@Nullable Tidy tidy, boolean survey) throws SQLException {
    if (tidy != null) {
      tidy.run();
    }
    Outcome outcome =
        session().isClean() ? Outcome.KEPT : session().clean(engine.clock.getAsLong());
    if (survey && outcome.isReusable()) {
      engine.pools.surveyed(slot, Capacity.free(backend.raw()));
      return backend.isOpen() ? outcome : Outcome.BROKEN;
    }
    return outcome;
  }

  @Override
  public void destroy() {
    if (watch.getAndSet(null) != null) {
      discard(Goodbye.BUSY, false);
    }
  }

  /** Whether the borrower's objects have all been collected. Any thread may ask. */
  boolean isAbandoned() {
    PhantomReference<Object> current = watch.get();
    return current != null && current.refersTo(null);
  }

  /** Ends an abandoned loan, unless the raw connection may be in use. The caller must close it. */
  boolean tryReclaim() {
    PhantomReference<Object> current = watch.get();
    return current != null
        && current.refersTo(null)
        && !unwrapped
        && watch.compareAndSet(current, null);
  }

  private void discard(Goodbye goodbye, boolean siblingsToo) {
    engine.pools.counters().count(Event.DISCARDS);
    if (siblingsToo) {
      engine.close(engine.pools.discardWithSiblings(slot), goodbye);
    } else {
      engine.close(engine.pools.discard(slot), goodbye);
    }
  }

  private Object newToken() {
    Object fresh = new Object();
    watch.set(new PhantomReference<>(fresh, null));
    return fresh;
  }
}
