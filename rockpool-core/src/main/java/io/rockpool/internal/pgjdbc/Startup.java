package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.target.Errors.refused;
import static java.util.Objects.requireNonNullElse;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.net.Transport;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Fault;
import io.rockpool.internal.target.OwnParameters;
import io.rockpool.internal.target.ServerOptions;
import io.rockpool.internal.tls.TlsFactory;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.HostSpec;

/**
 * Logs in so that what a string asks for holds, or else refuses it by name. It asks in the startup
 * packet, and checks what has arrived. The rest is left for the session to {@link
 * DriverConnection#carried carry}. A tenant is never asked of a pooler, which might leave it on a
 * backend for other clients.
 */
final class Startup {
  private static final String STATEMENT_TIMEOUT = "statement_timeout";
  private static final Pattern DATE_ORDER = Pattern.compile("(?i)\\b(DMY|MDY|YMD)\\b");
  private static final Pattern TIMEOUT =
      Pattern.compile("([1-9]\\d{0,9}(?:\\.\\d+)?|0\\.\\d+) *(ms|s|min|h|d|)");

  private final Properties properties;
  private final Transport transport;

  private final Peer peer;

  /** These leave out the settings that have a place of their own in the packet. */
  private final AskedSettings settings;

  private final @Nullable String encoding;
  private final boolean readOnly;
  private final long timeoutMillis;

  /** Empty leaves it to the server. */
  private String dateStyle;

  /** Null leaves it to the driver, which sends the JVM's. Empty leaves it to the server. */
  private @Nullable String timeZone;

  private final JvmZone jvmZone;

  /** Whether to log in without the settings. */
  private boolean bare;

  private boolean addsTimeout;

  private Startup(Properties properties, Transport transport, Peer peer) {
    this.peer = peer;
    this.properties = properties;
    this.transport = transport;
    settings = new AskedSettings(properties);
    Map<String, String> asked = settings.values;
    String zone = settings.moveToPacket("timezone");
    timeZone = zone == null && properties.containsKey(OwnParameters.SERVER_TIME_ZONE) ? "" : zone;
    dateStyle = requireNonNullElse(settings.moveToPacket("datestyle"), "");
    encoding = asked.remove("client_encoding");
    jvmZone = new JvmZone(timeZone == null);
    // A readOnlyMode says exactly what readOnly is to mean, so that is left to the driver.
    readOnly =
        Boolean.parseBoolean(properties.getProperty("readOnly"))
            && !properties.containsKey("readOnlyMode");
    if (readOnly) {
      asked.put(DriverConnection.READ_ONLY, "on");
    }
    long limit = Long.parseLong(properties.getProperty(OwnParameters.STATEMENT_TIMEOUT, "0"));
    timeoutMillis = Math.min(limit, millis(asked.getOrDefault(STATEMENT_TIMEOUT, "0")));
    bare = peer.expectsPooler() && settings.nameATenant();
    addsTimeout = timeoutMillis > 0 && !bare;
    if (timeoutMillis > 0) {
      asked.computeIfPresent(STATEMENT_TIMEOUT, (name, own) -> Long.toString(timeoutMillis));
    }
  }

  /** Changes the properties. May log in more than once on the transport. */
  static DriverConnection connect(
      HostSpec[] hosts, Properties properties, String url, Transport transport, Peer peer)
      throws SQLException {
    try {
      return new Startup(properties, transport, peer).connect(hosts, url);
    } finally {
      TlsFactory.forgetClientKey(properties);
    }
  }

  private DriverConnection connect(HostSpec[] dialled, String url) throws SQLException {
    String serverType = properties.getProperty("targetServerType", "any");
    // pgjdbc takes any read-only session for a secondary, also one that we have made read-only.
    boolean byRecovery =
        !serverType.equals("any")
            && (readOnly || properties.containsKey(OwnParameters.BY_RECOVERY));
    if (byRecovery) {
      properties.setProperty("targetServerType", "any");
    }
    // The transport does the dialling, so pgjdbc uses this name only for TLS and Kerberos.
    String name = properties.getProperty(OwnParameters.HOST_NAMES);
    HostSpec[] hosts =
        name == null
            ? dialled
            : new HostSpec[] {new UntrackedHost(new Address(name, dialled[0].getPort()))};
    AtomicBoolean packetChanged = new AtomicBoolean();
    DriverConnection driver = new DriverConnection(logIn(hosts, url, packetChanged), peer);
    try {
      for (int logins = 1; wasWrongAboutPeer(driver) && logins < 3; logins++) {
        driver.raw.close();
        bare = !bare;
        addsTimeout = timeoutMillis > 0 && !bare;
        driver = new DriverConnection(logIn(hosts, url, packetChanged), peer);
      }
      if (!packetChanged.get() && (timeZone != null || !dateStyle.isEmpty())) {
        throw refused("TimeZone and DateStyle cannot be chosen under GSS encryption; use TLS");
      }
      if (byRecovery
          && ask(driver, "pg_is_in_recovery()").equals("t") == serverType.equals("primary")) {
        throw new SQLException(
            "it is "
                + (serverType.equals("primary") ? "a standby" : "not a standby")
                + ", so it does not match target_session_attrs or targetServerType",
            "08001");
      }
      checkEncoding(driver.raw);
      checkTimeout(driver);
      checkSettings(driver);
      return driver;
    } catch (SQLException | RuntimeException e) {
      driver.raw.close();
      throw e;
    }
  }

