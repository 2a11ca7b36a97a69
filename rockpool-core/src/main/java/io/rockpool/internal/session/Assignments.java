package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the SELECT that gives settings their values. Names and values stay data, whatever they
 * hold.
 */
final class Assignments {
  /** What a pooler applies with SET for any client, so that a reset loses it. */
  private static final List<String> ALWAYS_SENT =
      List.of("client_encoding", "DateStyle", "TimeZone", "application_name");

  /** The same, if the string asks for them. Otherwise they hold a default, which may change. */
  private static final List<String> SENT_IF_ASKED =
      List.of("IntervalStyle", "standard_conforming_strings", ReportedSettings.READ_ONLY);

  private final StringJoiner items = new StringJoiner(", ", "SELECT ", "").setEmptyValue("");

  /** Null if values are written as literals. */
  private final @Nullable List<String> values;

  /** {@code bound} says whether values become parameters, so that the statement can be reused. */
  Assignments(boolean bound) {
    values = bound ? new ArrayList<>(4) : null;
  }

  Assignments add(String expression) {
    items.add(expression);
    return this;
  }

  Assignments setAll(Map<String, String> settings) {
    settings.forEach((name, value) -> add(set(value(name), value(value))));
    return this;
  }

  Assignments seed(double seed) {
    return add("pg_catalog.setseed(" + value(Double.toString(seed)) + ")");
  }

  String sql() {
    return items.toString();
  }

  List<String> values() {
    return values == null ? List.of() : values;
  }

  private String value(String text) {
    if (values == null) {
      return Literals.quote(text);
    }
    values.add(text);
    return "$" + values.size();
  }

  /** Sets only those that have their neutral value, which a borrower's own RESET leads to. */
  static String whereNeutral(SessionSettings settings) {
    List<String> items = new ArrayList<>();
    settings
        .neutral()
        .values()
        .forEach(
            (name, neutral) ->
                items.add(
                    "CASE WHEN pg_catalog.current_setting(%s) IN (%s, '\"\"') THEN %s END"
                        .formatted(
                            Literals.quote(name),
                            Literals.quote(neutral),
                            set(
                                Literals.quote(name),
                                Literals.quote(settings.values().getOrDefault(name, neutral))))));
    return String.join(", ", items);
  }

  /** Gives back what a pooler had set for this client, and does nothing on a direct connection. */
  static String behindPooler(DriverConnection driver, SessionSettings asked, String options) {
    Map<String, String> reported = driver.reportedSettings();
    Map<String, String> sent = new LinkedHashMap<>();
    String lowerOptions = options.toLowerCase(Locale.ROOT);
    Stream.concat(
            ALWAYS_SENT.stream(),
            SENT_IF_ASKED.stream()
                .filter(name -> lowerOptions.contains(name.toLowerCase(Locale.ROOT))))
        .filter(reported::containsKey)
        .forEach(name -> sent.put(name, reported.get(name)));
    String path = asked.values().get(SessionSettings.SEARCH_PATH);
    if (path != null && path.equals(reported.get(SessionSettings.SEARCH_PATH))) {
      sent.put(SessionSettings.SEARCH_PATH, path);
    }
    // Reapplying "off" would hide a demotion.
    sent.remove(ReportedSettings.READ_ONLY, "off");
    return "CASE WHEN pg_catalog.pg_backend_pid() <> %s THEN pg_catalog.concat(''%s) END"
        .formatted(
            driver.backendPid(),
            sent.entrySet().stream()
                .map(
                    each ->
                        ", " + set(Literals.quote(each.getKey()), Literals.quote(each.getValue())))
                .collect(Collectors.joining()));
  }

  private static String set(String name, String value) {
    return "pg_catalog.set_config(" + name + ", " + value + ", false)";
  }
}
