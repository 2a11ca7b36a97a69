package io.rockpool.internal.sql;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The settings that one statement may return to their values at login.
 *
 * @param names tests a setting's name, in lower case
 * @param local whether that lasts only as long as the transaction
 * @param commits whether the statement may commit it at once
 */
public record Resets(Predicate<String> names, boolean local, boolean commits) {
  public static final Resets NONE = new Resets(name -> false, true, false);

  private static final Set<String> COMMANDS = Vocabulary.of("discard do reset set");
  private static final Set<String> SCOPES = Vocabulary.of("local session");

  private static final Pattern LOCAL =
      Pattern.compile("(?i)\\bset\\s+local\\b|\\bnull\\s*,\\s*true\\b");

  public static Resets of(String sql) {
    Lexer lexer = new Lexer(sql, true);
    Token verb = lexer.next() ? lexer.token() : Token.END;
    if (!(verb.isOneOf(COMMANDS) || sql.toLowerCase(Locale.ROOT).contains("set_config"))
        || !new Commands(sql).resetsSettings) {
      return NONE;
    }
    boolean local = !new Commands(LOCAL.matcher(sql).replaceAll(" ")).resetsSettings;
    if (verb.is("do") || !verb.isOneOf(COMMANDS)) {
      return new Resets(any -> true, local, verb.is("do"));
    }
    // Joining the words also turns TIME ZONE into that setting's name.
    StringBuilder words = new StringBuilder();
    while (lexer.next() && !lexer.is("to") && !lexer.is("=") && !lexer.is("default")) {
      if (!lexer.is(";") && !(words.isEmpty() && lexer.token().isOneOf(SCOPES))) {
        words.append(lexer.token().text().toLowerCase(Locale.ROOT));
      }
    }
    return new Resets(namedBy(words.toString(), verb.is("discard")), local, verb.is("discard"));
  }

  private static Predicate<String> namedBy(String words, boolean discards) {
    return switch (words) {
      case "all" -> name -> discards || !name.equals("role");
      case "authorization", "session_authorization" -> "role"::equals;
      // The name of a custom setting may itself start with the word "local" or "session".
      default -> words.startsWith(".") ? name -> name.endsWith(words) : words::equals;
    };
  }

  /** Returns those of these settings that the statement may reset. */
  public Map<String, String> among(Map<String, String> settings) {
    if (equals(NONE)) {
      return Map.of();
    }
    Map<String, String> taken = new HashMap<>(settings);
    taken.keySet().removeIf(name -> !names.test(name.toLowerCase(Locale.ROOT)));
    return taken;
  }
}
