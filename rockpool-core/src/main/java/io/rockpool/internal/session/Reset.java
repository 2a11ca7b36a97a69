package io.rockpool.internal.session;

import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;
import static io.rockpool.internal.target.SessionSettings.SEARCH_PATH;

import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.OwnStatement;
import io.rockpool.internal.pgjdbc.SideChannel;
import io.rockpool.internal.sql.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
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
 *
 * <p>A <em>shared</em> session logged in with neutral settings, so its target's settings must be
 * set after every reset and at every switch.
 */
final class Reset {
  private static final SecureRandom SEEDS = new SecureRandom();

  /** Before this version, each value of a SET would take an entry in pg_stat_statements. */
  private static final int SET_SINCE_VERSION = 180_000;

  /** All that DISCARD ALL does but for statements, plans and advisory locks. */
  private static final List<String> LIGHT =
      List.of(
          "CLOSE ALL",
          "SET SESSION AUTHORIZATION DEFAULT",
          "RESET ALL",
          "UNLISTEN *",
          "DISCARD TEMP",
          "DISCARD SEQUENCES");

  /** What has to be done besides giving the session its target's settings. */
  private enum Work {
    LIGHT_RESET,
    FULL_RESET
  }

  /** Whether a full reset asks for the {@link Surroundings} again. */
  enum Survey {
    /** Only if they are out of date, or there may be links to close. */
    IF_DUE,
    NOW,
    /** Also whether a new login would find other names than this session. */
    WITH_LOGIN
  }

  private final DriverConnection driver;
  private final SideChannel side;
  private final DriverCaches caches;
  private final boolean shared;
  private final String forPooler;

  /** Behind a pooler a reset loses these two, and the driver gives up if it hears other values. */
  private final List<String> neededByDriver;

  /** What the driver set after the login, and a reset therefore loses. */
  private final Map<String, String> afterLogin;

  /** The work in the statements that were last deferred, which may have been sent since. */
  private final Set<Work> deferred = EnumSet.noneOf(Work.class);

  private SessionSettings settings;

  /** The {@code SET} for the schema path of {@link #settings}, if there is one. */
  private @Nullable String setPath;

  /** Null until we have asked. */
  private @Nullable Surroundings surroundings;

  /** Whether a reset was sent ahead that {@link #finish} must confirm before the next borrow. */
  private boolean unconfirmed;

  /** {@code atLogin} has the neutral settings if the session is {@code shared}. */
  Reset(
      DriverConnection driver,
      DriverCaches caches,
      SessionSettings atLogin,
      boolean shared,
      String options)
      throws SQLException {
    this.driver = driver;
    this.side = driver.side();
    this.caches = caches;
    this.settings = atLogin;
    this.shared = shared;
    forPooler = Assignments.behindPooler(driver, atLogin, options);
    neededByDriver =
        driver.reportedSettings().entrySet().stream()
            .filter(setting -> Set.of("client_encoding", "DateStyle").contains(setting.getKey()))
            .map(setting -> "SET " + setting.getKey() + " = " + Literals.quote(setting.getValue()))
            .toList();
    afterLogin = driver.isReadOnlyBySetting() ? Map.of(ReportedSettings.READ_ONLY, "on") : Map.of();
  }

  SessionSettings settings() {
    return settings;
  }

  boolean isKnownDirect() {
    return surroundings != null && !surroundings.behindPooler();
  }

  boolean isUnconfirmed() {
    return unconfirmed;
  }

  /** Clears all but prepared statements and their plans, without waiting. */
  void light(long schemaVersion, long now) throws SQLException {
    submit(Work.LIGHT_RESET, true, schemaVersion, now);
  }

  /** Clears everything, without waiting if it can. Returns whether the session is still of use. */
  boolean full(boolean mayDefer, long schemaVersion, long now) throws SQLException {
    if (surroundings != null && !surroundings.disconnects().isEmpty()) {
      return runFull(true, Survey.NOW, schemaVersion, now);
    }
    // The driver's types stay. Only a schema path that a hidden function had set could have misled
    // it, and the server then refuses the type, which makes the driver forget it.
    caches.forgetStatements();
    submit(Work.FULL_RESET, mayDefer, schemaVersion, now);
    return true;
  }

  private void submit(Work work, boolean mayDefer, long schemaVersion, long now)
      throws SQLException {
    if (surroundings == null && work == Work.FULL_RESET) {
      // Under churn most connections are closed after one borrower. So the first reset frees what
      // others could wait for, and leaves all that is costly on a new backend to finish().
      side.sendAhead(
          Stream.concat(Stream.of("DISCARD ALL"), neededByDriver.stream())
              .map(sql -> new OwnStatement(sql, List.of(), false))
              .toList(),
          false);
      unconfirmed = true;
      return;
    }
    withdraw();
    deferred.add(work);
    Surroundings known = current(schemaVersion, now);
    unconfirmed = known == null || known.behindPooler() || known.loginTrigger();
    if (mayDefer && !unconfirmed) {
      side.setPrefix(statements());
    } else {
      side.sendAhead(statements(), !unconfirmed);
    }
  }

