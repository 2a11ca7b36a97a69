package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.charset.CharacterCodingException;
import java.sql.SQLException;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** libpq URIs and JDBC URLs after their {@code //}. They look alike and differ in details. */
final class UrlGrammar {
  /** pgjdbc reads these three names in any letter case. */
  private static final Pattern ANY_CASE = Pattern.compile("(?i)host|port|dbname");

  private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");

  private final boolean jdbc;
  private final Draft draft;

  private UrlGrammar(boolean jdbc) {
    this.jdbc = jdbc;
    this.draft = new Draft(jdbc);
  }

  static Draft libpq(String rest) throws SQLException {
    if (rest.indexOf(' ') >= 0) {
      throw malformed("a URI cannot hold a space; percent-encode it as %20");
    }
    UrlGrammar grammar = new UrlGrammar(false);
    return grammar.location(rest.substring(grammar.credentials(rest)));
  }

  static Draft jdbc(String rest) throws SQLException {
    return new UrlGrammar(true).location(rest);
  }

  /** Reads {@code user:password@}, if it is there, and returns where the hosts begin. */
  private int credentials(String text) throws SQLException {
    int slash = Text.indexOrEnd(text, '/', 0);
    int firstAt = text.indexOf('@');
    if (firstAt < 0 || firstAt > slash) {
      return 0;
    }
    for (int i = 0; i < firstAt; i++) {
      if (text.charAt(i) == '?' && Parameters.startsAt(text, i + 1)) {
        throw malformed(
            "a parameter comes before an '@', so the host is unclear; percent-encode '?' in a"
                + " password as %3F, or '@' in a parameter as %40");
      }
    }
    // libpq splits at the first '@', and would send the rest of a password to a resolver.
    int at = text.lastIndexOf('@', Math.min(slash, Text.indexOrEnd(text, '?', firstAt)));
    int colon = Math.min(Text.indexOrEnd(text, ':', 0), at);
    set("user", text.substring(0, colon));
    if (colon < at) {
      set("password", text.substring(colon + 1, at));
    }
    return at + 1;
  }

  /** Reads {@code hosts/database?query}. */
  private Draft location(String text) throws SQLException {
    int question = Text.indexOrEnd(text, '?', 0);
    int slash = Math.min(Text.indexOrEnd(text, '/', 0), question);
    if (text.lastIndexOf('@', question) >= 0) {
      throw malformed(
          jdbc
              ? "a JDBC URL takes credentials as ?user=...&password=..., not before an '@';"
                  + " percent-encode '@' in a database name as %40"
              : "an '@' follows a '/'; percent-encode '/' in a password as %2F, or '@' in a"
                  + " database name as %40");
    }
    if (jdbc && (slash == question || text.lastIndexOf('/', question) != slash)) {
      throw malformed("a JDBC URL needs exactly one '/' between the host and the parameters");
    }
    hosts(text.substring(0, slash));
    if (slash < question) {
      set("dbname", text.substring(slash + 1, question));
    }
    int position = 0;
    for (int start = question + 1; start < text.length(); ) {
      int end = Text.indexOrEnd(text, '&', start);
      if (end > start) {
        parameter(text.substring(start, end), ++position);
      }
      // A URL copied out of XML or HTML has "&amp;", and no name starts with "amp;".
      start = end + (text.startsWith("&amp;", end) ? 5 : 1);
    }
    return draft;
  }

  private void hosts(String authority) throws SQLException {
    Paste.checkValue("host", authority);
    StringJoiner hosts = new StringJoiner(",");
    StringJoiner ports = new StringJoiner(",");
    for (String entry : Draft.hostList(authority)) {
      int colon = Address.portColon(entry);
      hosts.add(colon < 0 ? entry : entry.substring(0, colon));
      ports.add(colon < 0 ? "" : entry.substring(colon + 1));
    }
    draft.set("host", jdbc ? hosts.toString() : decode("host", hosts.toString()));
    draft.set("port", jdbc ? ports.toString() : decode("port", ports.toString()));
  }

  private void parameter(String pair, int position) throws SQLException {
    int equals = Text.indexOrEnd(pair, '=', 0);
    String written = pair.substring(0, equals);
    String name = jdbc ? jdbcName(written) : decode("a parameter name", written);
    if (!Parameters.isKnown(name)) {
      throw Parameters.unknown(name, position, "percent-encode '&' in a value as %26");
    }
    String raw = equals == pair.length() ? "" : pair.substring(equals + 1);
    if (!jdbc && equals == pair.length()) {
      throw malformed(Parameters.quotable(name) + " has no '=' and no value");
    }
    if (!jdbc && raw.indexOf('=') >= 0) {
      throw malformed(
          Parameters.quotable(name)
              + " has a second '='; percent-encode it as %3D, or put '&' between parameters");
    }
    set(name, raw);
  }

  private static String jdbcName(String name) {
    return ANY_CASE.matcher(name).matches() ? name.toLowerCase(Locale.ROOT) : name;
  }

  private void set(String name, String raw) throws SQLException {
    String what = Parameters.quotable(name);
    Paste.checkValue(what, raw);
    draft.set(name, decode(what, jdbc ? raw.replace('+', ' ') : raw));
  }

  /** Refuses bad bytes, which URLDecoder replaces, so that two passwords never read as one. */
  private static String decode(String what, String raw) throws SQLException {
    if (raw.indexOf('%') < 0) {
      return raw;
    }
    if (BAD_ESCAPE.matcher(raw).find()) {
      throw malformed(what + " has a percent sign without two hex digits; write it as %25");
    } else if (raw.contains("%00")) {
      throw malformed(what + " has a percent-encoded NUL; write a percent sign as %25");
    }
    // In ISO 8859-1 each byte is one character, so the bytes reach the strict decoder unchanged.
    String bytes = new String(raw.replace("+", "%2B").getBytes(UTF_8), ISO_8859_1);
    try {
      return UTF_8
          .newDecoder()
          .decode(ISO_8859_1.encode(URLDecoder.decode(bytes, ISO_8859_1)))
          .toString();
    } catch (CharacterCodingException e) {
      throw malformed(what + " is not UTF-8 once decoded; write a percent sign as %25");
    }
  }
}
