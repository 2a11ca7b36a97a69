package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.target.SessionSettings;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Brings one server session to the state of a fresh login for its target, with as few round trips
 * as it can. Belongs to whoever has the connection.
 *
 * <p>A <em>shared</em> session logged in with neutral settings, so its target's settings must be
 * set after every reset and at every switch. Those statements travel with the borrower's first one.
 */
final class Reset {
  private static final SecureRandom SEEDS = new SecureRandom();

  /** All that DISCARD ALL does but for statements, plans and advisory locks. */
  private static final List<String> LIGHT =
      List.of(
          "BEGIN",
          "CLOSE ALL",
          "SET SESSION AUTHORIZATION DEFAULT",
          "RESET ALL",
          "UNLISTEN *",
          "DISCARD TEMP",
          "DISCARD SEQUENCES");

  private final DriverConnection driver;
  private final DriverCaches caches;
  private final boolean shared;
  private final String forPooler;

  /** What the driver set after the login, and a reset therefore loses. */
  private final Map<String, String> afterLogin;

  private SessionSettings settings;

  /** Null until we have asked. */
  private @Nullable Surroundings surroundings;

  private long surroundingsAt;
  private long surroundingsVersion;

  /** Whether a reset was sent ahead that {@link #finish} must confirm before the next borrow. */
  private boolean unconfirmed;

  // What the statements that travel with the borrower's first one must do besides the settings.
  private boolean seedDue;
  private boolean deallocateDue;

  /** {@code atLogin} has the neutral settings if the session is {@code shared}. */
  Reset(
      DriverConnection driver,
      DriverCaches caches,
      SessionSettings atLogin,
      boolean shared,
      String options)
      throws SQLException {
    this.driver = driver;
    this.caches = caches;
    this.settings = atLogin;
    this.shared = shared;
    forPooler = Assignments.behindPooler(driver, atLogin, options);
    afterLogin = driver.isReadOnlyBySetting() ? Map.of(ReportedSettings.READ_ONLY, "on") : Map.of();
  }

  SessionSettings settings() {
    return settings;
  }

  boolean isUnconfirmed() {
    return unconfirmed;
  }

  /** Sends the light reset ahead. It keeps prepared statements and their plans. */
  void sendLight(long schemaVersion, long now) throws SQLException {
    List<String> statements = new ArrayList<>(LIGHT);
    List<String> items = assignments(true);
    items.add("pg_catalog.pg_advisory_unlock_all()");
    statements.addAll(afterReset(items));
    statements.add("COMMIT");
    send(statements, schemaVersion, now);
  }

  /** Sends the full reset ahead, and returns whether the session is still of use. */
  boolean sendFull(long schemaVersion, long now) throws SQLException {
    if (surroundings != null && !surroundings.disconnects().isEmpty()) {
      return runFull(true, false, schemaVersion, now);
    }
    // The driver's types stay. Only a schema path that a hidden function had set could have misled
    // it,
    // and the server then refuses the type, which makes the driver forget it.
    caches.forgetStatements();
    List<String> statements = new ArrayList<>(List.of("DISCARD ALL"));
    if (shared && driver.canPipeline()) {
      // The next borrower may be another tenant, so the settings wait until we know.
      driver.prefix(null);
      statements.addAll(afterReset(List.of()));
      send(statements, schemaVersion, now);
      seedDue = true;
      deallocateDue = false;
      driver.prefix(this::takeSwitch);
    } else {
      statements.add("BEGIN");
      statements.addAll(afterReset(assignments(true)));
      statements.add("COMMIT");
      send(statements, schemaVersion, now);
    }
    return true;
  }

  private void send(List<String> statements, long schemaVersion, long now) throws SQLException {
    Surroundings known = current(schemaVersion, now);
    unconfirmed = known == null || known.behindPooler() || known.loginTrigger();
    driver.sendAhead(statements, !unconfirmed);
  }

  /** Waits for a reset that was sent ahead, and returns whether the session is still of use. */
  boolean finish(long schemaVersion, long now) throws SQLException {
    if (!driver.awaitOwnAnswers()) {
      return false;
    } else if (!unconfirmed) {
      return true;
    }
    unconfirmed = false;
    Surroundings known = current(schemaVersion, now);
    return known != null ? !known.loginTrigger() : survey("", false, schemaVersion, now);
  }