  /**
   * Takes back what was deferred, so that it can be sent with more. Forgets it if it has gone out.
   */
  private void withdraw() {
    if (!side.withdrawPrefix()) {
      deferred.clear();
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
    String first = afterDiscard(true, true);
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
      driver.run(new Assignments(false).add(forPooler).sql());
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
            + afterDiscard(reseed, isKnownDirect());
    Surroundings known = current(schemaVersion, now);
    // One SET calls no function, so it cannot have opened a connection to another server.
    if (survey == Survey.IF_DUE && known != null && (!reseed || known.disconnects().isEmpty())) {
      driver.run(sql);
      return !known.loginTrigger();
    }
    return survey(sql, survey == Survey.WITH_LOGIN, schemaVersion, now);
  }

  /** {@code direct} leaves out what only a session behind a pooler needs. */
  private String afterDiscard(boolean reseed, boolean direct) {
    List<String> sets = direct ? setCommands(reseed) : null;
    String sql = sets != null ? String.join(";", sets) : assignments(false, reseed, direct).sql();
    return (losesDefaultRole() ? "RESET ROLE;" : "") + (sql.isEmpty() ? "" : sql + ";");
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
   */
  void switchTo(SessionSettings other, Namespace namespace, boolean confirm) throws SQLException {
    withdraw();
    if (confirm) {
      settings = other.neutral();
      setPath = null;
      // This goes first and commits, whatever becomes of the new values.
      if (side.isAvailable()) {
        side.setPrefix(statements());
      } else {
        driver.run(assignments(false, false, true).sql());
      }
      driver.run(new Assignments(false).setAll(other.values()).sql());
    }
    settings = other;
    setPath = namespace.setPath;
    String name = other.values().get(APPLICATION_NAME);
    if (name != null) {
      driver.assumeApplicationName(name);
    }
    String path = other.values().get(SEARCH_PATH);
    if (path != null) {
      caches.expectPath(path);
    }
    if (!confirm) {
      side.setPrefix(statements());
    }
  }

  /** The deferred work and the settings. They commit, so they hold when the borrower rolls back. */
  private List<OwnStatement> statements() {
    boolean full = deferred.contains(Work.FULL_RESET);
    boolean light = !full && deferred.contains(Work.LIGHT_RESET);
    // Behind a pooler a prepared statement would stay with one backend.
    boolean reused = !full && isKnownDirect();
    List<OwnStatement> statements = new ArrayList<>(12);
    Consumer<String> add = sql -> statements.add(new OwnStatement(sql, List.of(), reused));
    if (full) {
      add.accept("DISCARD ALL");
    }
    add.accept("BEGIN");
    if (light) {
      LIGHT.forEach(add);
    }
    if ((full || light) && losesDefaultRole()) {
      add.accept("RESET ROLE");
    }
    boolean setsPath = !full && !light && settings.values().containsKey(SEARCH_PATH);
    List<String> sets = (full || setsPath) && isKnownDirect() ? setCommands(full) : null;
    if (sets != null) {
      sets.forEach(add);
    } else {
      if (setsPath) {
        // The server plans the SELECT again unless it finds the path that it was planned under.
        add.accept("SET search_path = ''");
      }
      Assignments select = assignments(true, full || light, isKnownDirect());
      if (light) {
        select.add("pg_catalog.pg_advisory_unlock_all()");
      }
      statements.add(new OwnStatement(select.sql(), select.values(), reused));
    }
    add.accept("COMMIT");
    return statements;
  }

  /**
   * Does what {@link #assignments} does for a direct session, or returns null if {@code SET}
   * cannot. The server plans no {@code SET}, which makes it cheaper than the SELECT.
   */
  private @Nullable List<String> setCommands(boolean reseed) {
    if (driver.serverVersion() < SET_SINCE_VERSION || !afterLogin.isEmpty()) {
      return null;
    }
    List<String> sets = new ArrayList<>(3);
    for (var setting : (shared ? settings : SessionSettings.NONE).values().entrySet()) {
      String set =
          switch (setting.getKey()) {
            case SEARCH_PATH -> setPath;
            case APPLICATION_NAME -> "SET application_name = " + Literals.quote(setting.getValue());
            // A custom setting may hold a secret, which must not be part of a statement's text.
            default -> null;
          };
      if (set == null) {
        return null;
      }
      sets.add(set);
    }
    if (reseed) {
      sets.add("SET seed = " + SEEDS.nextDouble());
    }
    return sets;
  }

  /** Restores the JDBC attributes that the server holds, and no other part of the session. */
  void restoreAttributes() throws SQLException {
    Map<String, String> own = new HashMap<>(shared ? settings.values() : Map.of());
    own.keySet().retainAll(Set.of(SEARCH_PATH, APPLICATION_NAME));
    driver.run(
        "RESET default_transaction_isolation; RESET default_transaction_read_only; RESET search_path;"
            + " RESET application_name;"
            + new Assignments(false).setAll(own).setAll(afterLogin).add(forPooler).sql());
  }

  /** Until the minor releases of November 2024, resetting the session's user dropped that role. */
  private boolean losesDefaultRole() {
    return driver.serverVersion() < 170_002;
  }

  private Assignments assignments(boolean bound, boolean reseed, boolean direct) {
    Assignments select = new Assignments(bound).setAll(afterLogin);
    if (shared) {
      select.setAll(settings.values());
    } else if (!direct) {
      select.add(forPooler);
    }
    // No reset clears the seed of random().
    return reseed ? select.seed(SEEDS.nextDouble()) : select;
  }
}
