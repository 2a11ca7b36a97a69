package io.rockpool.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.ConnectionString;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds a parameter to the text of a connection string, in that string's grammar. */
final class ConnectionText {
  private static final Pattern URL = Pattern.compile("[\\w+:]+://");
  private static final Pattern QUERY = Pattern.compile("\\?(\\w+=|$)");
  private static final Pattern QUOTED = Pattern.compile("[\"'\u201c\u2018](.*)[\"'\u201d\u2019]");

  private ConnectionText() {}

  /** The string with {@code name} set to {@code value}, checked by the parser. */
  static String with(String url, String name, String value) throws SQLException {
    Matcher quoted = QUOTED.matcher(url.strip());
    String text = quoted.matches() ? quoted.group(1).strip() : url.strip();
    String result =
        URL.matcher(text).lookingAt()
            ? text + (QUERY.matcher(text).find() ? "&" : "?") + encode(name) + "=" + encode(value)
            : text + " " + encode(name) + "='" + value.replaceAll("['\\\\]", "\\\\$0") + "'";
    ConnectionString.parse(result);
    return result;
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
