package io.rockpool.internal.sql;

import java.util.HashSet;
import java.util.Set;

/**
 * The commands in a text whose effects go beyond what a reset clears. They are found in one pass,
 * so a text of any length is read, and in the strings of a {@code DO} block too.
 */
public final class Commands {
  /** Stands among {@link #logins} for any role and any database. */
  public static final String ANY_LOGIN = "";

  static final int DEEPEST_STRING = 3;
  private static final int MOST_LOGIN_NAMES = 64;
  private static final Set<String> CHANGES = Vocabulary.of("alter drop import");
  private static final Set<String> TEMPORARY = Vocabulary.of("temp temporary");
  private static final Set<String> LOGINS = Vocabulary.of("database group role user");
  private static final Set<String> NEW_DEFAULTS = Vocabulary.of("rename reset set");
  private static final Set<String> UNNAMED =
      Vocabulary.of("all current_role current_user session_user");
  private static final Set<String> LASTING_CALLS =
      Vocabulary.of("pg_backup_start pg_start_backup pg_replication_origin_session_setup");

  /** Whether it may change the catalog. */
  public boolean changesSchema;

  /** Whether it may change what exists, and so fail the statements that others have prepared. */
  public boolean altersSchema;

  public boolean createsTemporary;
  public boolean onlyDropsTables = true;

  /** Whether it may leave state that only the end of the session clears. */
  public boolean lasts;

  /** Whether it may return settings to their values at login. */
  public boolean resetsSettings;

  /** The roles and databases that it may give new defaults, rename or drop. */
  public final Set<String> logins = new HashSet<>(0);

  public Commands(String sql) {
    scan(sql, 0);
  }

  /** Inside a string, a command may start anywhere: after BEGIN, THEN or LOOP, for instance. */
  private void scan(String sql, int depth) {
    Lexer lexer = new Lexer(sql, true);
    Token verb = Token.END;
    boolean afterVerb = false;
    boolean setsConfig = false;
    boolean sets = false;
    for (Token before = Token.END; lexer.next(); before = lexer.token()) {
      Token token = lexer.token();
      boolean second = afterVerb || depth > 0;
      afterVerb = before.is(";");
      verb = afterVerb ? token : verb;
      changesSchema |=
          second && (before.isOneOf(CHANGES) || (before.is("create") && !token.isOneOf(TEMPORARY)));
      altersSchema |=
          second && (before.isOneOf(CHANGES) || (before.is("create") && token.is("or")));
      createsTemporary |= second && before.is("create") && token.isOneOf(TEMPORARY);
      onlyDropsTables &= !second || (before.is("drop") && token.is("table"));
      lasts |= second && before.is("load") && (token.kind() == Token.Kind.STRING || token.is("%"));
      lasts |= token.isName() && LASTING_CALLS.contains(token.text());
      setsConfig |= token.isName() && token.text().equals("set_config");
      boolean isVerb = afterVerb || depth > 0;
      sets = (isVerb && token.is("set")) || (sets && !afterVerb);
      resetsSettings |=
          (isVerb && (token.is("reset") || token.is("discard")))
              || (sets && token.is("default"))
              || (setsConfig && token.is("null") && before.kind() == Token.Kind.SYMBOL);
      if (second && before.isOneOf(CHANGES) && token.isOneOf(LOGINS)) {
        readLogins(lexer, before.is("drop"), depth > 0);
      } else if (token.kind() == Token.Kind.STRING
          && (depth > 0 || verb.is("do"))
          && depth < DEEPEST_STRING) {
        boolean dollarQuoted = sql.charAt(lexer.start()) == '$';
        scan(dollarQuoted ? token.text() : token.text().replace("''", "'"), depth + 1);
      }
    }
  }

  /**
   * Reads the rest of an ALTER or DROP of a role or a database. A string may hold only its start.
   */
  private void readLogins(Lexer lexer, boolean drops, boolean inString) {
    Set<String> named = new HashSet<>();
    boolean changes = drops || inString;
    while (lexer.next() && !lexer.is(";")) {
      Token token = lexer.token();
      if (token.isOneOf(NEW_DEFAULTS) || lexer.is("password")) {
        changes |= !lexer.is("password");
        while (lexer.next() && !lexer.is(";")) {}
        break;
      } else if (token.isName() && named.size() <= MOST_LOGIN_NAMES) {
        named.add(token.isOneOf(UNNAMED) ? ANY_LOGIN : token.unquoted());
      }
    }
    if (changes) {
      boolean unknown = inString || logins.size() + named.size() > MOST_LOGIN_NAMES;
      logins.addAll(unknown ? Set.of(ANY_LOGIN) : named);
    }
  }
}
