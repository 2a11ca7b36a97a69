package io.rockpool.benchmarks.contenders;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;

/** What every peer shares with Rockpool. */
public final class PeerSettings {
  static final Duration ACQUIRE_TIMEOUT = Duration.ofSeconds(10);

  /** Saves a round trip per login. */
  static final Map<String, String> DRIVER_PROPERTIES = Map.of("assumeMinServerVersion", "9.0");

  private PeerSettings() {}

  /** A connection straight from the driver. */
  public static Connection logIn(String url) throws SQLException {
    Properties properties = new Properties();
    properties.putAll(DRIVER_PROPERTIES);
    return DriverManager.getConnection(url, properties);
  }
}