  /**
   * Rolls back and resets in one round trip, and returns whether the session is still of use.
   *
   * @param reseed false only if the borrower cannot have seeded random(), as a new seed is costly
   * @param checkLogin whether to ask if a new login would find other names than this session
   */
  boolean runFull(boolean reseed, boolean checkLogin, long schemaVersion, long now)
      throws SQLException {
    driver.awaitOwnAnswers();
    unconfirmed = false;
    caches.forgetStatements();
    caches.forgetTypes();
    List<String> statements =
        new ArrayList<>(
            driver.isInTransaction() ? List.of("ROLLBACK", "DISCARD ALL") : List.of("DISCARD ALL"));
    statements.addAll(afterReset(assignments(reseed)));
    Surroundings known = current(schemaVersion, now);
    if (!reseed && !checkLogin && known != null) {
      // One SET calls no function, so it cannot have opened a connection to another server.
      driver.run(String.join(";", statements));
      return !known.loginTrigger();
    }
    return survey(String.join(";", statements) + ";", checkLogin, schemaVersion, now);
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
    Surroundings found =
        Surroundings.of(driver.run(first + Surroundings.query(driver, checkLogin)));
    surroundings = found;
    surroundingsAt = now;
    surroundingsVersion = schemaVersion;
    return found;
  }

  /** The surroundings are trusted for as long as a proof is. */
  private @Nullable Surroundings current(long schemaVersion, long now) {
    boolean holds = surroundingsVersion == schemaVersion && now - surroundingsAt < Proof.LIFE_NANOS;
    return holds ? surroundings : null;
  }

  /**
   * Switches a clean, shared session to another target, with the borrower's first statement.
   *
   * @param dropStatements whether there are statements whose names may now mean other objects
   */
  void switchTo(SessionSettings other, boolean dropStatements) throws SQLException {
    settings = other;
    if (dropStatements) {
      caches.forgetStatements();
      deallocateDue = true;
    }
    String name = other.values().get(SessionSettings.APPLICATION_NAME);
    if (name != null) {
      driver.assumeApplicationName(name);
    }
    driver.prefix(this::takeSwitch);
  }

  /** Carries the switch out now. If the server rejects a value, the session falls to no tenant. */
  void runSwitch() throws SQLException {
    driver.prefix(null);
    try {
      driver.run(String.join(";", takeSwitch()));
    } catch (SQLException e) {
      if (!driver.isClosed()) {
        driver.rollBack();
        seedDue = true;
        switchTo(settings.neutral(), true);
      }
      throw e;
    }
  }

  /** They commit by themselves, so the settings hold when the borrower rolls back. */
  private List<String> takeSwitch() {
    String select = "SELECT " + String.join(", ", assignments(seedDue));
    List<String> statements =
        deallocateDue
            ? List.of("BEGIN", "DEALLOCATE ALL", select, "COMMIT")
            : List.of("BEGIN", select, "COMMIT");
    seedDue = false;
    deallocateDue = false;
    return statements;
  }

  /** Restores the JDBC attributes that the server holds, and no other part of the session. */
  void restoreAttributes() throws SQLException {
    Map<String, String> own = new HashMap<>(shared ? settings.values() : Map.of());
    own.keySet().retainAll(Set.of(SessionSettings.SEARCH_PATH, SessionSettings.APPLICATION_NAME));
    own.putAll(afterLogin);
    List<String> items = Assignments.of(own);
    items.add(forPooler);
    driver.run(
        "RESET default_transaction_isolation; RESET default_transaction_read_only; RESET search_path;"
            + " RESET application_name; SELECT "
            + String.join(", ", items));
  }

  /** What follows DISCARD ALL or RESET ALL. */
  private List<String> afterReset(List<String> items) {
    List<String> statements = new ArrayList<>(2);
    if (driver.serverVersion() < 170_002) {
      // Until the minor releases of November 2024, resetting the session's user dropped its default
      // role.
      statements.add("RESET ROLE");
    }
    if (!items.isEmpty()) {
      statements.add("SELECT " + String.join(", ", items));
    }
    return statements;
  }

  private List<String> assignments(boolean reseed) {
    List<String> items = Assignments.of(afterLogin);
    if (shared) {
      items.addAll(Assignments.of(settings.values()));
    } else if (surroundings == null || surroundings.behindPooler()) {
      items.add(forPooler);
    }
    if (reseed) {
      // No reset clears the seed of random(). SET would fill pg_stat_statements with its values.
      items.add("pg_catalog.setseed(" + SEEDS.nextDouble() + ")");
    }
    return items;
  }
}
