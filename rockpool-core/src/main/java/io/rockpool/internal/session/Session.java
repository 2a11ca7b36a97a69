package io.rockpool.internal.session;

import static io.rockpool.internal.session.Activity.EXPOSED;
import static io.rockpool.internal.session.Activity.FAILED;
import static io.rockpool.internal.session.Activity.HARMLESS;
import static io.rockpool.internal.session.Activity.LASTING;
import static io.rockpool.internal.session.Activity.NEEDS_FULL_RESET;
import static io.rockpool.internal.session.Activity.NOT_FOUND;
import static io.rockpool.internal.session.Activity.RAN_SET;
import static io.rockpool.internal.session.Activity.RISKY_NAME;
import static io.rockpool.internal.session.Activity.RUINED;
import static io.rockpool.internal.session.Activity.SET_ATTRIBUTE;
import static io.rockpool.internal.session.Activity.SET_AUTO_COMMIT;
import static io.rockpool.internal.session.Activity.TAINTED;
import static io.rockpool.internal.session.Activity.UNKNOWN_NAME;
import static io.rockpool.internal.session.Activity.UNPROVEN;
import static io.rockpool.internal.session.Activity.WRITE_REFUSED;
import static io.rockpool.internal.session.Activity.WROTE;

import io.rockpool.internal.pgjdbc.Attributes;
import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.session.Reset.Survey;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The server session of one physical connection. It readies the session for each borrower's target,
 * and on return undoes what the {@link Tracker} saw the borrower do.
 *
 * <p>The thread that has taken the connection from the pool calls the {@code begin} methods, the
 * thread that returns it the {@code clean} methods, and the pool's hand-over orders them.
 */
public final class Session {
  /** When the server's session is reset. */
  public enum Mode {
    AUTO,
    ALWAYS,
    NEVER
  }

  /** What {@link #clean} made of the connection. */
  public enum Outcome {
    /** Ready for the next borrower, with its prepared statements. */
    KEPT,
    /** Ready for the next borrower, after a full reset. */
    RESET,
    /** Sound and idle, but to be closed: a new login would serve better. */
    RETIRED,
    /** Must be discarded. */
    BROKEN,
    /** Must be discarded, as must its siblings: the server no longer takes writes. */
    DEMOTED;

    public boolean isReusable() {
      return this == KEPT || this == RESET;
    }
  }

  /**
   * How a session came to be.
   *
   * @param shared whether it logged in with neutral settings, so that it can be switched
   * @param parameters the driver's properties, without secrets
   * @param loginVersion what {@link Knowledge#loginVersion} said before the login began
   */
  public record Origin(
      Target target,
      PoolKey key,
      boolean shared,
      Map<String, String> parameters,
      long loginVersion) {}

  private final DriverConnection driver;
  private final Knowledge knowledge;
  private final LoginFacts facts;
  private final Origin origin;
  private final DriverCaches caches;
  private final Attributes attributes;
  private final ReportedSettings reported;
  private final Demotion demotion;
  private final Reset reset;
  private final Tracker tracker;
  private final boolean readOnlyAtLogin;
  private final long loginNanos = System.nanoTime();

  private Mode mode = Mode.AUTO;

  /** Whether a borrower under {@code NEVER} may have left state, which no other target may get. */
  private boolean hasLeftovers;

  /** The lookup that this session has undertaken to make before its next borrower. */
  private Prover.@Nullable Lookup lookup;

  private boolean hasLookedUp;

  /** Since when the driver has kept what it knows of columns. */
  private long columnsSince;

