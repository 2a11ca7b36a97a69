package io.rockpool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Gateway;
import io.rockpool.internal.target.TunnelAccess;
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
   * @param name a lower-cased name, an IP address without brackets, or the directory of a Unix
   *     socket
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

  /**
   * Reads a string that the application wrote itself, such as its catalog's. No rule about hosts or
   * parameters applies to it or to its copies, and it may name a Unix socket or a {@code service},
   * whose file is read now. Never pass a user's text.
   *
   * @throws SQLException as {@link #parse}
   */
  public static ConnectionString parseTrusted(String url) throws SQLException {
    return new ConnectionString(Access.parseTrusted(url));
  }

  /**
   * Builds a string from the fields of a form. Blanks around a field are removed, and nothing needs
   * escaping. A registry's policy applies to the result. Add the rest with the {@code with}
   * methods.
   *
   * @param host one name or IP address
   * @param database if empty, it follows the user
   * @throws IllegalArgumentException with a message that names the field, and does not quote it
   */
  public static ConnectionString of(String host, int port, String database, String user) {
    return new ConnectionString(Access.of(host, port, database, user));
  }

  /** Returns the servers in failover order. */
  public List<Host> hosts() {
    return access.target().hosts().stream().map(h -> new Host(h.host(), h.port())).toList();
  }

  /** Returns the database, which defaults to the user. */
  public String database() {
    return access.target().database();
  }

  /** Returns the user. If the string names none, it is empty, or the system's for a trusted one. */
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

  /**
   * Returns a copy that verifies the server against these certificates, in place of any {@code
   * sslrootcert}. The mode becomes {@code verify-full}, or {@code verify-ca} if the string says
   * that or {@code require}. The text is read at each login, which fails with 22023 if it is
   * unusable.
   *
   * @param pem one or more certificates as PEM text
   * @throws IllegalArgumentException if the text is empty or over 1 MiB, or TLS is disabled
   */
  public ConnectionString withRootCertificate(String pem) {
    return new ConnectionString(access.withRootCertificate(pem));
  }

  /**
   * As {@link #withRootCertificate(String)}, for a file's content: PEM, DER or PKCS#12. The last is
   * opened with the parameter {@code sslpassword}.
   */
  public ConnectionString withRootCertificate(byte[] file) {
    return withRootCertificate(new String(file, ISO_8859_1));
  }

  /**
   * Returns a copy that logs in with this certificate, in place of any {@code sslcert}, and only
   * over TLS. Like a password, it stays with the caller, and only callers who have the same texts
   * share its connections. The texts are read at each login, which fails with 22023 and says which
   * one is unusable.
   *
   * @param certificatePem the certificate as PEM text, followed by any intermediate ones
   * @param keyPem its RSA, EC or EdDSA key as PEM text: PKCS#8, PKCS#1 or SEC1
   * @throws IllegalArgumentException if a text is empty or over 1 MiB, or TLS is disabled
   */
  public ConnectionString withClientCertificate(String certificatePem, String keyPem) {
    return new ConnectionString(access.withClientCertificate(certificatePem, keyPem));
  }

  /** As {@link #withClientCertificate(String, String)}, for a key that may be encrypted. */
  public ConnectionString withClientCertificate(
      String certificatePem, String keyPem, @Nullable String keyPassword) {
    return withClientCertificate(certificatePem, keyPem)
        .withParameter("sslpassword", keyPassword == null ? "" : keyPassword);
  }

  /** As {@link #withClientCertificate(String, String, String)}, for files in PEM or DER. */
  public ConnectionString withClientCertificate(
      byte[] certificate, byte[] key, @Nullable String keyPassword) {
    return withClientCertificate(
        new String(certificate, ISO_8859_1), new String(key, ISO_8859_1), keyPassword);
  }

  /** As {@link #withClientCertificate(String, String, String)}, for one PKCS#12 or PEM file. */
  public ConnectionString withClientCertificate(byte[] file, @Nullable String password) {
    return withClientCertificate(file, file, password);
  }

  /**
   * Returns a copy that reaches its hosts through a tunnel, whose far end resolves their names.
   * Only callers with the same gateway and the same secrets share its connections.
   */
  public ConnectionString withTunnel(Tunnel tunnel) {
    Gateway gateway =
        new Gateway(tunnel.kind(), tunnel.user(), Address.parse(tunnel.gateway().toString()));
    return new ConnectionString(
        access.withTunnel(new TunnelAccess(gateway, tunnel.credentials(), tunnel::sockets)));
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
