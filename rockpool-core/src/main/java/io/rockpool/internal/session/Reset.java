package io.rockpool.internal.session;

import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;
import static io.rockpool.internal.target.SessionSettings.SEARCH_PATH;

import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.OwnStatement;
import io.rockpool.internal.pgjdbc.Prefix;
import io.rockpool.internal.pgjdbc.SideChannel;
import io.rockpool.internal.session.ResetScript.Depth;
import io.rockpool.internal.target.SessionSettings;
import java.sql.SQLException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings one server session to the state of a fresh login for its target, with as few round trips
 * as it can. Belongs to whoever has the connection. It has three ways to send its statements:
 *
 * <ul>
 *   <li><em>Run</em>: it waits for the answer.
 *   <li><em>Send ahead</em>: it sends them now, and the answer is read at the next borrow or later.
 *   <li><em>Defer</em>: they travel with the next borrower's first statement, which spares a busy
 *       server a wake-up. The housekeeper sends them if no borrower comes.
 * </ul>
 */
final class Reset {
  /** Whether a full reset asks for the {@link Surroundings} again. */
  enum Survey {
    /** Only if they are out of date, or there may be links to close. */
    IF_DUE,
    NOW,
    /** Also whether a new login would find other names than this session. */
    WITH_LOGIN
  }

  /** Earlier servers would tell the driver the last tenant's application name after a rollback. */
  private static final int JOINS_SINCE_VERSION = 140_000;

  private final DriverConnection driver;
  private final SideChannel side;
  private final DriverCaches caches;
  private final ResetScript script;

  /** The reset in the statements that were last deferred, which may have been sent since. */
  private Depth deferred = Depth.NOTHING;

  /** Null until we have asked. */
  private @Nullable Surroundings surroundings;

  /** Whether a reset was sent ahead that {@link #finish} must confirm before the next borrow. */
  private boolean unconfirmed;

  Reset(DriverConnection driver, DriverCaches caches, ResetScript script) {
    this.driver = driver;
    this.side = driver.side();
    this.caches = caches;
    this.script = script;
  }

  SessionSettings settings() {
    return script.settings();
  }

  boolean isKnownDirect() {
    return surroundings != null && !surroundings.behindPooler();
  }

  boolean isUnconfirmed() {
    return unconfirmed;
  }

  /** Clears all but prepared statements and their plans, without waiting. */
  void light(long schemaVersion, long now) throws SQLException {
    submit(Depth.LIGHT, true, schemaVersion, now);
  }

  /** Clears everything, without waiting if it can. Returns whether the session is still of use. */
  boolean full(boolean mayDefer, long schemaVersion, long now) throws SQLException {
    if (surroundings != null && !surroundings.disconnects().isEmpty()) {
      return runFull(true, Survey.NOW, schemaVersion, now);
    }
    // The driver's types stay. Only a schema path that a hidden function had set could have misled
    // it, and the server then refuses the type, which makes the driver forget it.
    caches.forgetStatements();
    submit(Depth.FULL, mayDefer, schemaVersion, now);
    return true;
  }

  private void submit(Depth depth, boolean mayDefer, long schemaVersion, long now)
      throws SQLException {
    if (surroundings == null && depth == Depth.FULL) {
      // Under churn most connections are closed after one borrower. So the first reset frees what
      // others could wait for, and leaves all that is costly on a new backend to finish().
      side.sendAhead(script.bareDiscard(), false);
      unconfirmed = true;
      return;
    }
    withdraw();
    deferred = deferred == Depth.FULL ? deferred : depth;
    Surroundings known = current(schemaVersion, now);
    unconfirmed = known == null || known.behindPooler() || known.loginTrigger();
    if (mayDefer && !unconfirmed) {
      side.setPrefix(new Prefix(statements()));
    } else {
      side.sendAhead(statements(), !unconfirmed);
    }
  }

  /**
   * Takes back what was deferred, so that it can be sent with more. Forgets it if it has gone out.
   */
  private void withdraw() {
    if (!side.withdrawPrefix()) {
      deferred = Depth.NOTHING;
    }
  }

  /** Waits for a reset that was sent ahead, and returns whether the session is still of use. */
  boolean finish(LoginFacts facts, long schemaVersion, long now) throws SQLException {
    if (!driver.awaitOwnAnswers()) {
      return false;
    } else if (!unconfirmed) {
      return true;
    }
    unconfirmed = false;
    Surroundings known = current(schemaVersion, now);
    if (known != null) {
      return !known.loginTrigger();
    }
    return surroundings == null
        ? finishFirst(facts, schemaVersion, now)
        : survey("", false, schemaVersion, now);
  }

