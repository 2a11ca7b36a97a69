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
        scan(new Tokens(token.text()), depth + 1);
        if (token.text().contains("''")) {
          scan(new Tokens(token.text().replace("''", "'")), depth + 1);
        }
      } else if (token.isOneOf(COMMANDS) && !token.is("do") && (i == 0 || depth > 0)) {
        readCommand(tokens, i);
      } else if (token.isName() && token.text().equals("set_config")) {
        readCall(tokens, i);
      }
    }
  }

  private void readCommand(Tokens tokens, int verb) {
    boolean scoped = tokens.get(verb + 1).isOneOf(SCOPES) && !tokens.get(verb + 2).is(".");
    int at = verb + (scoped ? 2 : 1);
    // Joining the words also turns TIME ZONE into that setting's name.
    StringBuilder name = new StringBuilder();
    for (Token word; (word = tokens.get(at)).isName() || word.is("."); at++) {
      if (word.isOneOf(AFTER_NAME) || word.isOneOf(COMMANDS)) {
        break;
      }
      name.append(word.text());
    }
    if (tokens.get(verb).is("reset")) {
      add(name.toString().endsWith(".") ? ANY : name.toString(), false);
    } else if (tokens.get(verb).is("discard") && "all".contentEquals(name)) {
      add(ANY, false);
    } else if (tokens.get(at).is("default") || tokens.get(at + 1).is("default")) {
      add(name.toString(), scoped && tokens.get(verb + 1).is("local"));
    }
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
      boolean literal =
          name.kind() == Token.Kind.STRING && !tokens.get(function + 3).text().startsWith("|");
      int value = arguments.get(1) + (tokens.get(arguments.get(1)).is("cast") ? 2 : 0);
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
