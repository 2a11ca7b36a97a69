package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.util.HashMap;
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

  /** The literal password, or the supplier's id if there is a supplier. */
  private final @Nullable String credential;

  private final @Nullable Supplier<String> supplier;
  private final @Nullable String sslPassword;

  /** The value that this one was made from by changing only session settings, or else itself. */
  private final Access origin;

  Access(
      Target target,
      @Nullable String credential,
      @Nullable Supplier<String> supplier,
      @Nullable String sslPassword) {
    this(target, credential, supplier, sslPassword, null);
  }

  private Access(
      Target target,
      @Nullable String credential,
      @Nullable Supplier<String> supplier,
      @Nullable String sslPassword,
      @Nullable Access origin) {
    this.target = target;
    this.credential = credential;
    this.supplier = supplier;
    this.sslPassword = sslPassword;
    this.origin = origin == null ? this : origin;
  }

  /**
   * Reads a libpq URI, a libpq keyword string or a JDBC URL. Applies no policy and does no I/O.
   *
   * @throws SQLException 22023, with the cause and none of the text
   */
  public static Access parse(@Nullable String text) throws SQLException {
    return Parser.parse(text == null ? "" : text);
  }

  /** Returns the target with no secrets. */
  public static Access of(Target target) {
    return new Access(target, null, null, null);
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
    return new Access(other, credential, supplier, sslPassword);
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
    StringJoiner path = new StringJoiner(",");
    for (String schema : schemas) {
      if (schema.equals("$user") || schema.equals("pg_temp")) {
        throw new IllegalArgumentException(
            "schema is " + schema + ", which the server takes for another schema even in quotes");
      }
      path.add(Text.identifier(objectName("schema", schema)));
    }
    return withSetting(SessionSettings.SEARCH_PATH, path.toString());
  }

  public Access withRole(String role) {
    if (objectName("role", role).equals(SessionSettings.NO_ROLE)) {
      throw new IllegalArgumentException(
          "role is none, which the server takes for the login's own role");
    }
    return withSetting(SessionSettings.ROLE, role);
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
      return new Access(
          target.withSettings(Map.of(setting, value)), credential, supplier, sslPassword, origin);
    }
    Map<String, String> options = new HashMap<>();
    ServerOptions.append(options, setting, value);
    return withTarget(target.withParameters(options));
  }

  /** As if a JDBC URL had ended with this parameter, except that {@code options} are merged. */
  public Access withParameter(String name, String value) {
    checked("value", value);
    if (name.equals("password")) {
      return withPassword(value);
    } else if (name.equals("sslpassword")) {
      return new Access(target, credential, supplier, value.isEmpty() ? null : value);
    } else if (name.equals("options")) {
      return withTarget(target.withParameters(Map.of(name, value)));
    } else if (!Parameters.isKnown(checked("name", name))) {
      throw new IllegalArgumentException(
          "unknown parameter; the nearest known name is " + Parameters.nearest(name));
    }
    try {
      Draft draft = new Draft(target);
      draft.set(name, value);
      return withTarget(draft.finish().target.inheritingSettingsOf(target));
    } catch (SQLException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  /** Replaces the password or supplier. Null and the empty string mean no password. */
  public Access withPassword(@Nullable String password) {
    boolean none = password == null || checked("password", password).isEmpty();
    return new Access(target, none ? null : password, null, sslPassword);
  }

  /** Replaces the password with one fetched at each login, for which {@code id} stands in keys. */
  public Access withPasswordSupplier(String id, Supplier<String> supplier) {

    return new Access(
        target, notEmpty("id", id), Objects.requireNonNull(supplier, "supplier"), sslPassword);
  }

  /** The same target with no password, supplier or sslpassword. */
  public Access withoutSecrets() {
    return of(target);
  }

  public boolean hasSupplier() {
    return supplier != null;
  }

  /**
   * The password for one login, or null if there is none. Runs the supplier if there is one.
   *
   * @throws SQLException 28000 if the supplier throws or returns no usable password
   */
  public @Nullable String password() throws SQLException {
    if (supplier == null) {
      return credential;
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
    return sslPassword;
  }

  @Nullable String credential() {
    return credential;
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
        && hasSupplier() == that.hasSupplier()
        && sameSecret(credential, that.credential)
        && sameSecret(sslPassword, that.sslPassword);
  }

  /** Takes the same time wherever the two differ. */
  private static boolean sameSecret(@Nullable String a, @Nullable String b) {
    return (a == null || b == null)
        ? Objects.equals(a, b)
        : MessageDigest.isEqual(a.getBytes(UTF_8), b.getBytes(UTF_8));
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
        .forEach((name, value) -> query.add(name + "=" + (mayHoldSecret(name) ? MASK : value)));
    return "postgresql://"
        + target.label(credential == null ? "" : ":" + MASK)
        + Text.printable(query.toString());
  }

  private static boolean mayHoldSecret(String name) {
    return name.equals("options") || name.endsWith("Arg") || name.endsWith("arg");
  }
}
