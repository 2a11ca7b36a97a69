package io.rockpool.internal.session;

import io.rockpool.internal.sql.Token;
import io.rockpool.internal.sql.Token.Kind;
import io.rockpool.internal.sql.Tokens;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Set;

/**
 * One pass over a query or a DML statement, looking for what could leave state: a call to anything
 * but a harmless built-in, {@code SELECT INTO}, or a write to a system view.
 *
 * <p>A name before a parenthesis is a call unless its place in the grammar rules that out.
 */
final class QueryScan {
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

  /** What an open parenthesis belongs to. */
  private enum Group {
    PLAIN,
    /** {@code DISTINCT ON (...)} and {@code RETURNING WITH (...)}, which an expression follows. */
    PREFIX,
    WITH_BODY,
    SET_CONFIG
  }

  private final Tokens tokens;
  private final int end;
  private final Deque<Group> open = new ArrayDeque<>();
  private int at;

  /** Where a statement's verb can stand. Elsewhere, INSERT and MERGE may be column names. */
  private int verb;

  /** The last closing parenthesis that an expression may follow. */
  private int prefixEnd = -1;

  private boolean inserts;
  private boolean writes;
  private boolean namesSystemObject;

  QueryScan(Tokens tokens, int start, int end) {
    this.tokens = tokens;
    this.end = end;
    at = start;
    verb = start;
  }

  Effect effect() {
    for (; at < end; at++) {
      if (!step(tokens.get(at))) {
        return Effect.STATE;
      }
    }
    // UPDATE pg_settings is SET by another name.
    if (!open.isEmpty() || (writes && namesSystemObject)) {
      return Effect.STATE;
    }
    return writes ? Effect.WRITE : Effect.NONE;
  }

  /** Each of these returns false if the statement is in doubt. */
  private boolean step(Token token) {
    if (token.isName()) {
      return name(token);
    } else if (token.is("(")) {
      return opening(tokens.get(at - 1));
    } else if (token.is(")")) {
      return closing();
    }
    // (42).f calls f(42).
    return !token.is(".") || tokens.get(at - 1).isName() || tokens.get(at + 1).is("*");
  }

  private boolean name(Token token) {
    Token before = tokens.get(at - 1);
    if (token.is("into")) {
      inserts = true;
      return at - 1 == verb && before.isOneOf(WRITES);
    } else if (token.is("with")) {
      enterWithItem(tokens.get(at + 1).is("recursive") ? at + 2 : at + 1);
    } else if (token.isOneOf(WRITES)) {
      writes |= !before.is("for") && !(before.is("key") && tokens.get(at - 2).is("no"));
    } else if (token.text().equals("nextval")) {
      writes = true; // The session remembers the value, for currval and lastval.
    } else if (!tokens.get(at + 1).is("(")) {
      namesSystemObject |= token.text().startsWith("pg_") && !token.text().equals("pg_catalog");
      return !before.is(".") || !mayBeStatefulBuiltIn(token.text(), tokens.get(at - 2).text());
    }
    return true;
  }

  /** In {@code select n.setseed from generate_series(0, 1) n}, the column is a call. */
  private static boolean mayBeStatefulBuiltIn(String name, String qualifier) {
    return name.equals("setseed")
        || name.equals("ts_stat")
        || (name.startsWith("pg_")
            && (name.contains("advisory") || !qualifier.equals("pg_catalog")));
  }

  private boolean opening(Token before) {
    if (before.is("on") || before.is("with")) {
      open.push(Group.PREFIX);
      return true;
    } else if (!before.isName() || at == verb) {
      open.push(Group.PLAIN);
      // The driver turns f?(x) into a call of f$1.
      return before.kind() != Kind.VALUE;
    }
    int first = at - 1;
    while (tokens.get(first - 1).is(".")) {
      first -= 2;
    }
    boolean qualified = first < at - 1;
    boolean builtIn =
        !qualified || (first == at - 3 && tokens.get(first).text().equals("pg_catalog"));
    if (builtIn && before.text().equals("set_config")) {
      open.push(Group.SET_CONFIG);
      Token setting = tokens.get(at + 1);
      return setting.kind() == Kind.STRING
          && tokens.get(at + 2).is(",")
          && Classifier.endsWithTransaction(setting.text());
    }
    open.push(Group.PLAIN);
    Token lead = tokens.get(first - 1);
    // A table with its columns, an alias with its columns, or a type with its modifiers.
    return lead.is("into")
        || lead.is("as")
        || lead.is("::")
        || (builtIn && Vocabulary.HARMLESS_FUNCTIONS.contains(before.text()))
        || (!qualified && isKeywordOrAlias(before, lead));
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

  private boolean closing() {
    Group group = open.poll();
    if (group == Group.SET_CONFIG) {
      return tokens.get(at - 2).is(",") && tokens.get(at - 1).is("true");
    } else if (group == Group.PREFIX) {
      prefixEnd = at;
    } else if (group == Group.WITH_BODY) {
      verb = at + 1;
      if (tokens.get(at + 1).is(",")) {
        enterWithItem(at + 2);
      }
    }
    return group != null;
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
        at = i;
        verb = i + 1;
      }
    }
  }

  private int skip(String keyword, int index) {
    return tokens.get(index).is(keyword) ? index + 1 : index;
  }
}