  /** Takes the connection's present state, right after login, as the one to restore. No I/O. */
  public Session(DriverConnection driver, Knowledge knowledge, Origin origin, long now)
      throws SQLException {
    this.driver = driver;
    this.knowledge = knowledge;
    this.origin = origin;
    SessionSettings settings =
        origin.shared() ? origin.key().settings().neutral() : origin.key().settings();
    caches = new DriverCaches(driver);
    attributes = new Attributes(driver);
    reported = new ReportedSettings(driver);
    demotion = new Demotion(driver, reported, origin.parameters());
    String options = origin.parameters().getOrDefault("options", "");
    reset = new Reset(driver, caches, new ResetScript(driver, settings, origin.shared(), options));
    facts = knowledge.factsOf(origin.key().login());
    if (demotion.wasWritableAtLogin()) {
      facts.everWritable = true;
    }
    tracker = new Tracker(driver, caches, knowledge, facts.prover, namespaceOf(settings));
    if (origin.shared() && settings.values().containsKey(SessionSettings.SEARCH_PATH)) {
      tracker.footprint = new CatalogFootprint();
    }
    readOnlyAtLogin = reported.sayReadOnly();
    columnsSince = now;
  }

  public DriverConnection driver() {
    return driver;
  }

  public Tracker tracker() {
    return tracker;
  }

  /** When the login finished, by {@link System#nanoTime}. */
  public long loginNanos() {
    return loginNanos;
  }

  /**
   * Takes a round trip to find out whether a pooler answers, behind which nothing can be switched.
   */
  public boolean findPooler(long now) throws SQLException {
    return reset.findPooler(schemaVersion(), now);
  }

  /** Whether we have seen that no pooler lies between us and the server. */
  public boolean isKnownDirect() {
    return reset.isKnownDirect();
  }

  /** Whether DDL through the registry has changed the role or the database since the login. */
  public boolean isOutdated() {
    return knowledge.changes.hasLoginChanged(origin.loginVersion(), origin.target());
  }

  /** Readies the session for a borrower if that needs no I/O. If not, call {@link #begin}. */
  public boolean tryBegin(SessionSettings settings, Mode borrowersMode, long now) {
    if (reset.isUnconfirmed() || isOutdated()) {
      return false;
    }
    if (needsSwitch(settings)) {
      Namespace next = namespaceOf(settings);
      if (hasLeftovers || needsConfirming(next)) {
        return false;
      }
      try {
        switchTo(settings, next, false);
      } catch (SQLException closed) {
        return false;
      }
    }
    start(borrowersMode, now);
    return true;
  }

  /**
   * Waits for a reset that was sent ahead, and readies the session for a borrower. Returns false if
   * the connection must be closed instead. The caller bounds the I/O.
   *
   * @throws RejectedSetting if the server refuses one of the values; the connection stays of use
   */
  public boolean begin(SessionSettings settings, Mode borrowersMode, long now) throws SQLException {
    if (isOutdated() || !reset.finish(facts, schemaVersion(), now)) {
      return false;
    }
    if (needsSwitch(settings)) {
      if (hasLeftovers && !reset.runFull(true, Survey.NOW, schemaVersion(), now)) {
        return false;
      }
      hasLeftovers = false;
      Namespace next = namespaceOf(settings);
      boolean confirm = needsConfirming(next);
      try {
        switchTo(settings, next, confirm);
      } catch (SQLException e) {
        throw driver.isClosed() || !confirm ? e : new RejectedSetting(e);
      }
      next.accepted |= confirm;
    }
    start(borrowersMode, now);
    return true;
  }

  /** The server's error about a value of the target's settings. */
  public static final class RejectedSetting extends SQLNonTransientConnectionException {
    private static final long serialVersionUID = 1;

    RejectedSetting(SQLException cause) {
      super(cause.getMessage(), cause.getSQLState(), cause);
    }
  }

  private boolean needsSwitch(SessionSettings settings) {
    return origin.shared() && !settings.equals(reset.settings());
  }

  private Namespace namespaceOf(SessionSettings settings) {
    return facts.prover.namespace(Namespace.Key.of(settings, origin.shared()));
  }

  /** A switch that fails on its way with a statement is safe, but costs the connection. */
  private boolean needsConfirming(Namespace next) {
    return !next.accepted || !driver.side().isAvailable();
  }

