package io.rockpool.internal.session;

import static io.rockpool.internal.pgjdbc.DriverConnection.READ_ONLY;
import static io.rockpool.internal.session.ResetScript.LOCAL;
import static io.rockpool.internal.target.SessionSettings.ROLE;
import static io.rockpool.internal.target.SessionSettings.SEARCH_PATH;

import io.rockpool.internal.pgjdbc.Escort;
import io.rockpool.internal.pgjdbc.OwnStatements;
import io.rockpool.internal.sql.Lexer;
import io.rockpool.internal.sql.Resets;
import io.rockpool.internal.sql.Tokens;
import io.rockpool.internal.sql.TransactionControl;
import io.rockpool.internal.sql.Vocabulary;
import io.rockpool.internal.target.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each transaction behind a pooler its settings, as local ones in front of its first query.
 * They end with the transaction, so the backend keeps nothing for its next client. Belongs to the
 * borrower's calls, which the driver's lock orders.
 */
final class Carrier {
  private static final String UNSET = "pg_catalog.set_config(#n, NULL, false)";

  /** Marks a backend on which this borrower has set one of the settings itself. */
  private static final String OWNER = "rockpool.borrower";

  /** Statements that start with these may commit, or refuse to run in a transaction. */
  private static final Set<String> OUTSIDE =
      Vocabulary.of("call cluster discard do reindex vacuum");

  private static final Set<String> DDL = Vocabulary.of("alter create drop");
  private static final Set<String> DDL_OUTSIDE =
      Vocabulary.of("concurrently database subscription system tablespace");

  /** These take no snapshot, so the borrower may still choose an isolation level after them. */
  private static final Set<String> WITHOUT_SNAPSHOT = Vocabulary.of("lock set show");

  private static final Set<String> QUERIES = Vocabulary.of("delete insert select update with");

  /** Other words by which a text can reach one of the settings. */
  private static final Set<String> OTHER_NAMES = Set.of("schema", "set_config", "zone", "show all");

  private static final String NO_COPY =
      "SELECT '"
          + Escort.OWN_ERROR
          + "behind a pooler, COPY needs a transaction. Call setAutoCommit(false) first.'::int";

  private Map<String, String> settings = Map.of();

  // These describe the borrower. One that sets session state relies on a pooler in session mode.
  private boolean setsState;
  private boolean keepsState;
  private String owner = "";

  // These describe the transaction, as far as the statements that were sent tell.
  private boolean inBlock;
  private boolean aborted;
  private boolean hasModes;
  private boolean hasSettings;
  private Map<String, String> taken = Map.of();

  /** Whether the session itself has the settings, for a statement that needs them there. */
  private boolean sessionWide;

  private boolean wasSessionWide;
  private boolean mayHaveLeft;

  void begin(Map<String, String> targets) {
    settings = targets;
    setsState = false;
    keepsState = false;
    owner = "";
  }

  void add(String name, String value) {
    settings = new HashMap<>(settings);
    settings.put(name, value);
  }

  /** Notes a text that may set session state, which is null if we cannot see it. */
  void setsState(@Nullable String sql) {
    setsState = true;
    if (owner.isEmpty() && !settings.isEmpty() && (sql == null || mayNameASetting(sql))) {
      owner = UUID.randomUUID().toString();
      hasSettings = false;
    }
  }

  private boolean mayNameASetting(String sql) {
    String text = sql.toLowerCase(Locale.ROOT);
    return Stream.concat(OTHER_NAMES.stream(), settings.keySet().stream()).anyMatch(text::contains);
  }

  boolean borrowerKeepsState() {
    return keepsState;
  }

  boolean hasMoreThanPath() {
    return settings.size() > (settings.containsKey(SEARCH_PATH) ? 1 : 0);
  }

  /** After an error the server has skipped what would have taken session-wide settings back. */
  void failed() {
    mayHaveLeft |= wasSessionWide;
  }

  boolean mayHaveLeftSettings() {
    return mayHaveLeft;
  }

  /** Returns whether there is anything to carry. */
  boolean beforeExchange(boolean idle, boolean isAborted) {
    keepsState = setsState;
    inBlock = !idle;
    aborted = isAborted;
    if (idle) {
      endTransaction();
      sessionWide = false;
      wasSessionWide = false;
      mayHaveLeft = false;
    }
    return !settings.isEmpty();
  }

  private void endTransaction() {
    hasModes = false;
    hasSettings = false;
    taken = Map.of();
  }