  /**
   * Completes the first reset. Each catalog that a new backend reads costs it about as much as a
   * query, so what an earlier session has found in the database is not asked again.
   */
  private boolean finishFirst(LoginFacts facts, long schemaVersion, long now) throws SQLException {
    String first = script.afterDiscard(true, true);
    Surroundings earlier = facts.surroundings;
    if (earlier != null
        && earlier.stamp().holds(schemaVersion, now)
        && earlier.areOrdinary()
        && !Surroundings.askForPooler(driver, first)) {
      surroundings = earlier;
      return true;
    }
    boolean usable = survey(first, false, schemaVersion, now);
    if (schemaVersion != SchemaChanges.CHANGING) {
      facts.surroundings = surroundings;
    }
    if (!isKnownDirect()) {
      driver.run(script.behindPooler());
    }
    return usable;
  }

  /**
   * Rolls back and resets in one round trip, and returns whether the session is still of use.
   *
   * @param reseed false only if the borrower cannot have seeded random(), as a new seed is costly
   */
  boolean runFull(boolean reseed, Survey survey, long schemaVersion, long now) throws SQLException {
    // What is still deferred is an earlier borrower's, whose seed is not known to be harmless.
    reseed |= side.withdrawPrefix();
    driver.awaitOwnAnswers();
    unconfirmed = false;
    side.forgetPrepared();
    caches.forgetStatements();
    caches.forgetTypes();
    String sql =
        (driver.isInTransaction() ? "ROLLBACK;" : "")
            + "DISCARD ALL;"
            + script.afterDiscard(reseed, isKnownDirect());
    Surroundings known = current(schemaVersion, now);
    // Links to other servers must be looked for and closed, unless the borrower ran only a SET,
    // which calls no function. That is the one case that needs no new seed either.
    if (survey == Survey.IF_DUE && known != null && (!reseed || known.disconnects().isEmpty())) {
      driver.run(sql);
      return !known.loginTrigger();
    }
    return survey(sql, survey == Survey.WITH_LOGIN, schemaVersion, now);
  }

  /** Takes a round trip to find out whether a pooler answers. */
  boolean findPooler(long schemaVersion, long now) throws SQLException {
    return ask("", false, schemaVersion, now).behindPooler();
  }

  private boolean survey(String first, boolean checkLogin, long schemaVersion, long now)
      throws SQLException {
    Surroundings found = ask(first, checkLogin, schemaVersion, now);
    if (!found.disconnects().isEmpty()) {
      driver.run(String.join(";", found.disconnects()));
    }
    return !found.loginTrigger() && !found.outdated();
  }

  private Surroundings ask(String first, boolean checkLogin, long schemaVersion, long now)
      throws SQLException {
    surroundings = Surroundings.ask(driver, first, checkLogin, schemaVersion, now);
    return surroundings;
  }

  private @Nullable Surroundings current(long schemaVersion, long now) {
    return surroundings != null && surroundings.stamp().holds(schemaVersion, now)
        ? surroundings
        : null;
  }

  /**
   * Switches a clean, shared session to another target.
   *
   * @param confirm whether to wait for the server's answer. If that is an error, the session falls
   *     to no tenant and stays of use
   * @param onlyQueries says later whether the switch may join the borrower's first statement
   */
  void switchTo(
      SessionSettings other, Namespace namespace, boolean confirm, BooleanSupplier onlyQueries)
      throws SQLException {
    withdraw();
    if (confirm) {
      script.aimAt(other.neutral(), null);
      // This goes first and commits, whatever becomes of the new values.
      if (side.isAvailable()) {
        side.setPrefix(new Prefix(statements()));
      } else {
        driver.run(script.settingsAlone());
      }
      driver.run(new Assignments(false).setAll(other.values()).sql());
    }
    script.aimAt(other, namespace.setPath);
    String path = other.values().get(SEARCH_PATH);
    if (path != null) {
      caches.expectPath(path);
    }
    String name = other.values().get(APPLICATION_NAME);
    if (name != null) {
      driver.assumeApplicationName(name);
    }
    if (!confirm) {
      boolean mayJoin = deferred == Depth.NOTHING && driver.serverVersion() >= JOINS_SINCE_VERSION;
      side.setPrefix(mayJoin ? new Prefix(statements(), onlyQueries) : new Prefix(statements()));
    }
  }

  /** Restores the JDBC attributes that the server holds, and no other part of the session. */
  void restoreAttributes() throws SQLException {
    driver.run(script.attributes());
  }

  private List<OwnStatement> statements() {
    return script.statements(deferred, isKnownDirect());
  }
}
