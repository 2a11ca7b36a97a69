package io.rockpool.internal.session;

import static io.rockpool.internal.session.Handover.CHECK_NAMES;
import static io.rockpool.internal.session.Handover.CHECK_PLANS;
import static io.rockpool.internal.session.Handover.COMMIT;
import static io.rockpool.internal.session.Handover.FULL;
import static io.rockpool.internal.session.Handover.ISOLATION;
import static io.rockpool.internal.session.Handover.LIGHT;
import static io.rockpool.internal.session.Handover.PLANS;
import static io.rockpool.internal.session.Handover.STATEMENTS;
import static io.rockpool.internal.session.ResetScript.inTransaction;
import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.Escort;
import io.rockpool.internal.pgjdbc.OwnStatements;
import io.rockpool.internal.pgjdbc.Peer;
import io.rockpool.internal.survey.Finding;
import io.rockpool.internal.survey.Findings;
import io.rockpool.internal.survey.LoginFacts;
import io.rockpool.internal.survey.Namespace;
import io.rockpool.internal.target.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Pays what the {@link Handover} says is owed, with as few round trips as it can. Mostly that
 * travels with the borrower's next statement, which spares a busy server a wake-up.
 *
 * <p>The session's holder writes the fields. Other threads read only the volatile ones, and what
 * the driver's lock guards.
 */
final class Reset implements Escort {
  static final String DEFAULT_ISOLATION = "default_transaction_isolation";

  final Handover handover;
  final Carrier carrier = new Carrier();
  private final Restorer restorer = new Restorer();
  private final DriverConnection driver;
  private final LoginFacts facts;
  private final ResetScript script;
  private final boolean shared;
  private final boolean namesTenant;

  /** Whether a pooler's backends get a tenant from us, and so may have had another's. */
  final boolean carriesTenant;

  volatile Findings findings = Findings.NONE;

  /** Whether a reset has gone out, which has undone whatever a login trigger did. */
  volatile boolean hasRun;

  /**
   * Whether the transaction whose commit is owed sees new rows, as the guards must. The reset then
   * runs in it, and needs none of its own. Needs the driver's lock.
   */
  boolean endsReadCommitted;

  /** The level that the borrower has chosen, if we are the ones to set it. */
  @Nullable String isolation;

  /** False until we know the peer and the database, and so what a reset has to look like. */
  private boolean escorts;

  /** Until a borrower has returned the session, it can hold nothing of another tenant's. */
  private boolean hasServed;

  /** Whether the next transaction is a borrower's first, on a backend that anyone may have had. */
  private boolean resetsBackend;

  /** The debts that travel with the latest exchange. Needs the driver's lock. */
  private int paying;

  /** Whether something unseen has dropped the backend's statements, and the driver's with ours. */
  volatile boolean lostStatements;

  Reset(DriverConnection driver, LoginFacts facts, SessionSettings atLogin, boolean shared)
      throws SQLException {
    this.driver = driver;
    this.facts = facts;
    this.shared = shared;
    handover = new Handover(atLogin);
    script = new ResetScript(driver);
    namesTenant =
        atLogin.values().keySet().stream().anyMatch(name -> !name.equals(APPLICATION_NAME));
    carriesTenant = isBehindPooler() && namesTenant;
  }

  /** Whether our statements can travel with the driver's. Pgpool-II hangs on them. */
  boolean canDefer() {
    return driver.side().isAvailable() && driver.peer().kind() != Peer.Kind.BALANCER;
  }

  /** Links must not stay open, and a pooler learns of dropped statements only from the answer. */
  boolean mustRunAlone(boolean dropsStatements) {
    boolean tracked = dropsStatements && isBehindPooler() && driver.prepares();
    return tracked || !canDefer() || findings.has(Finding.LINKS);
  }

  @Override
  public boolean isEscorting() {
    return escorts;
  }

  void startEscorting() throws SQLException {
    if (!escorts && canDefer()) {
      driver.side().install(this);
      escorts = true;
    }
  }

