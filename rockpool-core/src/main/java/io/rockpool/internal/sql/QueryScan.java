package io.rockpool.internal.sql;

import static io.rockpool.internal.sql.Activity.CALLED;
import static io.rockpool.internal.sql.Activity.HOLDS;
import static io.rockpool.internal.sql.Activity.NAMED;
import static io.rockpool.internal.sql.Activity.RAN_OTHER;
import static io.rockpool.internal.sql.Activity.READ_PREPARED;
import static io.rockpool.internal.sql.Activity.READ_SEQUENCE;
import static io.rockpool.internal.sql.Activity.STEERED;
import static io.rockpool.internal.sql.Activity.WROTE;

import io.rockpool.internal.sql.Token.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * One pass over a query, a DML statement or a function's body, looking for whatever is more than a
 * plain read: a write, a call to anything but a harmless built-in, or a literal that means "now".
 *
 * <p>A name before a parenthesis is a call unless its place in the grammar rules that out.
 */
public final class QueryScan {
  private static final Set<String> WRITES = Vocabulary.of("delete insert merge truncate update");

  /** Vocabulary that could name a function, with the words after which they cannot. */
  private static final Map<String, Set<String>> KEYWORD_AFTER =
      Map.of(
          "bernoulli", Vocabulary.of("tablesample"),
          "by", Vocabulary.of("group order partition"),
          "first", Vocabulary.of("fetch"),
          "ilike", Vocabulary.of("not"),
          "like", Vocabulary.of("not"),
          "next", Vocabulary.of("fetch"),
          "sets", Vocabulary.of("grouping"),
          "system", Vocabulary.of("tablesample"),
          "varying", Vocabulary.of("bit char character"),
          "zone", Vocabulary.of("time"));

  private static final Set<String> AFTER_FROM =
      Vocabulary.of("group having into limit order returning select set union values where window");

  /**
   * The server works these out once, as it parses a statement, wherever it takes them for a time.
   */
  private static final Pattern NOW =
      Pattern.compile(
          "(?i)(?:^|[\\[({,\"\\d])\\s*+(?:now|today|tomorrow|yesterday)\\s*+(?:$|[\\])},\"\\d]|allballs)");

  /** What an open parenthesis belongs to. */
  private enum Group {
    PLAIN,
    /** The arguments of a call, among which FROM starts no list of tables. */
    CALL,
    /** {@code DISTINCT ON (...)} and {@code RETURNING WITH (...)}, which an expression follows. */
    PREFIX,
    WITH_BODY,
    SET_CONFIG
  }

  /** The {@link Activity} bits that running the text adds. */
  int activity;

  /** The functions that it calls, other than harmless built-ins. */
  public final Set<String> calls = new HashSet<>();

  /** Hash codes of the names that stand where a table does. */
  public final List<Integer> tables = new ArrayList<>();

  private final Tokens tokens;
  private final Deque<Group> open = new ArrayDeque<>();
  private final Deque<String> settings = new ArrayDeque<>();

  /** For each depth of parentheses, whether a list of tables is being read. */
  private final BitSet inFrom = new BitSet();

  private int at;

  /** Where a statement's verb can stand. Elsewhere, INSERT and MERGE may be column names. */
  private int verb;

  /** The last closing parenthesis that an expression may follow. */
  private int prefixEnd = -1;

  private boolean inserts;
  private boolean namesSystemObject;

  public QueryScan(Tokens tokens, int start, int end) {
    this.tokens = tokens;
    verb = start;
    for (at = start; at < end; at++) {
      step(tokens.get(at), tokens.get(at - 1));
    }
    // UPDATE pg_settings is SET by another name.
    activity |= !open.isEmpty() || ((activity & WROTE) != 0 && namesSystemObject) ? RAN_OTHER : 0;
  }

  private void step(Token token, Token before) {
    if (token.isName()) {
      name(token, before);
    } else if (token.is("(")) {
      boolean joins = startsTable(at);
      opening(before);
      inFrom.set(open.size(), joins);
    } else if (token.is(")")) {
      closing();
    } else if (token.is(";")) {
      inFrom.clear();
    } else if (token.kind() == Kind.STRING) {
      activity |= NOW.matcher(token.text()).find() ? RAN_OTHER : 0;
    } else if (token.is(".") && !before.isName() && !tokens.get(at + 1).is("*")) {
      activity |= CALLED; // (42).f calls f(42).
    }
  }

  private boolean startsTable(int index) {
    Token lead = tokens.get(index - 1);
    return inFrom.get(open.size())
        && (lead.is("from")
            || lead.is("join")
            || lead.is("lateral")
            || lead.is("only")
            || lead.is(",")
            || lead.is("("));
  }

