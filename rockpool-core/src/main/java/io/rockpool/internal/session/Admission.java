package io.rockpool.internal.session;

import static io.rockpool.internal.session.Handover.FULL;
import static io.rockpool.internal.session.Handover.LIGHT;
import static io.rockpool.internal.session.Handover.PLANS;
import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;
import static io.rockpool.internal.target.SessionSettings.NO_ROLE;
import static io.rockpool.internal.target.SessionSettings.ROLE;

import io.rockpool.ResetReason;
import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.Peer;
import io.rockpool.internal.session.Session.Mode;
import io.rockpool.internal.session.Session.Refusal;
import io.rockpool.internal.survey.Changes;
import io.rockpool.internal.survey.Finding;
import io.rockpool.internal.survey.Findings;
import io.rockpool.internal.survey.LoginFacts;
import io.rockpool.internal.survey.Namespace;
import io.rockpool.internal.survey.Survey;
import io.rockpool.internal.target.SessionSettings;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * Readies a session for each borrower, or finds that it must be closed. Belongs to the thread that
 * has taken the connection from the pool, which bounds the I/O.
 *
 * <p>Under churn most connections serve one borrower, so nothing is asked for that one unless the
 * session's settings are ours to give.
 */
public final class Admission {
  /** After so many borrowers, the costly part of a survey is cheaper than the safe answers. */
  private static final int BUSY = 16;

  private final DriverConnection driver;
  private final Knowledge.Watch watch;
  private final LoginFacts facts;
  private final DriverCaches caches;
  private final Reset reset;
  private final Tracker tracker;
  private final Transactions transactions;
  private final boolean shared;
  private final boolean setsTenant;
  private final boolean asksToPrepare;
  private final @Nullable String nameAtLogin;

  /** The driver has sent the JVM's zone, and a new login would send the present one. */
  private final String zoneAtLogin = TimeZone.getDefault().getID();

  Mode mode = Mode.AUTO;
  List<String> laterSchemas;
  private int borrowers;

  /** The version of the catalog that the backend's plans and functions date from. */
  private long version;

  /** Since when the driver has kept what it knows of columns. */
  private long columnsSince;

  // These describe what borrowers have left under NEVER, which no other target may get.
  private boolean hasLastingState;
  private @Nullable ResetReason leftovers;

  Admission(
      DriverConnection driver,
      Knowledge.Watch watch,
      DriverCaches caches,
      Reset reset,
      Tracker tracker,
      Transactions transactions,
      Session.Origin origin,
      long now) {
    this.driver = driver;
    this.watch = watch;
    this.facts = watch.facts;
    this.caches = caches;
    this.reset = reset;
    this.tracker = tracker;
    this.transactions = transactions;
    shared = origin.shared();
    asksToPrepare = origin.parameters().containsKey("prepareThreshold");
    setsTenant = shared || reset.carriesTenant;
    nameAtLogin = driver.reportedSettings().get(APPLICATION_NAME);
    laterSchemas = tracker.namespace.laterSchemas();
    version = facts.changes.version();
    columnsSince = now;
    if (shared && tracker.namespace.path() != null) {
      tracker.footprint = new CatalogFootprint();
    }
  }

  /**
   * Follows the login. Returns false if the session was meant to be shared, and cannot be.
   *
   * @param first the settings of the target that it was opened for
   * @throws Refusal if no session behind this pooler could keep tenants apart
   */
  public boolean open(SessionSettings first, long now, long nanos) throws SQLException {
    facts.watch(Namespace.of(first).laterSchemas());
    if (shared || driver.peer().kind() != null) {
      identify();
    }
    if (!driver.canCarry() || !(shared || !driver.carried().isEmpty() || reset.probesBackend())) {
      return !shared;
    }
    facts.survey(driver, setsTenant, now, nanos);
    if (!mayServeTenants()) {
      return false;
    }
    reset.findings = facts.findings();
    reset.startEscorting();
    reset.handover.owe(reset.isBehindPooler() || driver.carried().isEmpty() ? 0 : LIGHT);
    reset.begin();
    if (setsTenant) {
      transactions.learnUsualLevel();
    }
    return true;
  }

  /**
   * Behind some poolers a named statement stays on the backend, where another client's of the same
   * name runs in its place. Others share its plan between clients.
   */
  private void identify() throws SQLException {
    Peer.Kind kind = driver.peer().identify(driver);
    if (driver.prepares()
        && (kind == Peer.Kind.BALANCER
            || (kind == Peer.Kind.POOLER && (setsTenant || !asksToPrepare)))) {
      driver.stopPreparing();
      caches.invalidateStatements();
    }
  }

  private boolean mayServeTenants() throws Refusal {
    Findings findings = facts.findings();
    Finding obstacle = setsTenant ? findings.againstSharing(tracker.namespace.isTenants()) : null;
    if (obstacle != null && reset.isBehindPooler()) {
      throw new Refusal(
          "Tenants cannot be kept apart behind this pooler, whose backends they share: "
              + findings.explain(obstacle),
          "0A000",
          null);
    }
    return obstacle == null;
  }

  /** Whether a new login would differ from this session, whatever reset it gets. */
  public boolean isOutdated() {
    return watch.hasLoginChanged()
        || driver.peer().wasMistaken()
        || !zoneAtLogin.equals(TimeZone.getDefault().getID());
  }