  /** A pooler must get a bare login, and Pgpool-II can take a tenant in no other way than there. */
  private boolean wasWrongAboutPeer(DriverConnection driver) throws SQLException {
    if (settings.values.isEmpty() && settings.inPacket.isEmpty() && !peer.looksPooled(driver)) {
      return false;
    }
    if (!bare && settings.nameATenant() && peer.kind() == null && peer.looksPooled(driver)) {
      return true; // Any query would have the pooler set the tenant on a backend.
    }
    Peer.Kind kind = peer.identify(driver);
    if (kind == Peer.Kind.RELAY && (bare || !settings.findMissing(driver).isEmpty())) {
      peer.setPooler();
    }
    return peer.kind() == Peer.Kind.POOLER
        ? !bare && settings.nameATenant()
        : bare && !"direct".equals(properties.getProperty(OwnParameters.ENDPOINT));
  }

  private void checkSettings(DriverConnection driver) throws SQLException {
    // Unless we were only told so, a direct connection has shown above that it loses nothing.
    boolean arrived = peer.isDirect() && !properties.containsKey(OwnParameters.ENDPOINT);
    if (peer.kind() == null || (arrived && !bare)) {
      return;
    }
    SortedMap<String, String> missing = bare ? settings.values : settings.findMissing(driver);
    missing.putAll(settings.findIgnored(driver));
    if (!missing.isEmpty() && !driver.canCarry()) {
      throw AskedSettings.cannotHold(missing);
    }
    driver.tryOut(missing);
    driver.carried = missing;
  }

  private PgConnection logIn(HostSpec[] hosts, String url, AtomicBoolean packetChanged)
      throws SQLException {
    while (true) {
      Map<String, String> sent = settings.parameters(bare);
      if (addsTimeout) {
        ServerOptions.append(sent, STATEMENT_TIMEOUT, Long.toString(timeoutMillis));
      }
      properties.keySet().removeAll(Set.of("options", "currentSchema"));
      properties.putAll(sent);
      Map<String, String> changes =
          timeZone == null
              ? Map.of("DateStyle", dateStyle)
              : Map.of("DateStyle", dateStyle, "TimeZone", timeZone);
      // The connection keeps this filter, so it must not refer to the properties and their secrets.
      transport.filterOutput(out -> new StartupPacket(out, changes, () -> packetChanged.set(true)));
      try {
        return TransportConnection.open(hosts, properties, url, transport);
      } catch (SQLException e) {
        adaptTo(e);
      }
    }
  }

  /** Changes what the next try asks for, at most once for each cause, or else throws. */
  private void adaptTo(SQLException failure) throws SQLException {
    String message = String.valueOf(failure.getMessage());
    Matcher order = DATE_ORDER.matcher(message);
    if ("08006".equals(failure.getSQLState())
        && message.contains("ISO")
        && order.find()
        && !dateStyle.startsWith("ISO")) {
      // pgjdbc can read dates only in ISO style. The order of day and month is still the server's.
      dateStyle = "ISO, " + order.group();
    } else if (jvmZone.hasOtherName(failure)) {
      timeZone = jvmZone.nextName();
    } else if ((addsTimeout || !(bare || settings.values.isEmpty())) && refusesSettings(failure)) {
      addsTimeout = false;
      bare = true;
    } else if (TlsFactory.offeredClientKey(properties)
        && failure.getCause() instanceof IOException
        && Fault.in(failure, Reason.OTHER) == Reason.OTHER) {
      // The server's alert is often lost when it hangs up, so any broken socket may mean this.
      throw new SQLException(
          "The server hung up after it was sent the client certificate; is that signed by a CA that the server trusts?",
          "08006",
          Fault.because(Reason.CLIENT_CERTIFICATE_REJECTED, failure));
    } else {
      throw failure;
    }
  }

  /** Any other database converts text, so the client's encoding makes no difference there. */
  private void checkEncoding(PgConnection connection) throws SQLException {
    if (encoding != null
        && !encoding.matches("(?i)utf-?8|unicode|sql_?ascii")
        && "SQL_ASCII".equals(connection.getParameterStatus("server_encoding"))) {
      throw refused(
          "client_encoding cannot be honoured: pgjdbc sends only UTF-8, and a SQL_ASCII database would store it unconverted");
    }
  }

  /**
   * PgBouncer refuses a setting, or an empty path, as a breach of the protocol. Another proxy may
   * call it an unsupported feature.
   */
  private static boolean refusesSettings(SQLException failure) {
    String message = String.valueOf(failure.getMessage());
    return "0A000".equals(failure.getSQLState())
        || message.contains("unsupported startup parameter")
        || ("08P01".equals(failure.getSQLState()) && message.contains("parameter"));
  }

  /** A pooler may have refused the timeout that we added, or dropped it without a word. */
  private void checkTimeout(DriverConnection driver) throws SQLException {
    if (timeoutMillis > 0
        && millis(ask(driver, "current_setting('statement_timeout')")) > timeoutMillis) {
      // The driver then cancels from our side, which it can do only in whole seconds.
      int seconds = (int) ((timeoutMillis + 999) / 1000);
      int own = driver.raw.getQueryTimeout();
      driver.raw.setQueryTimeout(own > 0 ? Math.min(own, seconds) : seconds);
    }
  }

  private static String ask(DriverConnection driver, String call) throws SQLException {
    return driver.run("SELECT pg_catalog." + call).get(0);
  }

  /** Reads a timeout as the server writes it. No timeout, or an unreadable one, is the longest. */
  static long millis(String setting) {
    Matcher parts = TIMEOUT.matcher(setting.strip());
    if (!parts.matches()) {
      return Long.MAX_VALUE;
    }
    long unit =
        switch (parts.group(2)) {
          case "s" -> 1000;
          case "min" -> 60_000;
          case "h" -> 3_600_000;
          case "d" -> 86_400_000;
          default -> 1;
        };
    return Math.max(1, Math.round(Double.parseDouble(parts.group(1)) * unit));
  }
}