  private void name(Token token, Token before) {
    String text = token.text();
    if (token.is("from") && !before.is("distinct") && open.peek() != Group.CALL) {
      inFrom.set(open.size());
    } else if (token.isOneOf(AFTER_FROM)) {
      inFrom.clear(open.size());
    }
    boolean target = before.is("into") || before.is("update") || before.is("table");
    if ((target && (activity & WROTE) != 0)
        || (startsTable(at)
            && !token.is("lateral")
            && !token.is("only")
            && !token.isOneOf(Vocabulary.SUBQUERIES))) {
      int last = tokens.get(at + 1).is(".") ? at + 2 : at;
      if (!target && (tokens.get(last + 1).is("(") || token.isOneOf(Vocabulary.NEVER_FUNCTIONS))) {
        activity |= CALLED; // In "select n.f from abs(1) n", f is a call.
      } else {
        tables.add(tokens.get(last).text().hashCode());
      }
    }
    if (token.is("into")) {
      inserts = true;
      activity |= at - 1 == verb && before.isOneOf(WRITES) ? 0 : RAN_OTHER;
    } else if (token.is("with")) {
      enterWithItem(tokens.get(at + 1).is("recursive") ? at + 2 : at + 1);
    } else if (token.isOneOf(WRITES)) {
      boolean locks = before.is("for") || (before.is("key") && tokens.get(at - 2).is("no"));
      activity |= locks ? 0 : WROTE;
    } else if (text.startsWith("pg_prepared_statement")) {
      activity |= RAN_OTHER | READ_PREPARED;
    } else if (!tokens.get(at + 1).is("(")) {
      namesSystemObject |= text.startsWith("pg_") && !text.equals("pg_catalog");
    }
  }

  private void opening(Token before) {
    if (before.is("on") || before.is("with")) {
      open.push(Group.PREFIX);
      return;
    } else if (!before.isName() || at == verb) {
      open.push(Group.PLAIN);
      // The driver turns f?(x) into a call of f$1.
      activity |= before.kind() == Kind.VALUE ? CALLED : 0;
      return;
    }
    int first = at - 1;
    while (tokens.get(first - 1).is(".")) {
      first -= 2;
    }
    String name = before.text();
    Token lead = tokens.get(first - 1);
    boolean qualified = first < at - 1;
    boolean builtIn =
        !qualified || (first == at - 3 && tokens.get(first).text().equals("pg_catalog"));
    boolean subquery = tokens.get(at + 1).isOneOf(Vocabulary.SUBQUERIES);
    if (builtIn && name.equals("set_config")) {
      boolean literal = tokens.get(at + 1).kind() == Kind.STRING && tokens.get(at + 2).is(",");
      settings.push(literal ? tokens.get(at + 1).text() : "");
      calls.add(name);
      open.push(Group.SET_CONFIG);
      return;
    }
    open.push(subquery || startsTable(at) ? Group.PLAIN : Group.CALL);
    activity |= name.equals("currval") || name.equals("lastval") ? READ_SEQUENCE : 0;
    // A table with its columns, an alias with its columns, or a type with its modifiers.
    if (!lead.is("into")
        && !lead.is("as")
        && !lead.is("::")
        && !(builtIn && Vocabulary.HARMLESS_FUNCTIONS.contains(name))
        && !(!qualified && isKeywordOrAlias(before, lead))) {
      calls.add(name);
      boolean locks = name.startsWith("pg_") && name.contains("advisory");
      boolean signals = name.equals("pg_notify") || (locks && name.contains("xact"));
      activity |= builtIn && signals ? STEERED : locks || name.startsWith("dblink") ? HOLDS : NAMED;
    }
  }

  private boolean isKeywordOrAlias(Token word, Token lead) {
    if (word.isOneOf(Vocabulary.NEVER_FUNCTIONS)) {
      return true;
    } else if (lead.is(")")) {
      // No call follows a complete operand: this is an alias, FILTER, OVER or the like.
      return prefixEnd != at - 2 && !word.is("operator");
    } else if (word.kind() != Kind.WORD) {
      return false;
    }
    return lead.isOneOf(KEYWORD_AFTER.getOrDefault(word.text(), Set.of()))
        || (word.isOneOf(Vocabulary.INFIX) && endsOperand(lead))
        || (inserts && word.is("conflict") && lead.is("on"))
        || (inserts && word.is("insert") && lead.is("then"));
  }

  private static boolean endsOperand(Token token) {
    return token.kind() == Kind.SYMBOL
        ? token.is("]")
        : !token.isOneOf(Vocabulary.NEVER_FUNCTIONS)
            && !token.isOneOf(Vocabulary.INFIX)
            && !token.isOneOf(Vocabulary.BEFORE_EXPRESSIONS);
  }

  private void closing() {
    Group group = open.poll();
    if (group == null) {
      activity |= RAN_OTHER;
    } else if (group == Group.SET_CONFIG) {
      boolean local = tokens.get(at - 2).is(",") && tokens.get(at - 1).is("true");
      activity |= Classifier.setting(settings.pop(), local);
    } else if (group == Group.PREFIX) {
      prefixEnd = at;
    } else if (group == Group.WITH_BODY) {
      verb = at + 1;
      if (tokens.get(at + 1).is(",")) {
        enterWithItem(at + 2);
      }
    }
  }

  /** Moves past {@code name [(columns)] AS [[NOT] MATERIALIZED] (}, if that is what follows. */
  private void enterWithItem(int name) {
    if (!tokens.get(name).isName() || tokens.get(name).is("ordinality")) {
      return;
    }
    int i = name + 1;
    if (tokens.get(i).is("(")) {
      do {
        i += 2;
      } while (tokens.get(i - 1).isName() && tokens.get(i).is(","));
      if (!tokens.get(i - 1).isName() || !tokens.get(i).is(")")) {
        return;
      }
      i++;
    }
    if (tokens.get(i).is("as")) {
      i = skip("materialized", skip("not", i + 1));
      if (tokens.get(i).is("(")) {
        open.push(Group.WITH_BODY);
        inFrom.clear(open.size());
        at = i;
        verb = i + 1;
      }
    }
  }

  private int skip(String keyword, int index) {
    return tokens.get(index).is(keyword) ? index + 1 : index;
  }
}
