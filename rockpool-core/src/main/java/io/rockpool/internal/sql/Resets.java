package io.rockpool.internal.sql;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The settings that one statement may return to their values at login. */
public final class Resets {
  /** Stands for a name that the statement computes, and for those that DISCARD ALL resets. */
  private static final String ANY = "";

  /** In tokens. It keeps the work linear in a text of nested calls. */
  private static final int LONGEST_CALL = 64;

  private static final Set<String> COMMANDS = Vocabulary.of("discard do reset set");
  private static final Set<String> SCOPES = Vocabulary.of("local session");
  private static final Set<String> AFTER_NAME = Vocabulary.of("default to");

  private final Set<String> names = new HashSet<>(0);
  private boolean outlastsTransaction;
  private final boolean commits;

  public Resets(String sql) {
    Lexer start = new Lexer(sql, true);
    Token verb = start.next() ? start.token() : Token.END;
    commits = verb.is("do") || verb.is("discard");
    if ((verb.isOneOf(COMMANDS) || sql.toLowerCase(Locale.ROOT).contains("set_config"))
        && new Commands(sql).resetsSettings) {
      scan(new Tokens(sql), 0);
    }
  }

  /** Whether all of them last only as long as the transaction. */
  public boolean areLocal() {
    return !outlastsTransaction;
  }

  /** Whether the statement may commit them at once. */
  public boolean mayCommit() {
    return commits && outlastsTransaction;
  }

  /** Returns those of these settings that the statement may reset. */
  public Map<String, String> among(Map<String, String> settings) {
    if (names.isEmpty()) {
      return Map.of();
    }
    Map<String, String> taken = new HashMap<>(settings);
    taken.keySet().removeIf(name -> !includes(name.toLowerCase(Locale.ROOT)));
    return taken;
  }

  private boolean includes(String name) {
    return names.contains(ANY)
        || names.contains(name)
        || (name.equals("role")
            ? names.contains("authorization") || names.contains("session_authorization")
            : names.contains("all"));
  }

  /** Inside the strings of a {@code DO} block, a command may start anywhere. */
  private void scan(Tokens tokens, int depth) {
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (token.kind() == Token.Kind.STRING && commits && depth < Commands.DEEPEST_STRING) {
        scan(contentOf(token.text()), depth + 1);
      } else if (token.isOneOf(COMMANDS) && !token.is("do") && (i == 0 || depth > 0)) {
        readCommand(tokens, i);
      } else if (token.isName() && token.text().equals("set_config")) {
        readCall(tokens, i);
      }
    }
  }

  /** Between single quotes every quote is doubled, and between dollar signs none is. */
  private static Tokens contentOf(String raw) {
    Tokens unescaped = new Tokens(raw.replace("''", "'"));
    boolean doubled = raw.replace("''", "").indexOf('\'') < 0 && unescaped.areCertain();
    return doubled ? unescaped : new Tokens(raw);
  }

  private void readCommand(Tokens tokens, int verb) {
    int at = verb + 1;
    while (tokens.get(at).isOneOf(SCOPES) && !tokens.get(at + 1).is(".")) {
      at++;
    }
    boolean local = at > verb + 1 && tokens.get(verb + 1).is("local");
    // Joining the words also turns TIME ZONE into that setting's name.
    StringBuilder words = new StringBuilder();
    while (!endsName(tokens.get(at))) {
      words.append(tokens.get(at++).text());
    }
    // A string may hold only the start of a name, or a placeholder of format().
    String name = words.toString().matches("[\\w.$]*[\\w$]") ? words.toString() : ANY;
    if (tokens.get(verb).is("reset")) {
      add(name, false);
    } else if (tokens.get(verb).is("discard") && name.equals("all")) {
      add(ANY, false);
    } else if (tokens.get(at).is("default") || tokens.get(at + 1).is("default")) {
      add(name, local);
    }
  }

  private static boolean endsName(Token token) {
    return token.isOneOf(AFTER_NAME) || token.isOneOf(COMMANDS) || token.is("=") || token.is(";");
  }

  /** Reads a call of {@code set_config}, which resets if its value is NULL. */
  private void readCall(Tokens tokens, int function) {
    List<Integer> arguments = new ArrayList<>(List.of(function + 2));
    for (int i = function + 2, open = 1; open > 0 && i < function + LONGEST_CALL; i++) {
      open += tokens.get(i).is("(") ? 1 : tokens.get(i).is(")") ? -1 : 0;
      if (open == 1 && tokens.get(i).is(",")) {
        arguments.add(i + 1);
      }
    }
    if (arguments.size() == 3) {
      Token name = tokens.get(arguments.get(0));
      boolean literal = name.kind() == Token.Kind.STRING && arguments.get(1) == function + 4;
      int value = arguments.get(1);
      while (tokens.get(value).is("cast") || tokens.get(value).is("(")) {
        value++;
      }
      if (tokens.get(value).is("null")) {
        add(literal ? name.text() : ANY, tokens.get(arguments.get(2)).is("true"));
      }
    }
  }

  private void add(String name, boolean local) {
    names.add(name.toLowerCase(Locale.ROOT));
    outlastsTransaction |= !local;
  }
}