  boolean isBehindPooler() {
    return driver.peer().kind() == Peer.Kind.POOLER;
  }

  /** A relay may yet turn out to be a pooler, and a backend of its choice would have no tenant. */
  boolean probesBackend() {
    return namesTenant && driver.peer().kind() == Peer.Kind.RELAY;
  }

  /** Readies this for the next borrower, who has the settings that the handover aims at. */
  void begin() {
    if (isBehindPooler()) {
      carrier.begin(settingsFor(handover.wanted()));
      resetsBackend = carriesTenant;
    }
  }

  void endBorrow() {
    hasServed = true;
    isolation = null;
    begin();
  }

  void watchForResets() {
    restorer.watches = escorts && (shared || !driver.carried().isEmpty());
  }

  void setIsolation(String level) {
    isolation = level;
    if (isBehindPooler()) {
      carrier.add(DEFAULT_ISOLATION, level);
    } else {
      handover.owe(ISOLATION);
    }
  }

  /** Pays now, and waits for the answer. */
  void run() throws SQLException {
    if (escorts) {
      driver.runInStep("");
    } else if (handover.owes(FULL)) {
      runAsText(out -> pay(handover.take(~0), out));
    }
  }

  /** Resets the JDBC attributes that the server holds, and no other part of the session. */
  void runForAttributes() throws SQLException {
    if (escorts) {
      driver.side().await();
      driver.side().trySendAhead(this, out -> script.resetAttributes(sessionSettings(), out), true);
      driver.runInStep("");
    } else {
      runAsText(out -> script.resetAttributes(Map.of(), out));
    }
  }

  /** A session that we do not escort has no settings of ours, so the only value is a seed. */
  private void runAsText(Consumer<OwnStatements> statements) throws SQLException {
    StringJoiner text = new StringJoiner(";", "", ";");
    statements.accept(
        (sql, values) ->
            text.add(values.isEmpty() ? sql : sql.replace("$1", Literals.quote(values.get(0)))));
    driver.runInStep(text.toString());
  }

  /**
   * Sends those of these debts that are owed, with no wait. Any thread may call this.
   *
   * @return false if another thread is inside the driver
   */
  boolean trySendAhead(int debts) {
    // Some poolers give a backend away at its first answer, whatever else has been sent to it.
    boolean awaited = debts != COMMIT || !driver.peer().isDirect();
    return !handover.owes(debts)
        || !canDefer()
        || driver.side().trySendAhead(this, out -> pay(handover.take(debts), out), awaited);
  }

  @Override
  public boolean beforeExchange(OwnStatements out) {
    int debts = handover.takeAll() | (resetsBackend ? LIGHT : 0);
    resetsBackend = false;
    paying = debts;
    boolean idle = !driver.isInTransaction();
    if (isBehindPooler()) {
      payBehindPooler(debts, idle, out);
    } else if (idle) {
      payDirectly(debts, out);
    }
    handover.assertInvariant();
    return isBehindPooler()
        ? carrier.beforeExchange(idle, driver.isAborted()) || !driver.prepares()
        : restorer.watches;
  }

  private void payDirectly(int debts, OwnStatements out) {
    out.keepPrepared(true);
    if (probesBackend() && !out.addProbe()) {
      commitIfOwed(debts, out);
      debts &= ~COMMIT;
      inTransaction(out, script::checkBackend);
    }
    pay(debts, out);
    restorer.settle((debts & LIGHT) != 0, out);
  }