  private void switchTo(SessionSettings settings, Namespace next, boolean confirm)
      throws SQLException {
    tracker.enter(next);
    reset.switchTo(settings, next, confirm, tracker::hasOnlyPlainQueries);
  }

  private void start(Mode borrowersMode, long now) {
    mode = borrowersMode;
    tracker.borrowedAt = now;
    tracker.resets = borrowersMode != Mode.NEVER;
    tracker.switchedTo = origin.shared() ? reset.settings() : null;
    if (now - columnsSince >= Stamp.LIFE_NANOS) {
      columnsSince = now;
      if (caches.hasColumns()) {
        caches.invalidateStatements();
      }
    }
  }

  /** Sends a reset that has been waiting for the next borrower. Any thread may call this. */
  public void sendWaitingReset() {
    driver.side().sendPrefix();
  }

  /** Whether the borrower has done anything. Asked before cleaning. */
  public boolean wasUsed() {
    return tracker.activity.get() != 0;
  }

  /**
   * Readies the connection for the next borrower if that needs no I/O, and returns whether it did.
   */
  public boolean tryCleanLocally(long now) {
    if (driver.isInTransaction() || driver.isClosed()) {
      return false;
    }
    int did = tracker.activity.get();
    if (did != 0) {
      int harmless = mode == Mode.NEVER ? HARMLESS | UNPROVEN | WROTE : HARMLESS;
      if ((did & ~harmless) != 0
          || mode == Mode.ALWAYS
          || reported.haveChanged()
          || isWornOut()
          || !checkProof(now)) {
        return false;
      } else if (((did & SET_ATTRIBUTE) != 0 || mode == Mode.NEVER) && !tryRestoreLocally()) {
        return false;
      } else if ((did & SET_AUTO_COMMIT) != 0 && !tryEndTransactionLocally()) {
        return false;
      }
      tracker.end();
    }
    keep();
    return true;
  }

  /**
   * Undoes what the borrower did. Never waits for the driver's locks; the caller bounds the I/O,
   * and discards the connection on an exception.
   */
  public Outcome clean(long now) throws SQLException {
    checkProof(now);
    int did = tracker.end();
    boolean ruined = (did & RUINED) != 0 || ((did & LASTING) != 0 && mode != Mode.NEVER);
    if (ruined || driver.isClosed() || !driver.tryLock()) {
      return Outcome.BROKEN;
    }
    try {
      Outcome outcome = undo(did, now);
      if ((did & (WROTE | FAILED)) == WROTE && !reported.includeReadOnly()) {
        facts.everWritable = true; // Before PostgreSQL 14, only a write shows it.
      }
      Demotion.Finding finding = demotion.check((did & WRITE_REFUSED) != 0, facts.everWritable);
      if (finding == Demotion.Finding.DEMOTED) {
        return Outcome.DEMOTED;
      } else if (driver.isInTransaction()) {
        return Outcome.BROKEN;
      } else if (finding == Demotion.Finding.STANDBY || isWornOut()) {
        return Outcome.RETIRED;
      }
      reported.accept();
      driver.dropMessages();
      return outcome;
    } finally {
      driver.unlock();
    }
  }

  /** Returns whether the proof that the borrower relied on still holds, and needs no renewal. */
  private boolean checkProof(long now) {
    Proof proof = tracker.reliedOn;
    if (proof != null && !proof.stamp().holds(schemaVersion(), now)) {
      tracker.activity.add(UNKNOWN_NAME);
      return false;
    } else if (proof != null && lookup == null && mode != Mode.NEVER) {
      lookup = facts.prover.countHit(tracker.namespace(), proof, hasLookedUp, now);
    }
    return lookup == null;
  }

