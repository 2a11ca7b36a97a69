package io.rockpool.internal.target;

import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A target and the secrets for logging in to it. Immutable, and equal to another when the two may
 * share a pool. Callers hold one; a pool never does.
 */
public final class Access implements Source {
  private static final String MASK = "***";

  private final Target target;

  private final Secrets secrets;

  /** The value that this one was made from by changing only session settings, or else itself. */
  private final Access origin;

  Access(Target target, Secrets secrets) {
    this(target, secrets, null);
  }

  private Access(Target target, Secrets secrets, @Nullable Access origin) {
    this.target = target;
    this.secrets = secrets;
    this.origin = origin == null ? this : origin;
  }

  /**
   * Reads a libpq URI, a libpq keyword string or a JDBC URL. Applies no policy and does no I/O.
   *
   * @throws SQLException 22023, with the cause and none of the text
   */
  public static Access parse(@Nullable String text) throws SQLException {
    return Parser.parse(text == null ? "" : text, false);
  }

  /** As {@link #parse}, for a string that no policy applies to. It may read a service file. */
  public static Access parseTrusted(@Nullable String text) throws SQLException {
    return Parser.parse(text == null ? "" : text, true);
  }

  /** Takes a form's fields literally, apart from the blanks around them. */
  public static Access of(String host, int port, String database, String user) {
    String name = Paste.trim(checked("host", host));
    if (name.contains("/") || name.matches("[^:]*:[^:]*")) {
      throw new IllegalArgumentException(
          "the host must be a name or an address alone, with no scheme, port or path");
    }
    String named = Paste.trim(checked("database", database));
    Target target =
        Target.of(
            List.of(Address.of(name, Integer.toString(port))),
            named.isEmpty() ? null : named,
            notEmpty("user", Paste.trim(checked("user", user))),
            Map.of(),
            false);
    return withoutSecrets(target);
  }

  @Override
  public Access access() {
    return this;
  }

  public Target target() {
    return target;
  }

  /** As if the string had named this user: a database that it left out follows the new user. */
  public Access withUser(String user) {
    return withTarget(target.withUser(notEmpty("user", user)));
  }

  /** Returns the same secrets with another target. */
  public Access withTarget(Target other) {
    return new Access(other, secrets);
  }

  /**
   * Returns an object that stands for everything but the session settings. It is the same one for
   * all the tenants that are made from one parsed string.
   */
  public Object origin() {
    return origin;
  }

  /** Replaces the schema path with these schemas, each taken by its exact name. */
  public Access withSearchPath(String... schemas) {
    StringJoiner path = new StringJoiner(", ");
    for (String schema : schemas) {
      if (schema.equals("$user") || schema.equals("pg_temp")) {
        throw new IllegalArgumentException(
            "schema is " + schema + ", which the server takes for another schema even in quotes");
      }
      path.add(Text.identifier(objectName("schema", schema)));
    }
    return withSessionSetting(SessionSettings.SEARCH_PATH, path.toString());
  }

  public Access withRole(String role) {
    if (objectName("role", role).equals(SessionSettings.NO_ROLE)) {
      throw new IllegalArgumentException(
          "role is none, which the server takes for the login's own role");
    }
    return withSessionSetting(SessionSettings.ROLE, role);
  }

  /** Sets any server setting. One that cannot be switched makes another login. */
  public Access withSetting(String name, String value) {
    String setting = ServerOptions.settingName(checked("name", name));
    if (setting == null) {
      throw new IllegalArgumentException(
          "name is not the name of a setting: letters, digits and '_', with dots between the parts");
    }
    checked("value", value);
    if (SessionSettings.includes(setting)) {
      return withSessionSetting(setting, value);
    }
    Map<String, String> options = new HashMap<>();
    ServerOptions.append(options, setting, value);
    return withTarget(target.withParameters(options));
  }

  private Access withSessionSetting(String name, String value) {
    return new Access(target.withSettings(Map.of(name, value)), secrets, origin);
  }