  private void payBehindPooler(int debts, boolean idle, OwnStatements out) {
    // A guard knows nothing of the plans that other clients have made on a backend, and costs more
    // than they do, since it cannot stay prepared. Only that for functions' types has no stand-in.
    int plans =
        (carrier.hasMoreThanPath() && carriesTenant) || (debts & CHECK_NAMES) != 0 ? PLANS : 0;
    int drops = plans | (carriesTenant && findings.has(Finding.PREPARES) ? STATEMENTS : 0);
    int types = carriesTenant && Namespace.of(handover.applied()).isTenants() ? CHECK_NAMES : 0;
    paying = (debts & LIGHT) == 0 ? debts : (debts | drops | types) & ~CHECK_PLANS;
    pay(paying, out);
    if (idle && (debts & LIGHT) == 0 && carriesTenant && !carrier.borrowerKeepsState()) {
      inTransaction(out, own -> script.resetSettings(drops, findings, false, own));
    } else if (idle && carrier.mayHaveLeftSettings()) {
      inTransaction(out, carrier::takeSettingsBack);
    }
  }

  private void pay(int debts, OwnStatements out) {
    boolean statementsStay = (debts & STATEMENTS) == 0 && !findings.has(Finding.PREPARES);
    out.keepPrepared(escorts && driver.peer().isDirect() && statementsStay);
    if ((debts & ~COMMIT) == 0) {
      commitIfOwed(debts, out);
      return;
    } else if ((debts & COMMIT) == 0 || !endsReadCommitted) {
      commitIfOwed(debts, out);
      out.add(ResetScript.BEGIN);
    }
    if ((debts & ~(COMMIT | ISOLATION)) != 0) {
      Findings known = findings;
      int unguarded =
          (known.guardsPlans() ? 0 : CHECK_PLANS) | (known.guardsNames() ? 0 : CHECK_NAMES);
      int parts = (debts & unguarded) == 0 ? debts : (debts & ~unguarded) | PLANS;
      script.reset(parts, known, sessionSettings(), out);
      if ((debts & ~parts & CHECK_NAMES) != 0) {
        known.typeCheck().ifPresent(out::add);
      }
      if (parts != debts && !isBehindPooler()) {
        known.checks(shared && hasServed).forEach(out::add);
      }
      handover.wroteReset();
      hasRun = true;
    }
    if ((debts & ISOLATION) != 0 && isolation != null) {
      out.add("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL " + isolation);
    }
    out.add("COMMIT");
  }

  private static void commitIfOwed(int debts, OwnStatements out) {
    if ((debts & COMMIT) != 0) {
      out.add("COMMIT");
    }
  }

  /** A guard fails with 22P02, and a statement of ours that is gone from the backend with 26000. */
  @Override
  public boolean retry(String sqlState, OwnStatements out) {
    boolean guard = sqlState.equals("22P02") && (paying & (CHECK_PLANS | CHECK_NAMES)) != 0;
    if (!guard && !sqlState.equals("26000")) {
      return false;
    }
    if (guard) {
      findings.distrust();
    } else {
      lostStatements = true;
    }
    out.add("ROLLBACK");
    if (!isBehindPooler()) {
      inTransaction(out, script::checkBackend);
    }
    pay(paying & ~COMMIT, out);
    return true;
  }

  @Override
  public void failed(String message) {
    if (message.contains(ResetScript.OTHER_BACKEND)) {
      driver.peer().suspectPooler();
    }
    facts.resetFailed(handover.applied(), message);
  }

  @Override
  public void beforeStatement(String sql, boolean simple, OwnStatements out) {
    if (isBehindPooler()) {
      carrier.beforeStatement(sql, simple, out);
    } else {
      restorer.beforeStatement(sql, sessionSettings(), out);
    }
  }

  @Override
  public boolean beforeSync(OwnStatements out) {
    if (isBehindPooler()) {
      carrier.beforeSync(out);
    } else {
      restorer.giveBack(out);
    }
    return !driver.prepares();
  }

  /** The settings that a reset has to give the session itself. */
  private Map<String, String> sessionSettings() {
    return isBehindPooler() ? Map.of() : settingsFor(handover.applied());
  }

  private Map<String, String> settingsFor(SessionSettings target) {
    if (!shared || driver.carried().isEmpty()) {
      return shared ? target.values() : driver.carried();
    }
    Map<String, String> all = new HashMap<>(driver.carried());
    all.putAll(target.values());
    return all;
  }
}
