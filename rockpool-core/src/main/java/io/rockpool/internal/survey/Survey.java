package io.rockpool.internal.survey;

import static java.util.Comparator.naturalOrder;
import static java.util.function.BinaryOperator.minBy;
import static java.util.stream.Collectors.joining;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.pgjdbc.Escort;
import io.rockpool.internal.sql.Vocabulary;
import io.rockpool.internal.survey.Findings.Details;
import io.rockpool.internal.target.Literals;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Asks the catalog for what a reset cannot clear. The questions are in {@code survey.sql}. Needs a
 * session with no open transaction, and takes no lock that would hold a migration up.
 */
public final class Survey {
  /** A guard that reads more functions would cost as much as dropping the plans. */
  private static final int MOST_WATCHED = 2000;

  private static final Map<String, String> QUESTIONS = readQuestions();

  /** The message of each check that fails a request ends with this. */
  static final String FAILED_CHECK = "Try again";

  static final String LEFT_STATEMENTS =
      Escort.OWN_ERROR + "a function has left prepared statements";

  /** Fails if the session has a statement that SQL has prepared, rather than the driver. */
  static final String STATEMENT_CHECK = question("statement check", LEFT_STATEMENTS);

  static final String LINK_CHECK = question("link check", Escort.OWN_ERROR);

  /**
   * How the catalog stood before its details were read.
   *
   * @param inOrder whether every object yet to appear will have a higher OID than these highest
   *     ones
   * @param functionsSum changes with any function
   * @param domainsSum the answer to {@link #foldedDomains}, or 0
   * @param checksSum changes with any domain's check
   */
  private record Marks(
      long function,
      long table,
      long type,
      boolean inOrder,
      long functionsSum,
      long domainsSum,
      long checksSum) {}

  private final DriverConnection driver;
  private final Set<String> laterSchemas;

  /** By {@link System#nanoTime}. */
  private final long deadline;

  Survey(DriverConnection driver, Set<String> laterSchemas, long nanos) {
    this.driver = driver;
    this.laterSchemas = laterSchemas;
    deadline = System.nanoTime() + nanos;
  }

  /**
   * @param thorough whether to ask the costly questions too
   * @param last their latest answers, which stand if the catalog has not changed
   */
  Findings run(boolean thorough, @Nullable Details last, Changes changes) throws SQLException {
    long version = changes.version();
    Map<Finding, String> found = new EnumMap<>(Finding.class);
    List<String> disconnects = new ArrayList<>();
    Details details = null;
    try {
      String more = driver.serverVersion() < 170_000 ? "" : " " + question("login trigger");
      note(driver.rows(question("basics") + more), found);
    } catch (SQLException e) {
      giveUp(e, found);
      found.put(Finding.NO_RESET, "a query on the catalog");
    }
    try {
      if (found.containsKey(Finding.LINKS)) {
        ask(question("links")).forEach(row -> disconnects.add(row.get(0)));
      }
      if (thorough || found.containsKey(Finding.LOGIN_TRIGGER)) {
        List<String> state =
            ask(question("fingerprint", array(laterSchemas), foldedDomains())).get(0);
        Marks marks = marksIn(state, found);
        String fingerprint = state + " " + laterSchemas + marks.inOrder;
        boolean same = last != null && last.fingerprint().equals(fingerprint);
        if (!same || changes.hasCopiedColumns()) {
          changes.noteCopiedColumns(Long.parseLong(ask(question("copied columns")).get(0).get(0)));
        }
        details = same ? last : read(fingerprint, marks);
      }
    } catch (SQLException e) {
      giveUp(e, found);
      if (found.containsKey(Finding.LINKS) && disconnects.isEmpty()) {
        found.put(Finding.NO_RESET, "a query on the catalog");
      }
      // The guards of the last answers still show what has changed since.
      Findings stale = new Findings(found, disconnects, last, version);
      stale.distrust();
      return stale;
    }
    return new Findings(found, disconnects, details, version);
  }

  /** Whether a function may have copied a column's type, which it keeps while its backend lives. */
  public static boolean findsCopiedTypes(DriverConnection driver) throws SQLException {
    return !driver.run(question("copied types")).isEmpty();
  }

  /** Whether a new login would get another schema path than this session has. */
  public static boolean findsNewPath(DriverConnection driver) throws SQLException {
    return driver.run(question("new path")).contains("outdated");
  }

  private Marks marksIn(List<String> state, Map<Finding, String> found) throws SQLException {
    List<Long> highest = state.subList(0, 3).stream().map(Long::valueOf).toList();
    boolean inOrder =
        hasNotWrapped(Collections.max(highest), state.get(5).equals("t"), found)
            && state.get(3).equals("f");
    return new Marks(
        highest.get(0),
        highest.get(1),
        highest.get(2),
        inOrder,
        Long.parseLong(state.get(4)),
        Long.parseLong(state.get(6)),
        Long.parseLong(state.get(7)));
  }

  /** A counter that we cannot read may have wrapped around. */
  private boolean hasNotWrapped(long highest, boolean mayAsk, Map<Finding, String> found)
      throws SQLException {
    try {
      if (mayAsk) {
        note(ask(question("wrapped OIDs", highest)), found);
        return !found.containsKey(Finding.WRAPPED_OIDS);
      }
    } catch (SQLException e) {
      // A provider may have no control file, and that is no reason to give up sharing.
      giveUp(e, new EnumMap<>(Finding.class));
    }
    found.put(Finding.HIDDEN_OIDS, "pg_control_checkpoint");
    return false;
  }

