package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;

import java.sql.SQLException;
import java.util.Locale;

/** Checks a string's length, unwraps it and picks its grammar. Every step takes linear time. */
final class Parser {
  static final int MAX_BYTES = 16 * 1024;

  private Parser() {}

  static Access parse(String input, boolean trusted) throws SQLException {
    int bytes = input.length() > MAX_BYTES ? input.length() : Text.wireLength(input);
    if (bytes > MAX_BYTES) {
      throw malformed("it is too long: the limit is 16 KiB");
    }
    if (bytes < 0) {
      throw malformed("it holds NUL or half a surrogate pair; was it read in the wrong encoding?");
    }
    String text = Paste.unwrap(input);
    if (text.isEmpty()) {
      throw malformed("it is empty");
    }
    try {
      Draft draft = read(text);
      // This also covers a password at the end, which the checks of values leave alone.
      Paste.checkEnd("it", text);
      return draft.finish(trusted);
    } catch (IllegalArgumentException e) {
      // Address and Target throw these, and their messages hold none of the text.
      throw malformed(String.valueOf(e.getMessage()));
    }
  }

  private static Draft read(String text) throws SQLException {
    int wordEnd = 0;
    while (wordEnd < text.length() && isSchemeCharacter(text.charAt(wordEnd))) {
      wordEnd++;
    }
    String word = text.substring(0, wordEnd).toLowerCase(Locale.ROOT);
    if (text.startsWith("//", wordEnd) && word.endsWith(":")) {
      String rest = text.substring(wordEnd + 2);
      if (word.equals("jdbc:postgresql:")) {
        return UrlGrammar.jdbc(rest);
      }
      // SQLAlchemy names its driver after a plus sign.
      String scheme = word.substring(0, Math.min(Text.indexOrEnd(word, '+', 0), wordEnd - 1));
      if (scheme.equals("postgresql") || scheme.equals("postgres")) {
        return UrlGrammar.libpq(rest);
      }
    } else if (word.startsWith("jdbc:postgresql:")) {
      throw malformed("the host is missing; write jdbc:postgresql://host/database");
    } else if (KeywordGrammar.startsWithPair(text)) {
      return KeywordGrammar.read(text);
    }
    Paste.checkVisible(
        "the text before the host", text.substring(0, Text.indexOrEnd(text, '/', 0)));
    throw malformed(
        "it must start with the scheme postgresql://, postgres:// or jdbc:postgresql://, or be"
            + " keyword=value pairs; leave out any command, such as psql or export");
  }

  private static boolean isSchemeCharacter(char c) {
    return Text.isLetterOrDigit(c) || c == ':' || c == '+' || c == '_';
  }
}