  /** As if a JDBC URL had ended with this parameter, except that {@code options} are merged. */
  public Access withParameter(String name, String value) {
    checked("value", value);
    if (name.equals("password")) {
      return withPassword(value);
    } else if (name.equals("sslpassword")) {
      return new Access(target, secrets.withTls(value.isEmpty() ? null : value, certificates()));
    } else if (name.equals("options")) {
      return withTarget(target.withParameters(Map.of(name, value)));
    } else if (!Parameters.isKnown(checked("name", name))) {
      throw new IllegalArgumentException(
          "unknown parameter; the nearest known name is " + Parameters.nearest(name));
    }
    try {
      Draft draft = new Draft(target);
      draft.set(name, value);
      return withTarget(draft.finish(target.isTrusted()).target.inheritingFrom(target));
    } catch (SQLException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  /** Replaces the password or supplier. Null and the empty string mean no password. */
  public Access withPassword(@Nullable String password) {
    boolean none = password == null || checked("password", password).isEmpty();
    return new Access(target, secrets.withCredential(none ? null : password, null));
  }

  /** Replaces the password with one fetched at each login, for which {@code id} stands in keys. */
  public Access withPasswordSupplier(String id, Supplier<String> supplier) {
    return new Access(
        target,
        secrets.withCredential(notEmpty("id", id), Objects.requireNonNull(supplier, "supplier")));
  }

  public Access withTunnel(TunnelAccess tunnel) {
    return new Access(target.withGateway(tunnel.gateway()), secrets.withTunnel(tunnel));
  }

  public @Nullable TunnelAccess tunnel() {
    return secrets.tunnel();
  }

  /** Verifies the server against these certificates, by its name too unless sslmode says less. */
  public Access withRootCertificate(String pem) {
    Certificates old = certificates();
    Certificates changed =
        new Certificates(pemText("the root certificate", pem), old.client(), old.key());
    checkTlsIsAllowed();
    String mode = target.loginParameters().getOrDefault("sslmode", "prefer");
    String verifying =
        mode.equals("require") || mode.equals("verify-ca") ? "verify-ca" : "verify-full";
    return new Access(
        target.without("sslrootcert").withParameters(Map.of("sslmode", verifying)),
        secrets.withTls(sslPassword(), changed));
  }

  public Access withClientCertificate(String certificate, String key) {
    checkTlsIsAllowed();
    Certificates changed =
        new Certificates(
            certificates().root(),
            pemText("the client certificate", certificate),
            pemText("the client key", key));
    return new Access(target.without("sslcert", "sslkey"), secrets.withTls(sslPassword(), changed));
  }

  private void checkTlsIsAllowed() {
    if ("disable".equals(target.loginParameters().get("sslmode"))) {
      throw new IllegalArgumentException(
          "a certificate needs TLS, but the string has sslmode=disable");
    }
  }

  private static String pemText(String what, String pem) {
    if (Objects.requireNonNull(pem, what).isBlank()) {
      throw new IllegalArgumentException(what + " is empty");
    }
    if (pem.length() >= Certificates.MAX_BYTES) {
      throw new IllegalArgumentException(what + " is too long: the limit is 1 MiB");
    }
    return pem;
  }

  /** Returns the target with no password, supplier, key or certificate. */
  public static Access withoutSecrets(Target target) {
    return new Access(target, Secrets.NONE);
  }

  public boolean hasSupplier() {
    return secrets.supplier() != null;
  }

  /**
   * The password for one login, or null if there is none. Runs the supplier if there is one.
   *
   * @throws SQLException 28000 if the supplier throws or returns no usable password
   */
  public @Nullable String password() throws SQLException {
    Supplier<String> supplier = secrets.supplier();
    if (supplier == null) {
      return secrets.credential();
    }
    String password;
    try {
      password = supplier.get();
    } catch (Exception e) { // Other JVM languages can throw checked exceptions here.
      throw supplierFailed("failed", e);
    }
    if (password == null || Text.wireLength(password) <= 0) {
      throw supplierFailed("returned null, an empty password or one that is not text", null);
    }
    return password;
  }

  public @Nullable String sslPassword() {
    return secrets.sslPassword();
  }

  public Certificates certificates() {
    return secrets.certificates();
  }

  Secrets secrets() {
    return secrets;
  }

  private SQLException supplierFailed(String how, @Nullable Exception cause) {
    return new SQLInvalidAuthorizationSpecException(
        "The password supplier for " + target + " " + how, "28000", cause);
  }

  private static String objectName(String kind, String name) {
    if (Text.wireLength(notEmpty(kind, name)) > Target.MAX_NAME_BYTES) {
      throw new IllegalArgumentException(
          kind + " is longer than 63 bytes, and the server would cut it to another name");
    }
    return name;
  }

  private static String notEmpty(String name, String value) {
    if (checked(name, value).isEmpty()) {
      throw new IllegalArgumentException(name + " is empty");
    }
    return value;
  }

  private static String checked(String name, String value) {
    int bytes = Text.wireLength(Objects.requireNonNull(value, name));
    if (bytes < 0) {
      throw new IllegalArgumentException(name + " holds NUL or half a surrogate pair");
    }
    if (bytes > Parser.MAX_BYTES) {
      throw new IllegalArgumentException(name + " is longer than 16 KiB");
    }
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Access that
        && target.equals(that.target)
        && secrets.sameAs(that.secrets);
  }

  /** Leaves the secrets out: a hash code would let its reader test guesses. */
  @Override
  public int hashCode() {
    return target.hashCode();
  }

  /**
   * Looks like a URI, with secrets and free-form parameters masked. It is not meant to be parsed.
   */
  @Override
  public String toString() {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    target
        .parameters()
        .forEach(
            (name, value) -> query.add(name + "=" + (Target.mayHoldSecret(name) ? MASK : value)));
    return "postgresql://"
        + target.label(secrets.credential() == null ? "" : ":" + MASK)
        + Text.printable(query.toString());
  }
}