  void keepsLeftovers(boolean lasting, @Nullable ResetReason reason) {
    hasLastingState |= lasting;
    leftovers = reason != null ? reason : leftovers;
  }

  /** Readies the session if that needs no I/O. If not, call {@link #begin}. */
  public boolean tryBegin(SessionSettings settings, Mode borrowersMode, long now) {
    Namespace next = switches(settings) ? Namespace.of(settings) : null;
    if (isOutdated()
        || (asks(borrowersMode) && !isCurrent(now))
        || (next != null && (hasLastingState || !facts.isAccepted(next)))) {
      return false;
    }
    start(settings, next, borrowersMode, now);
    return true;
  }

  private boolean switches(SessionSettings settings) {
    return shared && !settings.equals(reset.handover.wanted());
  }

  /** Whether the session may be reset, and so has to know its peer and its database. */
  private boolean asks(Mode borrowersMode) {
    return setsTenant || (borrowers > 0 && borrowersMode != Mode.NEVER);
  }

  private boolean isThorough() {
    return setsTenant || borrowers >= BUSY;
  }

  private boolean isCurrent(long now) {
    return (reset.isEscorting() || (driver.peer().kind() != null && !reset.canDefer()))
        && reset.findings.equals(facts.findings())
        && version == facts.changes.version()
        && !facts.isSurveyDue(isThorough(), now);
  }

  /**
   * Returns false if the connection must be closed instead.
   *
   * @param nanos how long a survey may take
   * @throws Refusal if the server rejects one of the values
   */
  public boolean begin(SessionSettings settings, Mode borrowersMode, long now, long nanos)
      throws SQLException {
    Namespace next = switches(settings) ? Namespace.of(settings) : null;
    if (isOutdated() || !driver.side().await() || (next != null && hasLastingState)) {
      return false;
    }
    boolean confirms = next != null && !facts.isAccepted(next);
    boolean catchesUp = asks(borrowersMode) && !isCurrent(now);
    if (shared && tracker.namespace.role() != null && (confirms || catchesUp)) {
      // Our own queries must not fail for the last tenant's role, which may be gone.
      reset.handover.aimAt(reset.handover.wanted().with(Map.of(ROLE, NO_ROLE)));
      reset.begin();
      next = Namespace.of(settings);
    }
    if (catchesUp && !catchUp(borrowersMode, now, nanos)) {
      return false;
    }
    if (next != null && confirms) {
      try {
        driver.tryOut(settings.values());
      } catch (SQLException e) {
        throw driver.isClosed()
            ? e
            : new Refusal(String.valueOf(e.getMessage()), e.getSQLState(), e);
      }
      facts.accept(next);
    }
    start(settings, next, borrowersMode, now);
    return true;
  }

  /** Learns what has changed around the session, and returns whether it is still of use. */
  private boolean catchUp(Mode borrowersMode, long now, long nanos) throws SQLException {
    identify();
    if (facts.isSurveyDue(isThorough(), now)) {
      facts.survey(driver, isThorough(), now, nanos);
    }
    Findings findings = facts.findings();
    long current = facts.changes.version();
    if (borrowers > 0 && (version != current || !findings.agreeWith(reset.findings))) {
      if (borrowersMode == Mode.NEVER) {
        reset.handover.oweToOthers(LIGHT | PLANS);
      } else if (!findings.forbidReset() || !reset.findings.areThorough()) {
        reset.handover.owe(LIGHT | PLANS);
      }
    }
    if (!mayServeTenants()
        || findings.revealStatements(reset.findings)
        || (findings.forbidReset() && (reset.hasRun || reset.handover.owes(FULL)))) {
      return false;
    }
    reset.findings = findings;
    reset.startEscorting();
    if (reset.mustRunAlone(reset.handover.owes(Handover.STATEMENTS))) {
      reset.run();
    }
    if (current != Changes.CHANGING && version != current) {
      version = current;
      if (borrowers > 0 && Survey.findsCopiedTypes(driver)) {
        return false;
      }
    }
    if (findings.areThorough() && borrowersMode != Mode.NEVER) {
      transactions.learnUsualLevel();
    }
    return true;
  }

  private void start(
      SessionSettings settings, @Nullable Namespace next, Mode borrowersMode, long now) {
    mode = borrowersMode;
    borrowers += borrowers < BUSY ? 1 : 0;
    tracker.now = now;
    tracker.resets = borrowersMode != Mode.NEVER;
    if (next != null) {
      if (leftovers != null) {
        watch.knowledge().countFullReset(leftovers);
        leftovers = null;
        caches.forgetStatements();
        caches.forgetTypes();
        reset.handover.owe(FULL);
      }
      reset.handover.aimAt(settings);
      tracker.enter(next);
      laterSchemas = next.laterSchemas();
      facts.watch(laterSchemas);
      if (next.path() != null) {
        caches.expectPath(next.path());
      }
    }
    if (reset.findings.equals(Findings.NONE)) {
      reset.findings = facts.findings();
    }
    String name =
        shared ? settings.values().getOrDefault(APPLICATION_NAME, nameAtLogin) : nameAtLogin;
    if (name != null && (next != null || tracker.resets)) {
      driver.assumeApplicationName(name);
    }
    reset.begin();
    if (now - columnsSince >= LoginFacts.LIFE) {
      columnsSince = now;
      if (caches.hasColumns()) {
        caches.invalidateStatements();
      }
    }
  }
}
