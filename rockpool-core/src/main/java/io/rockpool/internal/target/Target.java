package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a connection string means, without its secrets. Immutable, and small: a pool keeps one.
 *
 * @param hosts from 1 to 32 servers, in failover order
 * @param namedDatabase null if it follows the user
 * @param user empty if an untrusted string names none; poolers route by names of over 63 bytes
 * @param loginParameters those that are fixed at login, sorted; they hold no session setting
 * @param settings the role among them, whether or not roles may share
 * @param isTrusted whether the application wrote this string itself, so that no policy applies
 * @param gateway the near end of the tunnel that leads to the hosts, if there is one
 * @param written the parameters as the string spelt them, or null if code has changed them since
 */
public record Target(
    List<Address> hosts,
    @Nullable String namedDatabase,
    String user,
    Map<String, String> loginParameters,
    SessionSettings settings,
    boolean isTrusted,
    @Nullable Gateway gateway,
    @Nullable Map<String, String> written) {
  /** The server cuts longer names of databases, schemas and roles to this length. */
  static final int MAX_NAME_BYTES = 63;

  /** The session settings that pgjdbc has parameters of its own for. */
  private static final Map<String, String> PARAMETER_FOR_SETTING =
      Map.of(
          SessionSettings.SEARCH_PATH,
          "currentSchema",
          SessionSettings.APPLICATION_NAME,
          "ApplicationName");

  /**
   * Sorts the parameters into those of the login and the session settings. A null database follows
   * the user.
   */
  static Target of(
      List<Address> hosts,
      @Nullable String database,
      String user,
      Map<String, String> parameters,
      boolean trusted) {
    if (Text.wireLength(database == null ? user : database) > MAX_NAME_BYTES) {
      throw new IllegalArgumentException(
          "the database name"
              + (database == null ? ", which defaults to the user," : "")
              + " is longer than 63 bytes, and the server would cut it to another name");
    }
    Map<String, String> login = new HashMap<>(parameters);
    Map<String, String> session = ServerOptions.extract(login, SessionSettings::includes);
    // The server applies options first, so a parameter of its own wins.
    PARAMETER_FOR_SETTING.forEach(
        (setting, parameter) -> {
          String value = login.remove(parameter);
          if (value != null) {
            session.put(setting, value);
          }
        });
    Map<String, String> fixed = sorted(login);
    return new Target(
        List.copyOf(hosts),
        database,
        user,
        fixed,
        session.isEmpty() ? SessionSettings.NONE : new SessionSettings(session),
        trusted,
        null,
        fixed.equals(parameters) ? fixed : sorted(parameters));
  }

  private static Map<String, String> sorted(Map<String, String> map) {
    return map.isEmpty() ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(map));
  }

  Target withUser(String user) {
    return of(hosts, namedDatabase, user, driverParameters(), isTrusted).withGateway(gateway);
  }

  Target without(String... parameters) {
    Map<String, String> rest = new HashMap<>(driverParameters());
    boolean changed = rest.keySet().removeAll(List.of(parameters));
    return changed ? of(hosts, namedDatabase, user, rest, isTrusted).withGateway(gateway) : this;
  }

  Target withGateway(@Nullable Gateway other) {
    return new Target(
        hosts, namedDatabase, user, loginParameters, settings, isTrusted, other, written);
  }

  /** Returns a copy with these session settings in place of those of the same name. */
  public Target withSettings(Map<String, String> values) {
    return new Target(
        hosts,
        namedDatabase,
        user,
        loginParameters,
        settings.with(values),
        isTrusted,
        gateway,
        null);
  }

  /**
   * Returns a copy with these parameters, by pgjdbc's names, in place of its own. {@code options}
   * are merged, so that a setting which only this target names is not lost.
   */
  public Target withParameters(Map<String, String> overrides) {
    Map<String, String> merged = new HashMap<>(loginParameters);
    overrides.forEach(
        (name, value) -> {
          if (name.equals("options")) {
            ServerOptions.append(merged, value);
          } else {
            merged.put(name, value);
          }
        });
    return of(hosts, namedDatabase, user, merged, isTrusted).inheritingFrom(this);
  }

  /**
   * Returns a copy with the gateway of the other target, and those of its settings that this one
   * lacks.
   */
  Target inheritingFrom(Target other) {
    return withSettings(other.settings.with(settings.values()).values()).withGateway(other.gateway);
  }

  /**
   * The name of the database. Names over 63 bytes, which the server would truncate, are refused at
   * parsing, so comparing this string is enough to find every pool on a database.
   */
  public String database() {
    return namedDatabase == null ? user : namedDatabase;
  }

  /** Returns all the parameters by pgjdbc's names, sorted, with no secrets and no defaults. */
  public Map<String, String> parameters() {
    Map<String, String> shown = new HashMap<>(driverParameters());
    shown.keySet().removeIf(OwnParameters::includes);
    return sorted(shown);
  }

  /** Whether the application may have put a secret in this parameter, whose form is free. */
  static boolean mayHoldSecret(String name) {
    return name.equals("options") || name.endsWith("Arg") || name.endsWith("arg");
  }

  /** Returns the end of a JDBC URL, from its question mark, with all that cannot be secret. */
  public String jdbcQuery() {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    // A copy has no written form, in which the schema path might be among the options.
    Map<String, String> shown = new TreeMap<>(withSettings(Map.of()).parameters());
    shown.keySet().removeIf(Target::mayHoldSecret);
    shown.forEach((name, value) -> query.add(name + "=" + URLEncoder.encode(value, UTF_8)));
    return query.toString();
  }

  /** As {@link #parameters}, together with the {@link OwnParameters}. */
  public Map<String, String> driverParameters() {
    if (written != null) {
      return written;
    }
    Map<String, String> all = new HashMap<>(loginParameters);
    settings
        .values()
        .forEach(
            (name, value) -> {
              String parameter = PARAMETER_FOR_SETTING.get(name);
              if (parameter == null) {
                ServerOptions.append(all, name, value);
              } else {
                all.put(parameter, value);
              }
            });
    return sorted(all);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Target that
        && hosts.equals(that.hosts)
        && database().equals(that.database())
        && user.equals(that.user)
        && loginParameters.equals(that.loginParameters)
        && settings.equals(that.settings)
        && isTrusted == that.isTrusted
        && Objects.equals(gateway, that.gateway);
  }

  @Override
  public int hashCode() {
    return Objects.hash(hosts, database(), user, loginParameters, settings, gateway);
  }

  /**
   * {@code user@host:port/database (schema a; role r)}, safe in a log line. Custom settings are
   * left out, because one may hold a secret.
   */
  @Override
  public String toString() {
    String schema = settings.values().get(SessionSettings.SEARCH_PATH);
    String role = settings.values().get(SessionSettings.ROLE);
    StringJoiner tenant = new StringJoiner("; ", " (", ")").setEmptyValue("");
    if (schema != null) {
      tenant.add("schema " + schema);
    }
    if (role != null) {
      tenant.add("role " + role);
    }
    return label("") + Text.printable(tenant.toString());
  }

  String label(String afterUser) {
    String servers = hosts.stream().map(Address::toString).collect(Collectors.joining(","));
    return Text.printable(
        user
            + afterUser
            + "@"
            + servers
            + "/"
            + database()
            + (gateway == null ? "" : " via " + gateway));
  }
}
