package io.rockpool.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** A login on a loopback server. */
public record Tenant(String user, String password, String database, int port) {
  public static final String HOST = "127.0.0.1";

  /** A libpq URI with the password and no query, so {@code ?name=value} can be appended. */
  public String url() {
    return "postgresql://%s:%s@%s/%s"
        .formatted(encode(user), encode(password), address(), encode(database));
  }

  /** A JDBC URL with user and password, so {@code &name=value} can be appended. */
  public String jdbcUrl() {
    return "%s?user=%s&password=%s".formatted(bareJdbcUrl(), encode(user), encode(password));
  }

  /** A JDBC URL without credentials. */
  public String bareJdbcUrl() {
    return "jdbc:postgresql://" + address() + "/" + encode(database);
  }

  /** {@code host:port}. */
  public String address() {
    return HOST + ":" + port;
  }

  /** A connection straight from the driver. */
  public Connection open() throws SQLException {
    return DriverManager.getConnection(bareJdbcUrl(), user, password);
  }

  public Tenant via(Relay relay) {
    return withPort(relay.port());
  }

  public Tenant withPort(int other) {
    return new Tenant(user, password, database, other);
  }

  /** Changes this value only, not the role. */
  public Tenant withPassword(String other) {
    return new Tenant(user, other, database, port);
  }

  public Tenant withDatabase(String other) {
    return new Tenant(user, password, other, port);
  }

  @Override
  public String toString() {
    return user + "@" + address() + "/" + database;
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
