package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** libpq's {@code keyword=value} strings: single quotes, backslashes and no percent-decoding. */
final class KeywordGrammar {
  private static final Pattern SPACES = Pattern.compile("\\s++");
  private static final Pattern NAME = Pattern.compile("[^=\\s]++");
  private static final Pattern QUOTED = Pattern.compile("(?s)(?:[^\\\\']|\\\\.)++");
  private static final Pattern BARE = ServerOptions.WORD;

  private final String text;
  private int at;

  private KeywordGrammar(String text) {
    this.text = text;
  }

  static boolean startsWithPair(String text) {
    KeywordGrammar grammar = new KeywordGrammar(text);
    String name = grammar.name();
    // "Data Source=" and "User ID=" open .NET strings, which get a message of their own.
    return (grammar.skip('=') && name.indexOf('/') < 0) || grammar.looksLikeDotNet();
  }

  static Draft read(String text) throws SQLException {
    KeywordGrammar grammar = new KeywordGrammar(text);
    Draft draft = new Draft(false);
    for (int position = 1; grammar.at < text.length(); position++) {
      grammar.pair(draft, position);
      grammar.take(SPACES);
    }
    return draft;
  }

  private void pair(Draft draft, int position) throws SQLException {
    String name = name();
    boolean hasEquals = skip('=');
    // A dotted name at the start is a pasted line such as spring.datasource.url=...
    if (!hasEquals
        || !Parameters.isKnown(name)
        || (position == 1 && Parameters.isCustomSetting(name))) {
      throw notAPair(name, position, hasEquals);
    }
    take(SPACES);
    String what = Parameters.quotable(name);
    draft.set(name, skip('\'') ? quotedValue(what) : bareValue(what));
  }

  private SQLException notAPair(String name, int position, boolean hasEquals) throws SQLException {
    if (position == 1 && looksLikeDotNet()) {
      return malformed(
          "semicolon-separated .NET and ODBC strings are not supported;"
              + " write host=... dbname=... user=... password=... with spaces between them");
    }
    if (position == 1 && looksLikeAssignment()) {
      return malformed(
          "it starts with a variable assignment; leave out everything before the scheme or the"
              + " first keyword");
    }
    if (name.equals(";")) {
      return malformed("it has a stray semicolon");
    }
    String advice = "put a value with spaces in single quotes";
    if (hasEquals) {
      return Parameters.unknown(name, position, advice);
    }
    Paste.checkVisible("parameter " + position, name);
    return malformed("parameter " + position + " has no '='; " + advice);
  }

  /** Whether what follows the first name is a whole connection string, or a command. */
  private boolean looksLikeAssignment() {
    take(SPACES);
    return text.indexOf("://", at) >= 0
        || text.indexOf("psql ", at) >= 0
        || Parameters.startsAt(text, at)
        || Parameters.startsAt(text, at + 1); // It may follow a quote.
  }

  private boolean looksLikeDotNet() {
    int equals = text.indexOf('=');
    int semicolon = text.indexOf(';');
    return equals > 0
        && semicolon > equals
        && text.indexOf('=', semicolon) > 0
        && text.lastIndexOf('/', equals) < 0;
  }

  private String name() {
    String name = take(NAME);
    take(SPACES);
    return name;
  }

  private String quotedValue(String what) throws SQLException {
    String raw = take(QUOTED);
    if (!skip('\'')) {
      throw malformed(what + " has no closing quote");
    }
    return Text.unescaped(raw);
  }

  private String bareValue(String what) throws SQLException {
    String raw = take(BARE);
    if (skip('\\')) {
      throw malformed(what + " ends with a backslash; double it, or single-quote the value");
    } else if (Paste.startsWithCurlyQuote(raw)) {
      throw malformed(what + " starts with a curly quote; use straight single quotes");
    }
    // Passwords are checked too, or a non-breaking space would join the next pair to one.
    Paste.checkVisible(what, raw);
    Paste.checkValue(what, raw);
    return Text.unescaped(raw);
  }

  private boolean skip(char c) {
    boolean found = at < text.length() && text.charAt(at) == c;
    at += found ? 1 : 0;
    return found;
  }

  /** Moves past what the pattern matches here, which may be nothing. */
  @CanIgnoreReturnValue
  private String take(Pattern pattern) {
    Matcher matcher = pattern.matcher(text).region(at, text.length());
    String taken = matcher.lookingAt() ? matcher.group() : "";
    at += taken.length();
    return taken;
  }
}
