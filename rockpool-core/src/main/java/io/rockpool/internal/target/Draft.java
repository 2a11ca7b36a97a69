package io.rockpool.internal.target;

import static io.rockpool.internal.target.Errors.malformed;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Collects a grammar's names and values, the last one winning, and makes an {@link Access}. */
final class Draft {
  private static final int MAX_HOSTS = 32;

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
    // Prisma has two ways to turn prepared statements off, and neither turns them back on.
    if (key == null || (canonical.isEmpty() && key.equals("prepareThreshold"))) {
      return;
    }
    // For libpq, empty means unset. To pgjdbc an empty search path or name is a value, and an
    // empty certificate means "not the default one".
    if (canonical.isEmpty() && !(jdbc && parameter.syntax() == Syntax.TEXT_OR_EMPTY)) {
      values.remove(key);
    } else {
      values.put(key, canonical);
    }
  }

  Access finish() throws SQLException {
    List<Address> hosts = hosts();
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
    resolveSslMode();
    Target target =
        Target.of(hosts, database, user == null ? System.getProperty("user.name") : user, values);
    return new Access(target, password, null, sslPassword);
  }

  private List<Address> hosts() throws SQLException {
    String[] names = hostList(requireNonNullElse(values.remove("host"), ""));
    String[] ports = hostList(requireNonNullElse(values.remove("port"), ""));
    if (ports.length != 1 && ports.length != names.length) {
      throw malformed("give one port for all hosts, or one port for each");
    }
    List<Address> hosts = new ArrayList<>(names.length);
    for (int i = 0; i < names.length; i++) {
      hosts.add(Address.of(names[i], ports[ports.length == 1 ? 0 : i]));
    }
    return hosts;
  }

  /** Folds every way to ask for TLS into sslmode, and keeps the checks that libpq would make. */
  private void resolveSslMode() throws SQLException {
    String mode = values.remove("sslmode");
    String ssl = values.remove("ssl");
    if ("true".equals(ssl)) {
      if (jdbc) {
        mode = mode == null ? "verify-full" : mode;
      } else if (mode == null || !(mode.startsWith("verify-") || mode.equals("no-verify"))) {
        mode = "require";
      }
    } else if (mode == null && !"false".equals(ssl)) {
      mode = ssl;
    }
    String rootCertificate = values.get("sslrootcert");
    if ("system".equals(rootCertificate)) {
      if (mode != null && !mode.equals("verify-full")) {
        throw malformed("sslrootcert=system needs sslmode=verify-full");
      }
      mode = "verify-full";
      values.remove("sslrootcert");
      values.putIfAbsent("sslfactory", Policy.JVM_TRUST_FACTORY);
    } else if (!jdbc && rootCertificate != null && "require".equals(mode)) {
      mode = "verify-ca";
    }
    if (mode != null) {
      values.put("sslmode", mode.equals("no-verify") ? "require" : mode);
    }
  }
}
