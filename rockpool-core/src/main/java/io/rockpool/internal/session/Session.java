package io.rockpool.internal.session;

import static io.rockpool.internal.session.Handover.CHECK_NAMES;
import static io.rockpool.internal.session.Handover.CHECK_PLANS;
import static io.rockpool.internal.session.Handover.COMMIT;
import static io.rockpool.internal.session.Handover.FULL;
import static io.rockpool.internal.session.Handover.ISOLATION;
import static io.rockpool.internal.session.Handover.LIGHT;
import static io.rockpool.internal.session.Handover.PLANS;
import static io.rockpool.internal.sql.Activity.CALLED;
import static io.rockpool.internal.sql.Activity.EXPOSED;
import static io.rockpool.internal.sql.Activity.FAILED;
import static io.rockpool.internal.sql.Activity.HOLDS;
import static io.rockpool.internal.sql.Activity.LASTING;
import static io.rockpool.internal.sql.Activity.NEEDS_FULL_RESET;
import static io.rockpool.internal.sql.Activity.NEEDS_RESET;
import static io.rockpool.internal.sql.Activity.NOT_FOUND;
import static io.rockpool.internal.sql.Activity.RAN;
import static io.rockpool.internal.sql.Activity.RAN_DDL;
import static io.rockpool.internal.sql.Activity.RAN_OTHER;
import static io.rockpool.internal.sql.Activity.RUINED;
import static io.rockpool.internal.sql.Activity.SET_ATTRIBUTE;
import static io.rockpool.internal.sql.Activity.SET_CUSTOM;
import static io.rockpool.internal.sql.Activity.SET_ISOLATION;
import static io.rockpool.internal.sql.Activity.SET_PLANNED;
import static io.rockpool.internal.sql.Activity.SET_SESSION;
import static io.rockpool.internal.sql.Activity.STALE;
import static io.rockpool.internal.sql.Activity.WRITE_REFUSED;
import static io.rockpool.internal.sql.Activity.WROTE;

import io.rockpool.ResetReason;
import io.rockpool.internal.pgjdbc.Attributes;
import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.survey.Finding;
import io.rockpool.internal.survey.Findings;
import io.rockpool.internal.survey.Survey;
import io.rockpool.internal.target.SessionSettings;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The server session of one physical connection. On return it turns what the {@link Tracker} saw
 * the borrower do into what the session owes. Its {@link Admission} readies it for the next.
 */
public final class Session {
  /** When the server's session is reset between two borrowers of one target. */
  public enum Mode {
    AUTO,
    ALWAYS,
    NEVER
  }

  /** What {@link #clean} made of the connection. */
  public enum Outcome {
    /** Ready for the next borrower. */
    KEPT,
    /** Sound and idle, but to be closed: a new login would serve better. */
    RETIRED,
    /** Must be discarded. */
    BROKEN,
    /** Must be discarded, as must its siblings: the server no longer takes writes. */
    DEMOTED
  }

  /**
   * How a session came to be.
   *
   * @param settings the ones that it logged in with
   * @param shared whether those are neutral ones, so that it can be switched
   * @param parameters the driver's properties, without secrets
   * @param tunnelled whether its socket is anything but the JDK's
   */
  public record Origin(
      SessionSettings settings,
      boolean shared,
      Map<String, String> parameters,
      boolean tunnelled) {}

  /** Why a session cannot serve a target, though it stays of use. */
  public static final class Refusal extends SQLNonTransientConnectionException {
    private static final long serialVersionUID = 1;

    Refusal(String message, @Nullable String sqlState, @Nullable SQLException cause) {
      super(message, sqlState, cause);
    }
  }

  private final DriverConnection driver;
  private final Knowledge.Watch watch;
  private final DriverCaches caches;
  private final Attributes attributes;
  private final ReportedSettings reported;
  private final Demotion demotion;
  private final Reset reset;
  private final Tracker tracker;
  private final Transactions transactions;
  private final Admission admission;
  private final boolean readOnlyAtLogin;
  private final long loginNanos = System.nanoTime();

