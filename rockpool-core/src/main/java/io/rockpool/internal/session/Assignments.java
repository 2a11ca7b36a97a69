package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Writes the SQL that gives settings their values. Names and values stay data, whatever they hold.
 */
final class Assignments {
  /** What a pooler applies with SET for any client, so that a reset loses it. */
  private static final List<String> ALWAYS_SENT =
      List.of("client_encoding", "DateStyle", "TimeZone", "application_name");

  /** The same, if the string asks for them. Otherwise they hold a default, which may change. */
  private static final List<String> SENT_IF_ASKED =
      List.of("IntervalStyle", "standard_conforming_strings", ReportedSettings.READ_ONLY);

  private Assignments() {}

  /** One expression for each setting, as items of a select list. */
  static List<String> of(Map<String, String> settings) {
    List<String> items = new ArrayList<>(settings.size() + 2);
    settings.forEach((name, value) -> items.add(set(name, value)));
    return items;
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
                            set(name, settings.values().getOrDefault(name, neutral)))));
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
    return "CASE WHEN pg_catalog.pg_backend_pid() <> %s THEN pg_catalog.concat(%s) END"
        .formatted(driver.backendPid(), sent.isEmpty() ? "''" : String.join(", ", of(sent)));
  }

  private static String set(String name, String value) {
    return "pg_catalog.set_config("
        + Literals.quote(name)
        + ", "
        + Literals.quote(value)
        + ", false)";
  }
}
