package io.rockpool.internal.target;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The part of a target that an open session can be switched to: the schema path, the application
 * name, the role and custom settings with a dot in their name. Immutable.
 */
public final class SessionSettings {
  public static final String SEARCH_PATH = "search_path";
  public static final String APPLICATION_NAME = "application_name";
  public static final String ROLE = "role";
  public static final SessionSettings NONE = new SessionSettings(Map.of());

  /** The value of {@code role} that means the login's own role. */
  public static final String NO_ROLE = "none";

  /**
   * The prefixes of well-known extensions. Their settings have types, so an empty value is invalid,
   * and some cannot be set after the login. They therefore belong to the login.
   */
  private static final Set<String> EXTENSIONS =
      Set.of(
          ("anon apg_plan_mgmt auto_explain azure citus cloudsql columnar cron diskann duckdb hnsw"
                  + " hypopg isn ivfflat neon orafce pgaudit pglogical pgroonga pljava plperl"
                  + " plpgsql plpgsql_check pltcl plv8 postgis postgres_fdw rds sepgsql supautils"
                  + " timescaledb")
              .split(" ", -1));

  /** A name as the server reads it, quoted or plain, and the comma before the next. */
  private static final Pattern SCHEMA =
      Pattern.compile(
          "\\G\\s*+(?:\"((?:[^\"]++|\"\")*+)\"|([^\\s,\"][^\\s,]*+))\\s*+(?:,(?!\\z)|\\z)");

  /** The server folds ASCII only. */
  private static final Pattern UPPER_CASE = Pattern.compile("[A-Z]+");

  private final SortedMap<String, String> values;
  private final int hash;

  /** Parsed at the first use. Threads that race here store equal, immutable lists. */
  private @Nullable List<String> schemas;

  /** Takes the values by the server's lower-case names. */
  public SessionSettings(Map<String, String> values) {
    this(new TreeMap<>(values));
  }

  private SessionSettings(SortedMap<String, String> owned) {
    values = Collections.unmodifiableSortedMap(owned);
    int mixed = 0;
    // A map's own hash code is a sum, in which tenant numbers in two settings would cancel out.
    for (Map.Entry<String, String> entry : owned.entrySet()) {
      mixed = mixed * 0x9E3779B9 + entry.hashCode();
    }
    hash = mixed;
  }

  /** Whether a setting, given by its lower-case name, can be switched. */
  public static boolean includes(String name) {
    int dot = name.indexOf('.');
    return dot < 0
        ? name.equals(SEARCH_PATH) || name.equals(APPLICATION_NAME) || name.equals(ROLE)
        : !name.startsWith("pg_") && !EXTENSIONS.contains(name.substring(0, dot));
  }

  /**
   * Returns the values by the server's lower-case names, as {@code set_config} takes them. They are
   * users' text, so they must be bound or quoted.
   */
  public SortedMap<String, String> values() {
    return values;
  }

  /** Returns the schemas on the path, or none if there is no path that the server would take. */
  public List<String> schemas() {
    List<String> parsed = schemas;
    if (parsed == null) {
      parsed = List.copyOf(schemasOf(values.getOrDefault(SEARCH_PATH, "")));
      schemas = parsed;
    }
    return parsed;
  }

  /** Returns the schemas on a path, or none if the server would reject it. */
  public static List<String> schemasOf(String path) {
    List<String> names = new ArrayList<>(2);
    for (Matcher schema = SCHEMA.matcher(path); schema.find(); ) {
      String plain = schema.group(2);
      names.add(
          plain != null
              ? UPPER_CASE
                  .matcher(plain)
                  .replaceAll(upper -> upper.group().toLowerCase(Locale.ROOT))
              : schema.group(1).replace("\"\"", "\""));
      if (schema.end() == path.length()) {
        return names;
      }
    }
    return List.of();
  }

  /** Returns the same names with values that reach no tenant. */
  public SessionSettings neutral() {
    TreeMap<String, String> blank = new TreeMap<>(values);
    blank.replaceAll((name, value) -> name.equals(ROLE) ? NO_ROLE : "");
    return new SessionSettings(blank);
  }

  /** Returns these settings, with the given ones in place of those of the same name. */
  public SessionSettings with(Map<String, String> others) {
    TreeMap<String, String> all = new TreeMap<>(values);
    all.putAll(others);
    return new SessionSettings(all);
  }

  /** Whether a setting other than the schema path differs from the other's of the same name. */
  public boolean differsBeyondPath(SessionSettings other) {
    for (Map.Entry<String, String> setting : values.entrySet()) {
      String name = setting.getKey();
      if (!name.equals(SEARCH_PATH) && !setting.getValue().equals(other.values.get(name))) {
        return true;
      }
    }
    return false;
  }

  SessionSettings without(String name) {
    TreeMap<String, String> rest = new TreeMap<>(values);
    return rest.remove(name) == null ? this : new SessionSettings(rest);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof SessionSettings that
            && hash == that.hash
            && values.equals(that.values));
  }

  @Override
  public int hashCode() {
    return hash;
  }

  /** Leaves the values out, because a custom setting may hold a secret. */
  @Override
  public String toString() {
    return "SessionSettings" + values.keySet();
  }
}