  /** Takes the connection's present state, right after login, as the one to restore. No I/O. */
  public Session(DriverConnection driver, Knowledge.Watch watch, Origin origin, long now)
      throws SQLException {
    this.driver = driver;
    this.watch = watch;
    caches = new DriverCaches(driver);
    reported = new ReportedSettings(driver);
    demotion = new Demotion(driver, reported, origin.parameters());
    reset = new Reset(driver, watch.facts, origin.settings(), origin.shared());
    attributes = new Attributes(driver);
    tracker = new Tracker(driver, caches, reported, reset, watch);
    CommitTimer timer = origin.tunnelled() ? null : watch.knowledge().commits;
    transactions = new Transactions(driver, reset, tracker, watch.facts.changes, timer);
    admission = new Admission(driver, watch, caches, reset, tracker, transactions, origin, now);
    if (demotion.writableAtLogin) {
      watch.facts.everWritable = true;
    }
    readOnlyAtLogin = reported.sayReadOnly();
  }

  public DriverConnection driver() {
    return driver;
  }

  public Tracker tracker() {
    return tracker;
  }

  public Transactions transactions() {
    return transactions;
  }

  public Admission admission() {
    return admission;
  }

  /** Notes that one of the driver's own objects is going out, after which anything may happen. */
  public void exposed() throws SQLException {
    attributes.saveExtensions();
    tracker.exposed();
  }

  /** When the login finished, by {@link System#nanoTime}. */
  public long loginNanos() {
    return loginNanos;
  }

  /** Sends a reset that has been waiting for the next borrower. Any thread may call this. */
  public void sendWaitingReset() {
    reset.trySendAhead(COMMIT | FULL);
  }

  /** Whether the borrower has done anything. Asked before cleaning. */
  public boolean wasUsed() {
    return tracker.activity.get() != 0;
  }

  /**
   * Readies the connection for the next borrower if that needs no I/O, and returns whether it did.
   */
  public boolean tryCleanLocally() {
    int did = tracker.activity.get();
    if (driver.isInTransaction() || driver.isClosed()) {
      return false;
    } else if (did == 0) {
      return true;
    }
    int debts = debtsOf(did);
    if (mustWait(did, debts)
        || (did & (NOT_FOUND | WRITE_REFUSED | RUINED | LASTING)) != 0
        || reported.haveChanged()
        || isWornOut()
        || (did != RAN && !tryRestoreLocally(did))) {
      return false;
    }
    owe(tracker.end(), debts);
    return true;
  }

  /**
   * Undoes what the borrower did. Never waits for the driver's locks; the caller bounds the I/O,
   * and discards the connection on an exception.
   */
  public Outcome clean() throws SQLException {
    int did = tracker.end();
    boolean ruined = (did & RUINED) != 0 || ((did & LASTING) != 0 && tracker.resets);
    if (ruined || driver.isClosed() || !driver.tryLock()) {
      return Outcome.BROKEN;
    }
    try {
      boolean usable = undo(did);
      Demotion.Finding finding =
          demotion.check((did & WRITE_REFUSED) != 0, watch.facts.everWritable);
      if (finding == Demotion.Finding.DEMOTED) {
        return Outcome.DEMOTED;
      } else if (driver.isInTransaction()) {
        return Outcome.BROKEN;
      } else if (!usable || finding == Demotion.Finding.STANDBY || isWornOut()) {
        return Outcome.RETIRED;
      }
      reported.accept();
      driver.dropMessages();
      return Outcome.KEPT;
    } finally {
      driver.unlock();
    }
  }

  /** Returns whether the session is still of use. */
  private boolean undo(int did) throws SQLException {
    if ((did & EXPOSED) != 0) {
      attributes.restoreExtensions();
      caches.restoreTypes();
    }
    if ((did & (SET_ATTRIBUTE | EXPOSED)) != 0) {
      attributes.restoreLocal();
    }
    // Restoring the mode may itself change the session, so it goes before the reset.
    driver.rollBack();
    attributes.restoreTransactionMode();
    did |= reported.haveChanged() ? SET_PLANNED : 0;
    int debts = debtsOf(did);
    owe(did, debts);
    if (!tracker.resets) {
      admission.keepsLeftovers((did & LASTING) != 0, debts == FULL ? reasonFor(did) : null);
      if (setsAttributesOnServer(did)) {
        reset.runForAttributes();
      }
      return true;
    } else if (debts != 0 && reset.findings.forbidReset()) {
      return false;
    } else if (debts == FULL) {
      watch.knowledge().countFullReset(reasonFor(did));
      caches.forgetStatements();
      caches.forgetTypes();
    }
    if (mustWait(did, debts)) {
      reset.run();
    }
    return (did & NOT_FOUND) == 0 || reset.isBehindPooler() || !Survey.findsNewPath(driver);
  }

