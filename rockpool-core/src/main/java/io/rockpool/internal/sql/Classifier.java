package io.rockpool.internal.sql;

import static io.rockpool.internal.sql.Activity.CALLED;
import static io.rockpool.internal.sql.Activity.HOLDS;
import static io.rockpool.internal.sql.Activity.RAN;
import static io.rockpool.internal.sql.Activity.RAN_OTHER;
import static io.rockpool.internal.sql.Activity.READ_PREPARED;
import static io.rockpool.internal.sql.Activity.SET_CUSTOM;
import static io.rockpool.internal.sql.Activity.SET_PLANNED;
import static io.rockpool.internal.sql.Activity.SET_SESSION;
import static io.rockpool.internal.sql.Activity.STEERED;

import io.rockpool.internal.sql.Token.Kind;
import io.rockpool.internal.target.SessionSettings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Judges what a SQL text can leave in a session, in linear time. Only what it recognises counts as
 * ordinary. It need not spot syntax errors: a statement that the server refuses does nothing.
 */
final class Classifier {
  /** Beside a longer statement a reset costs nothing, while its tokens would cost memory. */
  static final int MAX_LENGTH = 256 * 1024;

  private static final Set<String> STEERING =
      Vocabulary.of("abort begin commit end lock notify rollback start");
  private static final Set<String> INERT = Vocabulary.of("close fetch move release savepoint show");
  private static final Set<String> QUERIES =
      Vocabulary.of("call delete insert merge select table truncate update values with");
  private static final Set<String> EXPLAIN_OPTIONS = Vocabulary.of("analyse analyze verbose");

  /** Settings on which neither a plan nor a parameter's type can depend. */
  private static final Set<String> UNPLANNED =
      Vocabulary.of(
          """
          application_name idle_in_transaction_session_timeout lock_timeout statement_timeout
          synchronous_commit transaction_timeout""");

  /**
   * JDBC's escape for a procedure, which is the only one that the driver's rewriting leaves plain.
   */
  private static final Pattern CALL_ESCAPE =
      Pattern.compile("(?is)\\s*+\\{\\s*+(?:\\?\\s*+=\\s*+)?+(call\\s[^{}]*+)}\\s*+");

  private Classifier() {}

  static Verdict judge(String sql) {
    Commands commands = new Commands(sql);
    if (sql.length() > MAX_LENGTH) {
      return new Verdict(RAN | RAN_OTHER, List.of(), Set.of(), commands, false);
    }
    var escape = CALL_ESCAPE.matcher(sql);
    Tokens tokens = new Tokens(escape.matches() ? escape.group(1) : sql);
    int activity = tokens.areCertain() ? RAN : RAN | RAN_OTHER;
    List<Integer> tables = new ArrayList<>();
    Set<String> calls = new HashSet<>();
    for (int start = 0, end; start < tokens.size(); start = end + 1) {
      for (end = start; !tokens.get(end).is(";"); ) {
        end++;
      }
      activity |= statement(tokens, start, end, tables, calls);
    }
    // DDL may spell a password as a quoted name.
    boolean secretFree = !tokens.haveFreeText() && !commands.changesSchema;
    return new Verdict(activity, List.copyOf(tables), Set.copyOf(calls), commands, secretFree);
  }

  /** The activity of changing a setting. Plans remember most, even after a local change. */
  static int setting(String name, boolean local) {
    String lower = name.toLowerCase(Locale.ROOT);
    int scope = local ? 0 : SET_SESSION;
    if (lower.contains(".") && SessionSettings.includes(lower)) {
      return scope | SET_CUSTOM;
    } else if (lower.contains(".")) {
      // An extension's setting, such as the reach of a vector search, is read as a query runs.
      return scope | CALLED;
    }
    return scope | (!UNPLANNED.contains(lower) ? SET_PLANNED : local ? 0 : HOLDS);
  }

  private static int statement(
      Tokens tokens, int start, int end, List<Integer> tables, Set<String> calls) {
    Token first = tokens.get(start);
    if (start == end || first.isOneOf(INERT)) {
      return 0;
    } else if (first.isOneOf(STEERING)) {
      return STEERED;
    } else if (first.is("set")) {
      return set(tokens, start + 1);
    } else if (first.is("listen") || first.is("unlisten")) {
      return HOLDS;
    } else if (first.is("prepare") || first.is("execute") || first.is("deallocate")) {
      return RAN_OTHER | READ_PREPARED;
    }
    int query = start;
    int activity = first.is("call") ? CALLED : 0;
    if (first.is("explain")) {
      query = afterExplainOptions(tokens, start + 1, end);
    } else if (first.is("declare")) {
      do {
        activity |= tokens.get(query++).is("with") ? HOLDS : 0;
      } while (query < end && !tokens.get(query - 1).is("for"));
    }
    if (query >= end || !(tokens.get(query).isOneOf(QUERIES) || tokens.get(query).is("("))) {
      return RAN_OTHER;
    }
    QueryScan scan = new QueryScan(tokens, query, end);
    tables.addAll(scan.tables);
    calls.addAll(scan.calls);
    return activity | scan.activity;
  }

  /** Demands a name after the scope, because {@code SET local.x} sets a session variable. */
  private static int set(Tokens tokens, int at) {
    boolean scoped = tokens.get(at).is("local") || tokens.get(at).is("session");
    int name = scoped && tokens.get(at + 1).isName() ? at + 1 : at;
    boolean dotted = tokens.get(name + 1).is(".");
    if (!dotted && (tokens.get(name).is("transaction") || tokens.get(name).is("constraints"))) {
      return STEERED;
    }
    return setting(
        tokens.get(name).text() + (dotted ? "." : ""), name > at && tokens.get(at).is("local"));
  }

  private static int afterExplainOptions(Tokens tokens, int from, int end) {
    int i = from;
    if (tokens.get(i).is("(")) {
      do {
        i++;
      } while (i < end && (tokens.get(i).kind() != Kind.SYMBOL || tokens.get(i).is(",")));
      // Anything else in the parentheses is a query, which must be scanned whole.
      return tokens.get(i).is(")") && !tokens.get(from + 1).isOneOf(QUERIES) ? i + 1 : from;
    }
    while (tokens.get(i).isOneOf(EXPLAIN_OPTIONS)) {
      i++;
    }
    return i;
  }
}
