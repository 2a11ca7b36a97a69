package io.rockpool.internal.target;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the {@code options} parameter, which the server takes as a command line: words
 * between spaces, with a backslash to escape the next character.
 */
public final class ServerOptions {
  /** Ends at a space that no backslash escapes. */
  static final Pattern WORD = Pattern.compile("(?s)(?:[^\\\\\\s]|\\\\.)++");

  private ServerOptions() {}

  /**
   * Takes the wanted settings out of the {@code options} among these parameters. Everything else
   * stays there in its order, and the parameter is removed if nothing is left.
   *
   * @return the settings by their lower-case names; as on the server, the last value wins
   */
  public static Map<String, String> extract(
      Map<String, String> parameters, Predicate<String> wanted) {
    Map<String, String> found = new HashMap<>();
    StringJoiner rest = new StringJoiner(" ");
    List<String> words = split(parameters.getOrDefault("options", ""));
    for (int i = 0; i < words.size(); i++) {
      String word = words.get(i);
      boolean twoWords = word.equals("-c") && i + 1 < words.size();
      boolean oneWord = word.startsWith("-c") || word.startsWith("--");
      String pair = twoWords ? words.get(++i) : oneWord ? word.substring(2) : "";
      int equals = pair.indexOf('=');
      String name = equals < 0 ? null : settingName(pair.substring(0, equals).replace('-', '_'));
      if (name != null && wanted.test(name)) {
        found.put(name, pair.substring(equals + 1));
      } else {
        rest.add(twoWords ? "-c " + escape(pair) : escape(word));
      }
    }
    parameters.compute("options", (key, old) -> rest.length() == 0 ? null : rest.toString());
    return found;
  }

  /** Adds a setting after any other {@code options}. The name must be a valid one. */
  public static void append(Map<String, String> parameters, String name, String value) {
    append(parameters, "-c " + name + "=" + escape(value));
  }

  static void append(Map<String, String> parameters, String options) {
    parameters.merge("options", options, (first, second) -> first + " " + second);
  }

  /** Returns a setting's name in lower case, or null if the server would take no such name. */
  static @Nullable String settingName(String name) {
    char[] lower = name.toCharArray();
    boolean atStart = true;
    for (int i = 0; i < lower.length; i++) {
      char c = lower[i];
      boolean onlyInside = c == '.' || c == '$' || Text.isDigit(c);
      if (onlyInside ? atStart : !(Text.isLetterOrDigit(c) || c == '_' || c >= 0x80)) {
        return null;
      }
      // The server folds the case of ASCII letters only.
      lower[i] = c < 0x80 ? Character.toLowerCase(c) : c;
      atStart = c == '.';
    }
    return atStart ? null : new String(lower);
  }

  private static List<String> split(String options) {
    return WORD.matcher(options).results().map(word -> Text.unescaped(word.group())).toList();
  }

  private static String escape(String text) {
    return text.replaceAll("[\\\\\\s]", "\\\\$0");
  }
}
