package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;

import java.sql.SQLException;
import java.util.Locale;

/**
 * Handles the stray characters that copying and pasting adds. Those around a string are removed.
 * Those inside it could be intended, so they are refused unless the value is escaped or quoted.
 */
final class Paste {
  private static final String OPENING_QUOTES = "\"'`\u201c\u2018\u201e\u00ab<";
  private static final String CLOSING_QUOTES = "\"'`\u201d\u2019\u201c\u00bb>";
  private static final String ESCAPE = "; if it is meant, percent-encode or single-quote it";

  private Paste() {}

  /** Removes blanks, byte order marks and one pair of wrapping quotes. */
  static String unwrap(String input) throws SQLException {
    String text = trim(input);
    int quote = text.isEmpty() ? -1 : OPENING_QUOTES.indexOf(text.charAt(0));
    if (quote < 0) {
      return text;
    }
    int last = text.length() - (text.endsWith(";") || text.endsWith(",") ? 2 : 1);
    if (last < 1 || text.charAt(last) != CLOSING_QUOTES.charAt(quote)) {
      throw malformed("it starts with a quote, but does not end with the matching one");
    }
    return trim(text.substring(1, last));
  }

  static String trim(String text) {
    int start = 0;
    int end = text.length();
    while (start < end && isBlank(text.charAt(start))) {
      start++;
    }
    while (end > start && isBlank(text.charAt(end - 1))) {
      end--;
    }
    return text.substring(start, end);
  }

  private static boolean isBlank(char c) {
    return c == ' ' || Text.isInvisible(c);
  }

  static void checkVisible(String what, String raw) throws SQLException {
    if (raw.chars().anyMatch(Text::isInvisible)) {
      throw malformed(
          what
              + " holds an invisible character, such as a line break or a non-breaking or"
              + " zero-width space"
              + ESCAPE);
    }
  }

  /** Checks the value of a known parameter as it was written, before unescaping. */
  static void checkValue(String name, String raw) throws SQLException {
    if (isPlaceholder(raw)) {
      throw malformed(name + " is a placeholder or a mask, not a real value" + ESCAPE);
    }
    if (Parameters.isSecret(name)) {
      if (raw.indexOf('\n') >= 0 || raw.indexOf('\r') >= 0) {
        throw malformed(name + " holds a line break" + ESCAPE);
      }
      return;
    }
    checkVisible(name, raw);
    checkEnd(name, raw);
    if (hasStrayQuote(raw)) {
      throw malformed(name + " ends with a stray quote" + ESCAPE);
    }
    if (holdsAnotherParameter(name, raw)) {
      throw malformed(
          name
              + " runs into another parameter. A URL has '?' before the first and '&' between"
              + " them; keywords have spaces between them, not semicolons, and '' for no value"
              + ESCAPE);
    }
  }

  static void checkEnd(String what, String raw) throws SQLException {
    if (raw.endsWith(";")) {
      throw malformed(what + " ends with a semicolon" + ESCAPE);
    }
  }

  static boolean startsWithCurlyQuote(String raw) {
    return !raw.isEmpty() && raw.charAt(0) >= '\u2018' && raw.charAt(0) <= '\u201e';
  }

  private static boolean hasStrayQuote(String raw) {
    int last = raw.length() - 1;
    return last >= 0
        && "\"`\u201d\u2019".indexOf(raw.charAt(last)) >= 0
        && raw.indexOf(raw.charAt(last)) == last;
  }

  /** {@code ${NAME}}, {@code [YOUR-PASSWORD]}, {@code <password>}, {@code ****} and the like. */
  private static boolean isPlaceholder(String raw) {
    if (raw.length() < 3) {
      return false;
    }
    char first = raw.charAt(0);
    char last = raw.charAt(raw.length() - 1);
    if (first == '*' || first == '\u2022') {
      return raw.chars().allMatch(c -> c == first);
    }
    if (last == '}' && raw.startsWith("${")) {
      return true;
    }
    int bracket = "[<{".indexOf(first);
    return bracket >= 0
        && last == "]>}".charAt(bracket)
        && raw.toLowerCase(Locale.ROOT).contains("password");
  }

  /**
   * Whether a wrong separator has left a parameter inside this value. That one would be ignored
   * and, if it is the password, shown in labels and in the server's errors.
   */
  private static boolean holdsAnotherParameter(String name, String raw) {
    if (raw.indexOf('=') < 0) {
      return false;
    }
    // Server options are themselves name=value pairs between spaces.
    String separators = name.equals("options") ? ";&?" : ";&?, ";
    for (int i = 0; i < raw.length(); i++) {
      if ((i == 0 || separators.indexOf(raw.charAt(i - 1)) >= 0) && Parameters.startsAt(raw, i)) {
        return true;
      }
    }
    return false;
  }
}
