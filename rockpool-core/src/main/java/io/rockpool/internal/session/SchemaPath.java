package io.rockpool.internal.session;

import static java.util.stream.Collectors.joining;

import io.rockpool.internal.sql.Literals;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A {@code search_path} that the server is sure to accept, read as the server does.
 *
 * @param setCommand the {@code SET} that gives a session this path, or null if {@code SHOW} would
 *     then spell it otherwise than after a new login. The one difference that remains is that a
 *     schema named like a keyword gains quotes
 */
record SchemaPath(List<String> schemas, @Nullable String setCommand) {
  /** A name, plain or quoted, and the comma before the next. */
  private static final Pattern SCHEMA =
      Pattern.compile("\\G *+(?:(\\w{1,63}+)|\"([^\"]{1,63}+)\") *+(?:,(?!\\z)|\\z)");

  private static final Pattern NEEDS_NO_QUOTES = Pattern.compile("[a-z_][a-z0-9_]*+");
  private static final int MOST_SCHEMAS = 16;

  /** Returns null for any path but a few names between commas. */
  static @Nullable SchemaPath parse(String path) {
    List<String> names = new ArrayList<>(2);
    for (Matcher schema = SCHEMA.matcher(path); names.size() < MOST_SCHEMAS && schema.find(); ) {
      String plain = schema.group(1);
      names.add(plain != null ? plain.toLowerCase(Locale.ROOT) : schema.group(2));
      if (schema.end() == path.length()) {
        String set =
            "SET search_path = " + names.stream().map(Literals::quote).collect(joining(", "));
        return new SchemaPath(List.copyOf(names), path.equals(shown(names)) ? set : null);
      }
    }
    return null;
  }

  private static String shown(List<String> names) {
    return names.stream()
        .map(name -> NEEDS_NO_QUOTES.matcher(name).matches() ? name : '"' + name + '"')
        .collect(joining(", "));
  }
}
