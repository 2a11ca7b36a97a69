package io.rockpool.internal.session;

import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;
import static io.rockpool.internal.target.SessionSettings.SEARCH_PATH;

import io.rockpool.internal.sql.Literals;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives settings their values with {@code SET}. Where nothing can stay prepared, that costs the
 * server far less than the SELECT of {@link Assignments}, which it has to plan.
 */
final class SetCommands {
  /** Before this version, each value would take an entry of its own in pg_stat_statements. */
  static final int SINCE_VERSION = 180_000;

  /**
   * One schema of a path, written as {@code SET} writes it: in quotes only if it needs them, and
   * with a comma and a space before the next.
   */
  private static final Pattern SCHEMA =
      Pattern.compile("\\G(?:([a-z_][a-z0-9_]*+)|\"([a-z0-9_]*+[^\"]++)\")(?:, (?!\\z)|\\z)");

  private SetCommands() {}

  /** Returns null if a setting has to go through {@link Assignments}. */
  static @Nullable List<String> of(Map<String, String> settings) {
    List<String> commands = new ArrayList<>(3);
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      String value =
          switch (setting.getKey()) {
            case SEARCH_PATH -> schemas(setting.getValue());
            case APPLICATION_NAME -> Literals.quote(setting.getValue());
            // A custom setting may hold a secret, which must not be part of a statement's text.
            default -> null;
          };
      if (value == null) {
        return null;
      }
      commands.add("SET " + setting.getKey() + " = " + value);
    }
    return commands;
  }

  /**
   * Returns null if {@code SHOW} would spell the path otherwise than after a new login. The one
   * difference that remains is that a schema named like a keyword gains quotes.
   */
  private static @Nullable String schemas(String path) {
    List<String> names = new ArrayList<>(2);
    for (Matcher schema = SCHEMA.matcher(path); schema.find(); ) {
      names.add(Literals.quote(schema.group(schema.group(1) != null ? 1 : 2)));
      if (schema.end() == path.length()) {
        return String.join(", ", names);
      }
    }
    return null;
  }
}
