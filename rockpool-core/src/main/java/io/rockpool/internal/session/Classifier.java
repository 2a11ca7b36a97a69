package io.rockpool.internal.session;

import io.rockpool.internal.sql.Token;
import io.rockpool.internal.sql.Token.Kind;
import io.rockpool.internal.sql.Tokens;
import java.util.Locale;
import java.util.Set;

/**
 * Judges what a SQL text can leave in a session, in linear time. Only what it recognises counts as
 * harmless. It need not spot syntax errors: a statement that the server refuses does nothing.
 */
final class Classifier {
  /** Beside a longer statement a reset costs nothing, while its tokens would cost memory. */
  static final int MAX_LENGTH = 256 * 1024;

  private static final Set<String> WITHOUT_EXPRESSIONS =
      Vocabulary.of(
          "abort begin close commit end fetch lock move notify release rollback savepoint show start");
  private static final Set<String> QUERIES =
      Vocabulary.of("delete insert merge select table truncate update values with");
  private static final Set<String> EXPLAIN_OPTIONS = Vocabulary.of("analyse analyze verbose");

  /** Settings on which neither a plan nor a parameter's type can depend. */
  private static final Set<String> UNPLANNED =
      Vocabulary.of(
          "idle_in_transaction_session_timeout lock_timeout statement_timeout synchronous_commit transaction_timeout");

  private Classifier() {}

  static Verdict judge(String sql) {
    Commands commands = new Commands(sql);
    if (sql.length() > MAX_LENGTH) {
      return new Verdict(Effect.STATE, Names.NONE, commands, false, false);
    }
    Tokens tokens = new Tokens(sql);
    Effect effect = tokens.areCertain() ? Effect.NONE : Effect.STATE;
    boolean evaluates = false;
    boolean onlyQueries = true;
    int start = 0;
    while (start < tokens.size() && effect != Effect.STATE) {
      int end = endOfStatement(tokens, start);
      effect = effect.max(statement(tokens, start, end));
      evaluates |=
          start < end
              && !tokens.get(start).isOneOf(WITHOUT_EXPRESSIONS)
              && !tokens.get(start).is("set");
      onlyQueries &= start == end || startsQuery(tokens.get(start));
      start = end + 1;
    }
    Names names =
        evaluates && effect != Effect.STATE ? Names.of(tokens, effect == Effect.WRITE) : Names.NONE;
    // DDL may spell a password as a quoted name.
    boolean secretFree = !tokens.haveFreeText() && !commands.changesSchema;
    return new Verdict(
        isLoneSet(tokens, effect) ? Effect.SETTING : effect,
        names,
        commands,
        onlyQueries,
        secretFree);
  }

  /**
   * Whether nothing remembers a transaction-local value of this setting, given that the names in
   * the borrower's SQL are plain. Custom settings have a dot, and only a user's function can plan
   * on one.
   */
  static boolean endsWithTransaction(String setting) {
    return setting.contains(".") || UNPLANNED.contains(setting.toLowerCase(Locale.ROOT));
  }

  private static boolean isLoneSet(Tokens tokens, Effect effect) {
    return effect == Effect.STATE
        && tokens.areCertain()
        && tokens.get(0).is("set")
        && endOfStatement(tokens, 0) >= tokens.size() - 1
        && !tokens.get(1).text().equalsIgnoreCase("seed")
        && !tokens.get(2).text().equalsIgnoreCase("seed");
  }

  private static int endOfStatement(Tokens tokens, int start) {
    int end = start;
    while (!tokens.get(end).is(";")) {
      end++;
    }
    return end;
  }

  private static Effect statement(Tokens tokens, int start, int end) {
    Token first = tokens.get(start);
    if (start == end || first.isOneOf(WITHOUT_EXPRESSIONS)) {
      return Effect.NONE;
    } else if (first.is("set")) {
      return isLocalSet(tokens.get(start + 1), tokens.get(start + 2), tokens.get(start + 3))
          ? Effect.NONE
          : Effect.STATE;
    }
    int query = start;
    if (first.is("explain")) {
      query = afterExplainOptions(tokens, start + 1, end);
    } else if (first.is("declare")) {
      // Stops at WITH HOLD too, and HOLD is no query.
      do {
        query++;
      } while (query < end && !tokens.get(query).is("for") && !tokens.get(query).is("with"));
      query++;
    }
    boolean isQuery = query < end && startsQuery(tokens.get(query));
    return isQuery ? new QueryScan(tokens, query, end).effect() : Effect.STATE;
  }

  private static boolean startsQuery(Token token) {
    return token.isOneOf(QUERIES) || token.is("(");
  }

  /** Demands a name after the scope, because {@code SET local.x} sets a session variable. */
  private static boolean isLocalSet(Token scope, Token name, Token next) {
    return name.isName()
        && (scope.is("local")
            ? name.is("transaction") || next.is(".") || endsWithTransaction(name.text())
            : scope.is("transaction") || scope.is("constraints"));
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
