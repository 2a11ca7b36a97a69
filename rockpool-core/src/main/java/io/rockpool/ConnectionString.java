package io.rockpool;

import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A parsed libpq URI, libpq keyword string or JDBC URL, accepted wherever a URL is.
 *
 * <p>Immutable. Two are equal when they may share a pool, however they were spelt. The password
 * cannot be read back, and {@link #toString} masks it.
 */
public final class ConnectionString {
  private final Access access;

  ConnectionString(Access access) {
    this.access = access;
  }

  /**
   * One server of a connection string.
   *
   * @param name lower-cased; an IPv6 address has no brackets
   * @param port 5432 unless the string says otherwise
   */
  public record Host(String name, int port) {
    /** Returns {@code host:port}, with brackets around an IPv6 address. */
    @Override
    public String toString() {
      return new Address(name, port).toString();
    }
  }

  /**
   * Reads a string, with no I/O. A registry applies its policy later, when it is given the result.
   *
   * @throws SQLException with SQLSTATE 22023 and a message that names the cause, but quotes nothing
   *     from the string except known parameter names
   */
  public static ConnectionString parse(String url) throws SQLException {
    return new ConnectionString(Access.parse(url));
  }

  /** Returns the servers in failover order. */
  public List<Host> hosts() {
    return access.target().hosts().stream().map(h -> new Host(h.host(), h.port())).toList();
  }

  /** Returns the database, which defaults to the user. */
  public String database() {
    return access.target().database();
  }

  /** Returns the user, which defaults to the operating system's. */
  public String user() {
    return access.target().user();
  }

  /** Returns the parameters by pgjdbc's names, sorted, without passwords and without defaults. */
  public Map<String, String> parameters() {
    return access.target().parameters();
  }

  /**
   * Returns the settings that choose a tenant inside the database, sorted by the server's
   * lower-case names: {@code search_path}, {@code application_name}, {@code role} and custom
   * settings such as {@code app.tenant}, however the string spelt them.
   */
  public Map<String, String> sessionSettings() {
    return access.target().settings().values();
  }

  /**
   * Returns a copy whose schema path is this one schema. The name is exact, so its letter case
   * matters and it needs no quoting. This is cheap enough to call for each request.
   *
   * @throws IllegalArgumentException if the server would read the name as another: it is empty,
   *     over 63 bytes, {@code $user} or {@code pg_temp}
   */
  public ConnectionString withSchema(String schema) {
    return withSearchPath(schema);
  }

  /** As {@link #withSchema}, for a path of several schemas, such as a tenant's and a shared one. */
  public ConnectionString withSearchPath(String... schemas) {
    return new ConnectionString(access.withSearchPath(schemas));
  }

  /**
   * Returns a copy whose sessions have this server setting, such as {@code app.tenant}. The value
   * is taken literally. For a custom setting, this is cheap enough to call for each request.
   *
   * @throws IllegalArgumentException if no setting can have this name, or the value holds NUL
   */
  public ConnectionString withSetting(String name, String value) {
    return new ConnectionString(access.withSetting(name, value));
  }

  /**
   * Returns a copy whose sessions run as this role, given by its exact name.
   *
   * @throws IllegalArgumentException if the name is empty, over 63 bytes or {@code none}
   * @see PoolRegistry.Builder#shareAcrossRoles
   */
  public ConnectionString withRole(String role) {
    return new ConnectionString(access.withRole(role));
  }

  /**
   * Returns a copy as if a JDBC URL had ended with this parameter. The value is taken literally,
   * and a registry's policy applies to it. {@code options} are added to the string's own.
   *
   * @throws IllegalArgumentException if a string could not have this name or value
   */
  public ConnectionString withParameter(String name, String value) {
    return new ConnectionString(access.withParameter(name, value));
  }

  /**
   * Returns a copy as if the string had named this user, so a database that the string left out
   * follows the new user. The name is taken literally and needs no escaping.
   *
   * @throws IllegalArgumentException if the name is empty or cannot be sent to a server
   */
  public ConnectionString withUser(String user) {
    return new ConnectionString(access.withUser(user));
  }

  /**
   * Returns a copy with this password, taken literally, in place of any password or supplier. Null
   * and the empty string mean no password.
   *
   * @throws IllegalArgumentException if the password cannot be sent to a server
   */
  public ConnectionString withPassword(@Nullable String password) {
    return new ConnectionString(access.withPassword(password));
  }

  /**
   * Returns a copy that asks {@code supplier} for the password at each login, so that short-lived
   * tokens share one pool. If the supplier throws or returns nothing, the login fails with 28000.
   *
   * @param id stands for the password in the pool's key, and never equals a literal password.
   *     Whoever can choose the id can use the pool's open connections, so do not take it from users
   */
  public ConnectionString withPasswordSupplier(String id, Supplier<String> supplier) {
    return new ConnectionString(access.withPasswordSupplier(id, supplier));
  }

  Access access() {
    return access;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ConnectionString that && access.equals(that.access);
  }

  @Override
  public int hashCode() {
    return access.hashCode();
  }

  /** Returns a masked form that is safe to log. It is not meant to be parsed. */
  @Override
  public String toString() {
    return access.toString();
  }
}
