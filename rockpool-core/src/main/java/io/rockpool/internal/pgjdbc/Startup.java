package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.target.Errors.refused;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.net.Transport;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Fault;
import io.rockpool.internal.target.OwnParameters;
import io.rockpool.internal.target.ServerOptions;
import io.rockpool.internal.tls.TlsFactory;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.HostSpec;

/**
 * Logs in so that what a string asks for holds, through every reset and behind a pooler, or else
 * refuses it by name. It asks in the startup packet, and never sends {@code SET}, which a
 * transaction pooler would pass on to its other clients.
 */
final class Startup {
  private static final String READ_ONLY = "default_transaction_read_only";
  private static final String STATEMENT_TIMEOUT = "statement_timeout";
  private static final Pattern DATE_ORDER = Pattern.compile("(?i)\\b(DMY|MDY|YMD)\\b");

  private final Properties properties;
  private final Transport transport;

  /**
   * The string's own options, without the settings that have a place of their own in the packet.
   */
  private final Map<String, String> options = new HashMap<>();

  private final @Nullable String encoding;
  private final boolean readOnly;
  private final long timeoutMillis;

  /** Empty leaves it to the server. */
  private String dateStyle;

  /** Null leaves it to the driver, which sends the JVM's. Empty leaves it to the server. */
  private @Nullable String timeZone;

  private final JvmZone jvmZone;
  private boolean addsOptions;

  private Startup(Properties properties, Transport transport) {
    this.properties = properties;
    this.transport = transport;
    options.put("options", properties.getProperty("options", ""));
    Map<String, String> asked =
        ServerOptions.extract(
            options, Set.of("timezone", "datestyle", "client_encoding")::contains);
    timeZone =
        asked.getOrDefault(
            "timezone", properties.containsKey(OwnParameters.SERVER_TIME_ZONE) ? "" : null);
    jvmZone = new JvmZone(timeZone == null);
    dateStyle = asked.getOrDefault("datestyle", "");
    encoding = asked.get("client_encoding");
    // A readOnlyMode says exactly what readOnly is to mean, so that is left to the driver.
    readOnly =
        Boolean.parseBoolean(properties.getProperty("readOnly"))
            && !properties.containsKey("readOnlyMode");
    long limit = Long.parseLong(properties.getProperty(OwnParameters.STATEMENT_TIMEOUT, "0"));
    String own =
        ServerOptions.extract(new HashMap<>(options), STATEMENT_TIMEOUT::equals)
            .getOrDefault(STATEMENT_TIMEOUT, "0");
    timeoutMillis = Math.min(limit, millis(own));
    addsOptions = readOnly || timeoutMillis > 0;
  }

  /** Changes the properties. May log in more than once on the transport. */
  static PgConnection connect(
      HostSpec[] hosts, Properties properties, String url, Transport transport)
      throws SQLException {
    try {
      return new Startup(properties, transport).connect(hosts, url);
    } finally {
      TlsFactory.forgetClientKey(properties);
    }
  }

  private PgConnection connect(HostSpec[] dialled, String url) throws SQLException {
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
    PgConnection connection = logIn(hosts, url, packetChanged);
    try {
      if (!packetChanged.get() && (timeZone != null || !dateStyle.isEmpty())) {
        throw refused("TimeZone and DateStyle cannot be chosen under GSS encryption; use TLS");
      }
      if (byRecovery
          && ask(connection, "pg_is_in_recovery()").equals("t") == serverType.equals("primary")) {
        throw new SQLException(
            "it is "
                + (serverType.equals("primary") ? "a standby" : "not a standby")
                + ", so it does not match target_session_attrs or targetServerType",
            "08001");
      }
      checkEncoding(connection);
      checkAddedOptions(connection);
      return connection;
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  private PgConnection logIn(HostSpec[] hosts, String url, AtomicBoolean packetChanged)
      throws SQLException {
    while (true) {
      Map<String, String> sent = new HashMap<>(options);
      if (addsOptions && readOnly) {
        ServerOptions.append(sent, READ_ONLY, "on");
      }
      if (addsOptions && timeoutMillis > 0) {
        ServerOptions.append(sent, STATEMENT_TIMEOUT, Long.toString(timeoutMillis));
      }
      properties.remove("options");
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
    } else if (addsOptions
        && (message.contains("unsupported startup parameter")
            || "0A000".equals(failure.getSQLState()))) {
      // PgBouncer refuses options in these words, and another proxy may call them an unsupported
      // feature.
      addsOptions = false;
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

  /** A pooler may have refused the options that we added, or dropped them without a word. */
  private void checkAddedOptions(PgConnection connection) throws SQLException {
    if (readOnly && !ask(connection, "current_setting('transaction_read_only')").equals("on")) {
      throw refused(
          "readOnly=true cannot hold outside transactions, because a pooler does not pass it on; set "
              + READ_ONLY
              + " for the role, or add readOnlyMode=transaction to accept that");
    }
    if (timeoutMillis > 0
        && millis(ask(connection, "current_setting('statement_timeout')")) > timeoutMillis) {
      // The driver then cancels from our side, which it can do only in whole seconds.
      int seconds = (int) ((timeoutMillis + 999) / 1000);
      int own = connection.getQueryTimeout();
      connection.setQueryTimeout(own > 0 ? Math.min(own, seconds) : seconds);
    }
  }

  private static String ask(PgConnection connection, String call) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT pg_catalog." + call)) {
      row.next();
      return String.valueOf(row.getString(1));
    }
  }

  /** Reads a timeout as the server writes it. No timeout, or an unreadable one, is the longest. */
  static long millis(String setting) {
    Matcher parts =
        Pattern.compile("([1-9]\\d{0,9}(?:\\.\\d+)?|0\\.\\d+) *(ms|s|min|h|d|)")
            .matcher(setting.strip());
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
