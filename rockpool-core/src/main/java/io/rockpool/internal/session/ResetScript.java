package io.rockpool.internal.session;

import static io.rockpool.internal.session.Handover.CHECK_NAMES;
import static io.rockpool.internal.session.Handover.CHECK_PLANS;
import static io.rockpool.internal.session.Handover.PLANS;
import static io.rockpool.internal.session.Handover.STATEMENTS;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.Escort;
import io.rockpool.internal.pgjdbc.OwnStatements;
import io.rockpool.internal.pgjdbc.Peer;
import io.rockpool.internal.survey.Finding;
import io.rockpool.internal.survey.Findings;
import io.rockpool.internal.target.Literals;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the SQL of one session's resets, which {@link Reset} orders. Needs the driver's lock. */
final class ResetScript {
  /** A default of SERIALIZABLE, which a borrower may have left, could make our statements wait. */
  static final String BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED";

  static final String OTHER_BACKEND = Escort.OWN_ERROR + "a pooler has changed the backend";

  /** In these templates, {@code #n} is a setting's name and {@code #v} its value. */
  static final String SET = "pg_catalog.set_config(#n, #v, false)";

  static final String LOCAL = "pg_catalog.set_config(#n, #v, true)";

  /** Whether a setting has the value that RESET gives it. */
  private static final String IS_RESET =
      """
      coalesce((SELECT setting = reset_val FROM pg_catalog.pg_settings WHERE pg_catalog.lower(name) = #n),
        pg_catalog.current_setting(#n, true) = CASE #n WHEN 'role' THEN 'none' ELSE '' END, true)""";

  /** A pooler applies these with SET for any client, so a reset loses them. */
  private static final List<String> TRACKED =
      List.of("client_encoding", "DateStyle", "TimeZone", "application_name");

  /** The minor releases of November 2024, by their major version. */
  private static final Map<Integer, Integer> FIXED_IN = Map.of(13, 18, 14, 15, 15, 10, 16, 6);

  private static final SecureRandom SEEDS = new SecureRandom();

  /** Seeds are drawn many at a time, since each draw takes a lock that all sessions share. */
  private final ByteBuffer seeds = ByteBuffer.allocate(64 * Long.BYTES).limit(0);

  private final DriverConnection driver;
  private final Map<String, String> tracked = new HashMap<>();
  private final boolean readOnlyBySetting;

  /** The light reset's SELECT by the guards in it, as built for {@link #selectsFor}. */
  private final @Nullable String[] selects = new String[4];

  private @Nullable Findings selectsFor;

  ResetScript(DriverConnection driver) throws SQLException {
    this.driver = driver;
    readOnlyBySetting = driver.isReadOnlyBySetting();
    for (String name : TRACKED) {
      tracked.compute(name, (same, none) -> driver.reportedSettings().get(name));
    }
  }

  /** What DISCARD ALL does, in the parts that are owed, and then the settings. */
  void reset(int debts, Findings findings, Map<String, String> settings, OwnStatements out) {
    out.add("UNLISTEN *");
    resetSettings(debts, findings, !findings.has(Finding.CACHED_SEQUENCE), out);
    List<String> values = valuesOf(settings);
    // No reset clears the seed of random(), which a borrower may have chosen.
    if (!seeds.hasRemaining()) {
      SEEDS.nextBytes(seeds.clear().array());
    }
    values.add("0." + (seeds.getLong() >>> 1));
    out.add(select(debts, findings, settings.size()), values);
  }