  /** The table in the package's description, as code. */
  private int debtsOf(int did) {
    Findings findings = reset.findings;
    boolean ran = (did & (RAN | NEEDS_RESET)) != 0;
    if ((did & NEEDS_FULL_RESET) != 0
        || (did != 0 && admission.mode == Mode.ALWAYS)
        || (ran && findings.has(Finding.PREPARES))) {
      return FULL;
    } else if (!ran) {
      return 0;
    } else if (findings.plansGoStale(admission.laterSchemas)
        || ((did & CALLED) != 0 && findings.has(Finding.FALSELY_IMMUTABLE))) {
      return LIGHT | PLANS;
    } else if ((did & SET_CUSTOM) != 0 || !admission.laterSchemas.isEmpty()) {
      return LIGHT
          | ((did & SET_CUSTOM) != 0 ? CHECK_PLANS : 0)
          | (admission.laterSchemas.isEmpty() ? 0 : CHECK_NAMES);
    }
    // Behind a pooler the isolation level was the transaction's alone.
    int needs = reset.isBehindPooler() ? NEEDS_RESET & ~SET_ISOLATION : NEEDS_RESET;
    return (did & needs) != 0 || !findings.readsArePlain(watch.facts.changes.version()) ? LIGHT : 0;
  }

  private boolean mustWait(int did, int debts) {
    if (!tracker.resets) {
      return debts == FULL || setsAttributesOnServer(did);
    }
    return debts == FULL
        || (did & HOLDS) != 0
        || (debts != 0
            && (reset.mustRunAlone(!reset.findings.areThorough()) || reset.findings.forbidReset()));
  }

  private boolean setsAttributesOnServer(int did) {
    return (did & (EXPOSED | SET_ISOLATION)) != 0
        || ((did & SET_ATTRIBUTE) != 0
            && ((did & SET_SESSION) != 0 || reported.sayReadOnly() != readOnlyAtLogin));
  }

  private void owe(int did, int debts) {
    reset.handover.take(ISOLATION);
    reset.endBorrow();
    if (!tracker.resets) {
      reset.handover.oweToOthers(debts);
    } else if (debts == 0 || reset.findings.areThorough()) {
      reset.handover.owe(debts);
    } else {
      // No survey has yet ruled out a function that prepares statements.
      caches.exclusively(caches::forgetStatements);
      reset.handover.owe(debts | FULL);
    }
    if (reset.findings.haveHideable(admission.laterSchemas)) {
      reset.handover.oweToOthers(PLANS);
    }
    if (tracker.namespace.isTenants() && ((did & (RAN | NEEDS_RESET)) != 0 || debts != 0)) {
      reset.handover.oweToOthers(CHECK_NAMES);
    }
    if ((did & (WROTE | FAILED)) == WROTE && !watch.facts.everWritable) {
      // Before PostgreSQL 14, only a write shows it.
      watch.facts.everWritable = !reported.includeReadOnly();
    }
  }

  private ResetReason reasonFor(int did) {
    if (admission.mode == Mode.ALWAYS) {
      return ResetReason.ALWAYS;
    } else if ((did & RAN_DDL) != 0) {
      return ResetReason.DDL;
    } else if ((did & EXPOSED) != 0) {
      return ResetReason.UNWRAP;
    } else if ((did & RAN_OTHER) != 0) {
      return ResetReason.OTHER_SQL;
    }
    return (did & SET_PLANNED) != 0
        ? ResetReason.SETTING
        : (did & STALE) != 0 ? ResetReason.ERROR : ResetReason.DATABASE;
  }

  private boolean isWornOut() {
    return caches.isWornOut() || (tracker.footprint != null && tracker.footprint.isTooLarge());
  }

  private boolean tryRestoreLocally(int did) {
    if (!driver.tryLock()) {
      return false;
    }
    try {
      driver.dropMessages();
      if ((did & SET_ATTRIBUTE) != 0) {
        attributes.restoreLocal();
      }
      if (!driver.isReadOnlyBySetting()) {
        driver.jdbc().setAutoCommit(true); // No transaction is open, so this sends nothing.
      }
      return attributes.isTransactionModeIntact();
    } catch (SQLException closed) {
      return false;
    } finally {
      driver.unlock();
    }
  }
}
