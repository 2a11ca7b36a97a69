package io.rockpool.internal.session;

import static io.rockpool.internal.pgjdbc.DriverConnection.READ_ONLY;

import io.rockpool.internal.pgjdbc.DriverConnection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Watches the settings whose changes the server reports unasked. They show a demotion, and a
 * function's change to a setting that plans remember, with no round trip.
 */
final class ReportedSettings {
  private static final String STANDBY = "in_hot_standby";

  /** Each costs every request a few nanoseconds. */
  private static final Set<String> WATCHED =
      Set.of(
          READ_ONLY,
          STANDBY,
          "TimeZone",
          "DateStyle",
          "IntervalStyle",
          "standard_conforming_strings");

  private final DriverConnection driver;

  /**
   * Live entries of the driver's table, which it updates in place and never removes from. Reading
   * them spares each return a case-insensitive search for each.
   */
  private final List<Map.Entry<String, String>> entries;

  private final String[] accepted;

  ReportedSettings(DriverConnection driver) {
    this.driver = driver;
    entries =
        driver.reportedSettings().entrySet().stream()
            .filter(entry -> WATCHED.contains(entry.getKey()))
            .toList();
    accepted = new String[entries.size()];
    accept();
  }

  /** Takes the present values as the ones to compare with. */
  void accept() {
    for (int i = 0; i < accepted.length; i++) {
      accepted[i] = entries.get(i).getValue();
    }
  }

  boolean haveChanged() {
    for (int i = 0; i < accepted.length; i++) {
      if (!accepted[i].equals(entries.get(i).getValue())) {
        return true;
      }
    }
    return false;
  }

  /** False before PostgreSQL 14, and behind some proxies. */
  boolean includeReadOnly() {
    return driver.reportedSettings().get(READ_ONLY) != null;
  }

  boolean sayReadOnly() {
    return "on".equals(driver.reportedSettings().get(READ_ONLY))
        || "on".equals(driver.reportedSettings().get(STANDBY));
  }
}