  /** The part of a reset that can change what another statement reads. */
  void resetSettings(int debts, Findings findings, boolean sequences, OwnStatements out) {
    if ((debts & STATEMENTS) != 0) {
      out.add("DEALLOCATE ALL");
    }
    out.add("CLOSE ALL");
    out.add("SET SESSION AUTHORIZATION DEFAULT");
    int version = driver.serverVersion();
    if (version < 170_002 && version % 10_000 < FIXED_IN.getOrDefault(version / 10_000, 99)) {
      // Until those releases, that statement dropped the login's default role.
      out.add("RESET ROLE");
    }
    out.add("RESET ALL");
    StringJoiner block = new StringJoiner("; ", "DO 'BEGIN ", "; END'");
    // PgDog answers DISCARD itself, and the backend would never see it.
    boolean hides = driver.peer().kind() == Peer.Kind.POOLER;
    Consumer<String> discard = hides ? block::add : out::add;
    discard.accept("DISCARD TEMP");
    if (sequences) {
      discard.accept("DISCARD SEQUENCES");
    }
    if ((debts & PLANS) != 0) {
      discard.accept("DISCARD PLANS");
    }
    if (hides) {
      out.add(block.toString());
    }
    restoreLogin(out);
    findings.disconnects().forEach(out::add);
  }

  /** Resets the JDBC attributes that the server holds, and no other part of the session. */
  void resetAttributes(Map<String, String> settings, OwnStatements out) {
    out.add("RESET default_transaction_isolation");
    out.add("RESET default_transaction_read_only");
    out.add("RESET search_path");
    out.add("RESET application_name");
    restoreLogin(out);
    restore(SET, settings, out);
  }

  private void restoreLogin(OwnStatements out) {
    if (!driver.peer().isDirect()) {
      tracked.forEach((name, value) -> out.add("SET " + name + " = " + Literals.quote(value)));
    }
    if (readOnlyBySetting) {
      out.add("SET " + DriverConnection.READ_ONLY + " = on");
    }
  }

  /** Evaluates the template for those settings that a RESET has taken. */
  static void restore(String template, Map<String, String> settings, OwnStatements out) {
    if (!settings.isEmpty()) {
      assign("CASE WHEN " + IS_RESET + " THEN " + template + " END", settings, out);
    }
  }

  /** Ours commit by themselves, so that they hold when the borrower rolls back. */
  static void inTransaction(OwnStatements out, Consumer<OwnStatements> statements) {
    out.add(BEGIN);
    statements.accept(out);
    out.add("COMMIT");
  }

  /** Fails unless the backend is the one that we logged in to. */
  void checkBackend(OwnStatements out) {
    out.add(
        "SELECT pg_catalog.concat('%s (now ', pid, ').')::int FROM pg_catalog.pg_backend_pid() pid WHERE pid <> %s"
            .formatted(OTHER_BACKEND, driver.backendPid()));
  }

  /** Evaluates the template for each setting. Names and values stay data, whatever they hold. */
  static void assign(String template, Map<String, String> settings, OwnStatements out) {
    if (!settings.isEmpty()) {
      out.add(items(template, settings.size()).toString(), valuesOf(settings));
    }
  }

  private String select(int debts, Findings findings, int settings) {
    if (!findings.equals(selectsFor)) {
      selectsFor = findings;
      Arrays.fill(selects, null);
    }
    boolean plans = (debts & CHECK_PLANS) != 0;
    boolean names = (debts & CHECK_NAMES) != 0;
    int index = (plans ? 1 : 0) + (names ? 2 : 0);
    String select = selects[index];
    if (select == null) {
      StringJoiner items = items(SET, settings);
      items.add("pg_catalog.setseed($" + (2 * settings + 1) + ")");
      items.add("pg_catalog.pg_advisory_unlock_all()");
      findings.guards(plans, names, driver.peer().kind() != Peer.Kind.POOLER).forEach(items::add);
      select = items.toString();
      selects[index] = select;
    }
    return select;
  }

  /** The server would otherwise send each value back. */
  private static StringJoiner items(String template, int count) {
    StringJoiner items = new StringJoiner(", ", "SELECT ", "");
    for (int i = 1; i <= count; i++) {
      items.add(template.replace("#n", "$" + (2 * i - 1)).replace("#v", "$" + 2 * i) + " IS NULL");
    }
    return items;
  }

  private static List<String> valuesOf(Map<String, String> settings) {
    List<String> values = new ArrayList<>(2 * settings.size() + 1);
    settings.forEach(
        (name, value) -> {
          values.add(name);
          values.add(value);
        });
    return values;
  }
}
