package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.target.Errors.refused;
import static io.rockpool.internal.target.SessionSettings.APPLICATION_NAME;
import static io.rockpool.internal.target.SessionSettings.SEARCH_PATH;
import static java.util.stream.Collectors.joining;

import io.rockpool.internal.target.Literals;
import io.rockpool.internal.target.ServerOptions;
import io.rockpool.internal.target.SessionSettings;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The settings that a login asks for in its schema path and its options, which poolers drop. */
final class AskedSettings {
  /**
   * The role and custom settings are not in pg_settings, so the encoding shows whether the login's
   * settings came by SET. A custom setting's value must not be part of a text.
   */
  private static final String MISSING =
      """
      SELECT asked FROM (VALUES %s) AS each (asked, value) WHERE NOT coalesce(
        (SELECT source = 'client' OR (asked = 'search_path' AND reset_val = value)
          FROM pg_catalog.pg_settings WHERE pg_catalog.lower(name) = asked),
        (SELECT source = 'client' FROM pg_catalog.pg_settings WHERE name = 'client_encoding')
          AND coalesce(pg_catalog.current_setting(asked, true) = value, pg_catalog.current_setting(asked, true) <> ''),
        false)""";

  private static final String IGNORED =
      """
      SELECT asked FROM (VALUES %s) AS each (asked, value)
      WHERE pg_catalog.current_setting(asked) <> pg_catalog.set_config(asked, value, true)""";

  final SortedMap<String, String> values;

  /**
   * Those with a parameter of their own in the startup packet, which most poolers keep track of.
   */
  final Map<String, String> inPacket = new HashMap<>();

  private final Map<String, String> otherOptions = new HashMap<>();

  /** Takes the settings out of the properties. */
  AskedSettings(Properties properties) {
    otherOptions.put("options", properties.getProperty("options", ""));
    values = new TreeMap<>(ServerOptions.extract(otherOptions, name -> true));
    String path = (String) properties.remove("currentSchema");
    if (path != null) {
      values.put(SEARCH_PATH, path);
    }
    inPacket.compute(APPLICATION_NAME, (name, none) -> properties.getProperty("ApplicationName"));
  }

  /** Returns the setting's value, if it has one. */
  @Nullable String moveToPacket(String name) {
    return inPacket.compute(name, (same, none) -> values.remove(name));
  }

  /** Asks the server which of those in the packet do not have their value, however it is spelt. */
  Map<String, String> findIgnored(DriverConnection driver) throws SQLException {
    Map<String, String> ignored = new HashMap<>(inPacket);
    if (!ignored.isEmpty()) {
      ignored.keySet().retainAll(driver.run(IGNORED.formatted(rows(inPacket))));
    }
    return ignored;
  }

  boolean nameATenant() {
    return values.keySet().stream().anyMatch(SessionSettings::includes);
  }

  /** Returns the driver's parameters for a login with the settings, or a bare one without. */
  Map<String, String> parameters(boolean bare) {
    Map<String, String> sent = new HashMap<>(otherOptions);
    (bare ? Map.<String, String>of() : values)
        .forEach(
            (name, value) -> {
              if (name.equals(SEARCH_PATH)) {
                sent.put("currentSchema", value);
              } else {
                ServerOptions.append(sent, name, value);
              }
            });
    return sent;
  }

  /** Asks the server which of them it did not get at login, so that a reset would lose them. */
  SortedMap<String, String> findMissing(DriverConnection driver) throws SQLException {
    SortedMap<String, String> missing = new TreeMap<>(values);
    if (!missing.isEmpty()) {
      missing.keySet().retainAll(driver.run(MISSING.formatted(rows(values))));
    }
    return missing;
  }

  private static String rows(Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(each -> "(%s, %s)".formatted(Literals.quote(each.getKey()), shown(each)))
        .collect(joining(", "));
  }

  private static String shown(Map.Entry<String, String> setting) {
    boolean secret = setting.getKey().contains(".") && !setting.getValue().isEmpty();
    return secret ? "NULL" : Literals.quote(setting.getValue());
  }

  /** The refusal of settings that neither the login nor our own statements can give a session. */
  static SQLException cannotHold(Map<String, String> missing) {
    return refused(
        String.join(", ", missing.keySet())
            + " cannot hold, because a pooler or proxy does not pass it on. Connect to the server"
            + " directly, or use neither preferQueryMode nor GSS encryption");
  }
}
