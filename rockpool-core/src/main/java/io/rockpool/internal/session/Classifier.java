package io.rockpool.internal.session;

import io.rockpool.internal.sql.Token;
import io.rockpool.internal.sql.Token.Kind;
import io.rockpool.internal.sql.Tokens;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Judges what a SQL text can leave in a session, in linear time. Only what it recognises counts as
 * harmless. It need not spot syntax errors: a statement that the server refuses does nothing.
 */
final class Classifier {
  /** Beside a longer statement a reset costs nothing, while its tokens would cost memory. */
  static final int MAX_LENGTH = 256 * 1024;

  // These two search strings as well, since DO and EXECUTE run them. A false match only costs time.
  private static final Pattern DDL =
      Pattern.compile(
          "\\b(?:create(?!\\s++temp(?:orary)?\\s)|alter|drop)[\\s/-]", Pattern.CASE_INSENSITIVE);
  private static final Pattern LASTING =
      Pattern.compile(
          "\\b(?:load\\s*+['$]|dblink_connect|pg_backup_start|pg_replication_origin_session_setup)",
          Pattern.CASE_INSENSITIVE);

  private static final Set<String> WITHOUT_EXPRESSIONS =
      Vocabulary.of(
          "abort begin close commit end fetch lock move notify release rollback savepoint show start");
  private static final Set<String> QUERIES =
      Vocabulary.of("delete insert merge select table truncate update values with");
  private static final Set<String> EXPLAIN_OPTIONS = Vocabulary.of("analyse analyze verbose");

  /** What a statement of a plain trigger starts with. None of these runs SQL of its own. */
  private static final Set<String> TRIGGER_STATEMENTS =
      Vocabulary.of("begin else elsif end if new null raise return");

  private Classifier() {}

  static Verdict judge(String sql) {
    if (sql.length() > MAX_LENGTH) {
      return new Verdict(Effect.DDL, false);
    }
    Tokens tokens = new Tokens(sql);
    Effect effect = tokens.areCertain() ? Effect.NONE : Effect.STATE;
    int start = 0;
    while (start < tokens.size() && effect != Effect.STATE) {
      int end = endOfStatement(tokens, start);
      effect = effect.max(statement(tokens, start, end));
      start = end + 1;
    }
    if (effect == Effect.STATE && isLoneSet(tokens)) {
      effect = Effect.SETTING;
    } else if (effect == Effect.STATE && LASTING.matcher(sql).find()) {
      return new Verdict(Effect.LASTING, false);
    } else if (effect == Effect.STATE && DDL.matcher(sql).find()) {
      return new Verdict(Effect.DDL, false);
    }
    return new Verdict(effect, !tokens.haveFreeText());
  }

  /**
   * Whether the body of a PL/pgSQL trigger only tests and assigns harmless expressions, as the
   * usual {@code updated_at} trigger does.
   */
  static boolean isPlainTrigger(String body) {
    Tokens tokens = new Tokens(body);
    // How a backslash reads depends on the settings of the session that compiles the body.
    if (!tokens.areCertain() || !tokens.get(0).is("begin") || body.indexOf('\\') >= 0) {
      return false;
    }
    for (int i = 0; i < tokens.size() - 1; i++) {
      Token token = tokens.get(i);
      boolean beforeStatement =
          token.is(";") || token.is("begin") || token.is("then") || token.is("else");
      if (beforeStatement && !tokens.get(i + 1).isOneOf(TRIGGER_STATEMENTS)) {
        return false;
      }
    }
    return new QueryScan(tokens, 0, tokens.size()).effect() == Effect.NONE;
  }

  /** Whether a transaction-local value for this setting is gone, and forgotten, afterwards. */
  static boolean endsWithTransaction(String setting) {
    // The seed outlives the transaction, and the other changes how later text is read.
    String name = setting.toLowerCase(Locale.ROOT);
    return !name.equals("seed") && !name.equals("standard_conforming_strings");
  }

  private static boolean isLoneSet(Tokens tokens) {
    return tokens.areCertain()
        && tokens.get(0).is("set")
        && endOfStatement(tokens, 0) >= tokens.size() - 1
        && endsWithTransaction(tokens.get(1).text())
        && endsWithTransaction(tokens.get(2).text());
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
      return isLocalSet(tokens.get(start + 1), tokens.get(start + 2)) ? Effect.NONE : Effect.STATE;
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
    Token verb = tokens.get(query);
    boolean isQuery = query < end && (verb.isOneOf(QUERIES) || verb.is("("));
    return isQuery ? new QueryScan(tokens, query, end).effect() : Effect.STATE;
  }

  /** Demands a name after the scope, because {@code SET local.x} sets a session variable. */
  private static boolean isLocalSet(Token scope, Token name) {
    return (scope.is("local") || scope.is("transaction") || scope.is("constraints"))
        && name.isName()
        && endsWithTransaction(name.text());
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

  /**
   * What the classifier found.
   *
   * @param secretFree whether the text has no room for a secret, so that it may be kept
   */
  record Verdict(Effect effect, boolean secretFree) {}
}
