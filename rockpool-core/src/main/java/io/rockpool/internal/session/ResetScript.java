package io.rockpool.internal.session;

import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;
import static io.rockpool.internal.target.SessionSettings.SEARCH_PATH;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.OwnStatement;
import io.rockpool.internal.sql.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the SQL of one session's resets and switches, which {@link Reset} sends.
 *
 * <p>A <em>shared</em> session logged in with neutral settings, so its target's settings must be
 * set after every reset and at every switch. A <em>direct</em> one is known to have no pooler in
 * front of it.
 */
final class ResetScript {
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

  /** How much is cleared before the session gets its target's settings. Each includes the last. */
  enum Depth {
    NOTHING,
    LIGHT,
    FULL
  }

  private final DriverConnection driver;
  private final boolean shared;
  private final String forPooler;

  /** Behind a pooler a reset loses these two, and the driver gives up if it hears other values. */
  private final List<String> neededByDriver;

  /** What the driver set after the login, and a reset therefore loses. */
  private final Map<String, String> afterLogin;

  private SessionSettings settings;

  /** The {@code SET} for the schema path of {@link #settings}, if there is one. */
  private @Nullable String setPath;

  /** {@code atLogin} has the neutral settings if the session is {@code shared}. */
  ResetScript(DriverConnection driver, SessionSettings atLogin, boolean shared, String options)
      throws SQLException {
    this.driver = driver;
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

  /** Has a shared session's statements lead to these settings from now on. */
  void aimAt(SessionSettings other, @Nullable String setOtherPath) {
    settings = other;
    setPath = setOtherPath;
  }

  /** A full reset, with none of the settings but those that the driver cannot do without. */
  List<OwnStatement> bareDiscard() {
    return Stream.concat(Stream.of("DISCARD ALL"), neededByDriver.stream())
        .map(sql -> new OwnStatement(sql, List.of(), false))
        .toList();
  }

  /** The reset and the settings. They commit, so they hold when the borrower rolls back. */
  List<OwnStatement> statements(Depth depth, boolean direct) {
    // Behind a pooler a prepared statement would stay with one backend.
    boolean reused = depth != Depth.FULL && direct;
    List<OwnStatement> statements = new ArrayList<>(12);
    Consumer<String> add = sql -> statements.add(new OwnStatement(sql, List.of(), reused));
    if (depth == Depth.FULL) {
      add.accept("DISCARD ALL");
    }
    add.accept("BEGIN");
    if (depth == Depth.LIGHT) {
      LIGHT.forEach(add);
    }
    if (depth != Depth.NOTHING && losesDefaultRole()) {
      add.accept("RESET ROLE");
    }
    // The server plans a prepared SELECT again unless it finds the path that it was planned under.
    boolean changesPath = depth == Depth.NOTHING && settings.values().containsKey(SEARCH_PATH);
    boolean reseed = depth != Depth.NOTHING;
    List<String> sets = depth == Depth.FULL || changesPath ? setCommands(reseed, direct) : null;
    if (sets != null) {
      sets.forEach(add);
    } else {
      if (changesPath) {
        add.accept("SET search_path = ''");
      }
      Assignments select = assignments(true, reseed, direct);
      if (depth == Depth.LIGHT) {
        select.add("pg_catalog.pg_advisory_unlock_all()");
      }
      statements.add(new OwnStatement(select.sql(), select.values(), reused));
    }
    add.accept("COMMIT");
    return statements;
  }

  /** The settings as one text, to follow {@code DISCARD ALL}. Each statement has its semicolon. */
  String afterDiscard(boolean reseed, boolean direct) {
    List<String> sets = setCommands(reseed, direct);
    String sql = sets != null ? String.join(";", sets) : assignments(false, reseed, direct).sql();
    return (losesDefaultRole() ? "RESET ROLE;" : "") + (sql.isEmpty() ? "" : sql + ";");
  }

  /** What {@link #afterDiscard} leaves out for a direct session. */
  String behindPooler() {
    return new Assignments(false).add(forPooler).sql();
  }

  /** Gives a shared session its settings, and does nothing else. */
  String settingsAlone() {
    return assignments(false, false, true).sql();
  }

  /** Restores the JDBC attributes that the server holds, and no other part of the session. */
  String attributes() {
    Map<String, String> own = new HashMap<>(ownSettings());
    own.keySet().retainAll(Set.of(SEARCH_PATH, APPLICATION_NAME));
    return "RESET default_transaction_isolation; RESET default_transaction_read_only; RESET search_path;"
        + " RESET application_name;"
        + new Assignments(false).setAll(own).setAll(afterLogin).add(forPooler).sql();
  }

  /**
   * Does what {@link #assignments} does, or returns null if {@code SET} cannot. The server plans no
   * {@code SET}, which makes it cheaper than the SELECT.
   */
  private @Nullable List<String> setCommands(boolean reseed, boolean direct) {
    if (!direct || driver.serverVersion() < SET_SINCE_VERSION || !afterLogin.isEmpty()) {
      return null;
    }
    List<String> sets = new ArrayList<>(3);
    for (Map.Entry<String, String> setting : ownSettings().entrySet()) {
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

  private Assignments assignments(boolean bound, boolean reseed, boolean direct) {
    Assignments select = new Assignments(bound).setAll(afterLogin).setAll(ownSettings());
    if (!shared && !direct) {
      select.add(forPooler);
    }
    // No reset clears the seed of random().
    return reseed ? select.seed(SEEDS.nextDouble()) : select;
  }

  /** The settings that the login did not give the session. */
  private Map<String, String> ownSettings() {
    return shared ? settings.values() : Map.of();
  }

  /** Until the minor releases of November 2024, resetting the session's user dropped that role. */
  private boolean losesDefaultRole() {
    return driver.serverVersion() < 170_002;
  }
}