  /** The guards come first, so that they show any change made while the rest is read. */
  private Details read(String fingerprint, Marks marks) throws SQLException {
    String common =
        "pronamespace IN (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = ANY (%s))";
    common = common.formatted(array(laterSchemas) + " || 'public'::name");
    Map<Finding, String> found = new EnumMap<>(Finding.class);
    String shared = question("shared functions", common);
    Watchlist forPlans =
        watch("(prorettype <> 'trigger'::regtype OR " + shared + ")", marks, found);
    Watchlist forTypes = watch(shared, marks, found);

    Set<String> plain =
        new Functions(ask(question("functions", parsedBody(), domainWords(), Functions.MOST)))
            .judge(found);
    note(ask(question("bodies")), found);
    note(ask(question("foreign types", common, "true")), found);
    Map<String, Boolean> hideable = new HashMap<>();
    laterSchemas.forEach(schema -> hideable.put(schema, false));
    for (List<String> row : ask(question("hideable", array(laterSchemas)))) {
      hideable.put(row.get(0), true);
      found.put(Finding.HIDEABLE, row.get(1));
    }
    Map<Integer, Integer> partitions = new HashMap<>();
    ask(question("partitions"))
        .forEach(row -> partitions.put(row.get(0).hashCode(), Integer.valueOf(row.get(1))));
    if (!found.containsKey(Finding.STATEFUL_READ)) {
      try {
        note(ask(question("built-in calls", array(Vocabulary.HARMLESS_FUNCTIONS))), found);
      } catch (SQLException e) {
        // Thousands of views can take too long, and the safe answer to this one is cheap.
        giveUp(e, new EnumMap<>(Finding.class));
        found.put(Finding.STATEFUL_READ, "one of more views than can be checked in time");
      }
    }
    String changed = forTypes == null ? "true" : question("watched", forTypes.ranges());
    String nameGuard =
        forTypes == null
            ? question(
                "slow guard", Escort.OWN_ERROR + "functions", "pg_proc", "oid", marks.functionsSum)
            : guard(forTypes);
    if (found.containsKey(Finding.FALSELY_IMMUTABLE)) {
      // A check that comes to call that function would keep one schema's result.
      nameGuard +=
          ", "
              + question(
                  "slow guard",
                  Escort.OWN_ERROR + "domains",
                  "pg_constraint",
                  "contypid",
                  marks.checksSum);
    }
    return new Details(
        fingerprint,
        found,
        plain,
        hideable,
        forPlans == null ? null : guard(forPlans),
        nameGuard,
        marks.inOrder ? question("new names", Escort.OWN_ERROR, marks.table, marks.type) : null,
        question("type check", Escort.OWN_ERROR, question("foreign types", common, changed)),
        question("domain check", Escort.OWN_ERROR, foldedDomains(), marks.domainsSum),
        partitions);
  }

  private String foldedDomains() {
    return question("folded domains", domainWords(), array(Functions.READS_SESSION));
  }

  private String domainWords() {
    return question("domain words", parsedBody());
  }

  private String parsedBody() {
    return driver.serverVersion() < 140_000 ? "NULL" : "pg_catalog.pg_get_function_sqlbody(oid)";
  }

  /** Returns null if no guard could rely on a list of such functions. */
  private @Nullable Watchlist watch(String which, Marks marks, Map<Finding, String> found)
      throws SQLException {
    if (!marks.inOrder) {
      return null;
    }
    var rows = ask(question("older functions", marks.function, which, MOST_WATCHED + 1));
    if (rows.size() > MOST_WATCHED) {
      found.put(Finding.MANY_FUNCTIONS, String.valueOf(MOST_WATCHED));
      return null;
    }
    return new Watchlist(marks.function, rows);
  }

  private static String guard(Watchlist functions) {
    return question("guard", Escort.OWN_ERROR, functions.ranges(), functions.xmins());
  }

  private List<List<String>> ask(String question) throws SQLException {
    long millis = Math.max(1, TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime()));
    return driver.rows(question("transaction", millis, question));
  }

  private void giveUp(SQLException cause, Map<Finding, String> found) throws SQLException {
    if (driver.isClosed()) {
      throw cause;
    }
    driver.rollBack();
    found.put(Finding.UNANSWERED, "SQLSTATE " + cause.getSQLState());
  }

  /** Of two objects with one finding, the first by name is kept, so dblink before postgres_fdw. */
  private static void note(List<List<String>> rows, Map<Finding, String> found) {
    rows.forEach(
        row -> found.merge(Finding.valueOf(row.get(0)), row.get(1), minBy(naturalOrder())));
  }

  private static String array(Collection<String> names) {
    return names.stream().map(Literals::quote).collect(joining(",", "ARRAY[", "]::name[]"));
  }

  private static String question(String name, Object... arguments) {
    return QUESTIONS.getOrDefault(name, name).formatted(arguments);
  }

  /** Each question follows a line with two dashes, a colon and its name. Comments are left out. */
  private static Map<String, String> readQuestions() {
    try (InputStream file = Survey.class.getResourceAsStream("survey.sql")) {
      Map<String, String> questions = new HashMap<>();
      for (String part :
          new String(file.readAllBytes(), StandardCharsets.UTF_8).split("\n--: ", -1)) {
        String[] nameAndText = part.split("\n", 2);
        questions.put(
            nameAndText[0].strip(), nameAndText[1].replaceAll("(?m)^ *-- .*\\R", "").strip());
      }
      return questions;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
