package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Collects a grammar's names and values, the last one winning, and makes an {@link Access}. */
final class Draft {
  private static final int MAX_HOSTS = 32;

  private static final String ONLY_TRUSTED =
      Errors.FOR_DEVELOPERS + "only ConnectionString.parseTrusted accepts it";

  private final boolean jdbc;
  private final Map<String, String> values = new TreeMap<>();

  /** {@code jdbc} picks pgjdbc's reading over libpq's where one word means two things. */
  Draft(boolean jdbc) {
    this.jdbc = jdbc;
  }

  /** Starts from a parsed target, without its session settings. */
  Draft(Target target) {
    this(true);
    values.putAll(target.loginParameters());
    values.put("host", target.hosts().stream().map(Address::host).collect(joining(",")));
    values.put("port", target.hosts().stream().map(h -> "" + h.port()).collect(joining(",")));
    values.put("user", target.user());
    values.compute("dbname", (key, none) -> target.namedDatabase());
  }

  static String[] hostList(String commaSeparated) throws SQLException {
    String[] entries = commaSeparated.split(",", MAX_HOSTS + 1);
    if (entries.length > MAX_HOSTS) {
      throw malformed("it has too many hosts or ports: the limit is 32");
    }
    return entries;
  }

  /** Takes a known name, of either dialect, and its unescaped value. */
  void set(String name, String value) throws SQLException {
    Parameters.Parameter parameter = Parameters.get(name);
    String canonical = parameter.syntax().read(value);
    if (canonical == null) {
      throw malformed(Parameters.quotable(name) + " " + parameter.syntax().complaint());
    }
    String key = parameter.key();
    if ("host".equals(key)) {
      values.remove(OwnParameters.HOST_NAMES);
    }
    if ("targetServerType".equals(key)) {
      // libpq's primary and standby ask about recovery. All the other words ask whether the session
      // is read-only.
      boolean byRecovery =
          name.equals("target_session_attrs") && value.matches("(?i)primary|.*standby");
      values.compute(OwnParameters.BY_RECOVERY, (same, old) -> byRecovery ? "true" : null);
    }
    if (name.equals("pgbouncer") && !canonical.isEmpty()) {
      values.put(OwnParameters.ENDPOINT, "pooler");
    }
    // Other drivers have several ways to turn prepared statements off, and the default of one must
    // not undo another.
    if (key == null || (canonical.isEmpty() && key.equals("prepareThreshold"))) {
      return;
    }
    // For libpq, empty means unset. To pgjdbc an empty search path or name is a value, and an
    // empty certificate means "not the default one".
    boolean emptyIsAValue =
        parameter.syntax() == Syntax.SETTING
            || (jdbc && parameter.syntax() == Syntax.TEXT_OR_EMPTY);
    if (canonical.isEmpty() && !emptyIsAValue) {
      values.remove(key);
    } else {
      values.put(key, canonical);
    }
  }

  /** A string that is not {@code trusted} cannot reach this machine's files and sockets. */
  Access finish(boolean trusted) throws SQLException {
    String service = values.remove("service");
    String serviceFile = values.remove("servicefile");
    if (!trusted && (service != null || serviceFile != null)) {
      throw malformed(
          (service == null ? "servicefile" : "service")
              + " reads this machine's files"
              + ONLY_TRUSTED);
    }
    if (service != null) {
      Map<String, String> defaults = ServiceFile.read(service, serviceFile).values;
      if (values.containsKey("targetServerType")) {
        defaults.remove(OwnParameters.BY_RECOVERY);
      }
      defaults.forEach(values::putIfAbsent);
    }
    String instance = values.get("cloudSqlInstance");
    if (instance != null) {
      // Google's URLs have no host, and budgets need a name for the server.
      values.putIfAbsent("host", instance.replace(':', '.'));
    }
    List<Address> hosts = hosts();
    if (!trusted && hosts.stream().anyMatch(Address::isUnixSocket)) {
      throw malformed("a host is a Unix socket on this machine" + ONLY_TRUSTED);
    }
    String user = values.remove("user");
    String database = values.remove("dbname");
    String password = values.remove("password");
    String sslPassword = values.remove("sslpassword");
    if (database != null && database.contains("://")) {
      throw malformed("dbname holds a URL; pass that URL itself");
    }
    String fallbackName = values.remove("fallback_application_name");
    if (fallbackName != null) {
      values.putIfAbsent("ApplicationName", fallbackName);
    }
    SslModes.resolve(values, jdbc);

    for (String key : List.copyOf(values.keySet())) {
      if (key.startsWith(Parameters.SETTING)) {
        ServerOptions.append(
            values, key.substring(Parameters.SETTING.length()), requireNonNull(values.remove(key)));
      }
    }
    // The application's account is not a name to show, or to send, to somebody else.
    String account = trusted ? System.getProperty("user.name") : "";
    Target target = Target.of(hosts, database, requireNonNullElse(user, account), values, trusted);
    return new Access(target, new Secrets(password, null, sslPassword, Certificates.NONE, null));
  }

  private List<Address> hosts() throws SQLException {
    String[] names = hostList(requireNonNullElse(values.remove("host"), ""));
    String[] ports = hostList(requireNonNullElse(values.remove("port"), ""));
    String addresses = values.remove("hostaddr");
    if (addresses != null) {
      names = dialInstead(hostList(addresses), names);
    }
    if (ports.length != 1 && ports.length != names.length) {
      throw malformed("give one port for all hosts, or one port for each");
    }
    List<Address> hosts = new ArrayList<>(names.length);
    for (int i = 0; i < names.length; i++) {
      hosts.add(Address.of(names[i], ports[ports.length == 1 ? 0 : i]));
    }
    return hosts;
  }

  /** Makes {@code hostaddr} the hosts, so that policies and budgets see what is really dialled. */
  private String[] dialInstead(String[] addresses, String[] names) throws SQLException {
    boolean named = names.length > 1 || !names[0].isEmpty();
    if (named && names.length != addresses.length) {
      throw malformed("give one hostaddr for each host");
    }
    StringJoiner verified = new StringJoiner(",");
    for (int i = 0; i < addresses.length; i++) {
      String name = named && !names[i].isEmpty() ? names[i] : addresses[i];
      if (addresses[i].isEmpty()) {
        addresses[i] = name;
      } else if (Address.literal(addresses[i]) == null) {
        throw malformed("hostaddr must be an IP address; a name belongs in host");
      }
      verified.add(Address.of(name, "").host());
    }
    if (named) {
      values.put(OwnParameters.HOST_NAMES, verified.toString());
    }
    return addresses;
  }
}