  void beforeStatement(String sql, boolean simple, OwnStatements out) {
    // The driver checks a connection with an empty simple query, which needs no tenant.
    if (settings.isEmpty() || (simple && sql.isEmpty())) {
      return;
    }
    Lexer start = new Lexer(sql, true);
    boolean query = start.next() && start.token().isOneOf(QUERIES);
    Tokens words = new Tokens(query ? "" : sql);
    if (words.get(0).is("begin")
        || words.get(0).is("start")
        || (words.get(0).is("set") && words.get(1).is("transaction"))) {
      inBlock |= !words.get(0).is("set");
      hasModes |= mentions(words, Set.of("isolation"));
    } else if (!query && TransactionControl.endsTransaction(sql, true)) {
      giveBack(out);
      endTransaction();
      aborted = false;
      inBlock = mentions(words, Set.of("chain")) && !mentions(words, Set.of("no"));
    } else if (aborted) {
      aborted = !words.get(0).is("rollback");
    } else {
      giveBack(out);
      boolean outside =
          words.get(0).isOneOf(OUTSIDE)
              || (words.get(0).isOneOf(DDL) && mentions(words, DDL_OUTSIDE));
      if (!inBlock && simple) {
        out.add(NO_COPY); // No Sync follows it, before which the settings could be taken back.
      } else if (!inBlock && outside && !sessionWide) {
        setSessionWide(out);
      } else if (!hasSettings && !sessionWide) {
        setLocally(words.get(0).isOneOf(WITHOUT_SNAPSHOT) && !mayNameASetting(sql), out);
      }
      taken = new Resets(sql).among(settings);
    }
  }

  private static boolean mentions(Tokens words, Set<String> any) {
    return IntStream.range(0, words.size()).anyMatch(i -> words.get(i).isOneOf(any));
  }

  private void giveBack(OwnStatements out) {
    if (!aborted) {
      ResetScript.restore(sessionWide ? ResetScript.SET : LOCAL, taken, out);
    }
    taken = Map.of();
  }

  /** Our SELECT takes the transaction's snapshot, and the SETs that can stand in for it do not. */
  private void setLocally(boolean beforeSnapshot, OwnStatements out) {
    String level = settings.get(Reset.DEFAULT_ISOLATION);
    if (level != null && !hasModes) {
      out.add("SET LOCAL transaction_isolation = " + Literals.quote(level));
    }
    String readOnly = settings.get(READ_ONLY);
    if (readOnly != null && readOnly.matches("(?i)on|t.*|y.*|1")) {
      out.add("SET LOCAL transaction_read_only = on");
    }
    hasModes = true;
    if (!beforeSnapshot || !owner.isEmpty()) {
      assign(LOCAL, out);
      hasSettings = true;
      return;
    }
    if (settings.containsKey(SEARCH_PATH)) {
      List<String> path = SessionSettings.schemasOf(settings.get(SEARCH_PATH));
      String quoted = String.join(",", path.stream().map(Literals::quote).toList());
      out.add("SET LOCAL search_path = " + (path.isEmpty() ? "''" : quoted));
    }
    if (settings.containsKey(ROLE)) {
      out.add("SET LOCAL ROLE " + Literals.quote(settings.get(ROLE)));
    }
  }

  /** No Sync comes between this and {@link #beforeSync}, so no other client gets the backend. */
  private void setSessionWide(OwnStatements out) {
    boolean startsTransaction = !hasSettings;
    if (startsTransaction) {
      out.add(ResetScript.BEGIN);
    }
    assign(ResetScript.SET, out);
    if (startsTransaction) {
      out.add("COMMIT");
    }
    sessionWide = true;
    wasSessionWide = true;
  }

  /** What the borrower has set for its session wins, but only on the backend that still has it. */
  private void assign(String template, OwnStatements out) {
    if (owner.isEmpty()) {
      ResetScript.assign(template, settings, out);
      return;
    }
    String isOthers = "pg_catalog.current_setting('%s', true) IS DISTINCT FROM '%s'";
    ResetScript.assign(
        "CASE WHEN %s THEN pg_catalog.concat(%s, #v::text) END"
            .formatted(isOthers.formatted(OWNER, owner), UNSET),
        settings,
        out);
    ResetScript.assign(ResetScript.SET, Map.of(OWNER, owner), out);
    ResetScript.restore(template, settings, out);
  }

  void beforeSync(OwnStatements out) {
    if (sessionWide && !aborted) {
      takeSettingsBack(out);
      sessionWide = false;
      hasSettings = true;
    }
  }

  /** Makes them local again, since deferred triggers will still need them. */
  void takeSettingsBack(OwnStatements out) {
    String isOurs = owner.isEmpty() ? "true" : "pg_catalog.current_setting(#n, true) = #v";
    ResetScript.assign(
        "CASE WHEN %s THEN pg_catalog.concat(%s, %s) END".formatted(isOurs, UNSET, LOCAL),
        settings,
        out);
  }
}