  private Outcome undo(int did, long now) throws SQLException {
    if ((did & EXPOSED) != 0) {
      attributes.restoreExtensions();
      caches.restoreTypes();
    }
    if ((did & (SET_ATTRIBUTE | EXPOSED)) != 0) {
      attributes.restoreLocal();
    }
    // Under GSS encryption nothing can be sent ahead.
    boolean needs =
        (did & NEEDS_FULL_RESET) != 0
            || ((did & (WROTE | UNPROVEN)) != 0 && !driver.side().isAvailable());
    boolean waits = mode == Mode.ALWAYS || (mode == Mode.AUTO && needs);
    if (!waits || !attributes.isTransactionModeIntact()) {
      // Restoring the mode may itself change the session, so it goes before the reset.
      driver.rollBack();
      attributes.restoreTransactionMode();
    }
    if (mode == Mode.NEVER) {
      boolean setOnServer = (did & TAINTED) != 0 || reported.sayReadOnly() != readOnlyAtLogin;
      if ((did & EXPOSED) != 0 || ((did & SET_ATTRIBUTE) != 0 && setOnServer)) {
        reset.restoreAttributes();
      }
      return keep();
    }
    long version = schemaVersion();
    Prover.Lookup due = takeLookup(did, version, now);
    Outcome outcome = resetSession(did, waits || reported.haveChanged(), version, now);
    if (due != null) {
      // A session that a login trigger has configured is lost by now, but the next one gains.
      outcome = reset.finish(facts, version, now) ? outcome : Outcome.RETIRED;
      facts.prover.run(due, driver, new Stamp(version, now));
      hasLookedUp = true;
    }
    return outcome;
  }

  private Prover.@Nullable Lookup takeLookup(int did, long version, long now) {
    Prover.Lookup due = lookup;
    lookup = null;
    if (version == SchemaChanges.CHANGING) {
      return null;
    }
    boolean missed = mode == Mode.AUTO && (did & (UNKNOWN_NAME | NEEDS_FULL_RESET)) == UNKNOWN_NAME;
    return due == null && missed ? facts.prover.countMiss(tracker.namespace(), version, now) : due;
  }

  private Outcome resetSession(int did, boolean waits, long version, long now) throws SQLException {
    if (!waits && (did & UNPROVEN) == 0) {
      if ((did & WROTE) != 0) {
        reset.light(version, now);
      }
      return keep();
    }
    boolean onlySet = mode == Mode.AUTO && (did & ~HARMLESS) == RAN_SET;
    boolean usable =
        waits
            ? reset.runFull(!onlySet, surveyAfter(did), version, now)
            : reset.full((did & RISKY_NAME) == 0, version, now);
    tracker.hasInheritedStatements = false;
    hasLeftovers = false;
    return usable ? Outcome.RESET : Outcome.RETIRED;
  }

  private Survey surveyAfter(int did) {
    if ((did & NOT_FOUND) != 0) {
      return Survey.WITH_LOGIN;
    }
    // A SET beside reads and writes changes the surroundings no more than those do alone.
    return mode == Mode.AUTO && (did & NEEDS_FULL_RESET) == RAN_SET ? Survey.IF_DUE : Survey.NOW;
  }

  private Outcome keep() {
    // Even a borrower that ran no SQL may have made the driver prepare some, for its metadata.
    tracker.hasInheritedStatements = true;
    hasLeftovers |= mode == Mode.NEVER;
    return Outcome.KEPT;
  }

  private boolean isWornOut() {
    return caches.isWornOut() || (tracker.footprint != null && tracker.footprint.isTooLarge());
  }

  private long schemaVersion() {
    return knowledge.changes.readVersion(driver);
  }

  private boolean tryEndTransactionLocally() {
    try {
      driver.jdbc().clearWarnings(); // A commit may have left one.
      return driver.jdbc().getAutoCommit();
    } catch (SQLException closed) {
      return false;
    }
  }

  private boolean tryRestoreLocally() {
    if (!driver.tryLock()) {
      return false;
    }
    try {
      driver.dropMessages();
      attributes.restoreLocal();
      return attributes.isTransactionModeIntact();
    } catch (SQLException closed) {
      return false;
    } finally {
      driver.unlock();
    }
  }
}
