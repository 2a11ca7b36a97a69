package io.rockpool.testkit;

import static java.util.stream.Collectors.joining;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PasswordUtil;

/**
 * A real PostgreSQL on 127.0.0.1 that asks every role, the superuser too, for a SCRAM password. It
 * is the embedded build, or the installed one whose {@code bin} directory is named by the system
 * property {@code rockpool.test.postgres}.
 *
 * <p>The kit keeps one superuser session open on a running server, so that what the server reports
 * is read at once. It takes one of {@code max_connections}.
 */
public final class PostgresServer implements AutoCloseable {
  /** Where {@link #newTenant()} puts its roles, and where the admin methods go by default. */
  public static final String COMMON_DATABASE = "postgres";

  private static final AtomicInteger ROLES = new AtomicInteger();
  private static final AtomicInteger DATABASES = new AtomicInteger();
  private static @Nullable PostgresServer shared;

  private final Cluster cluster;
  private final int port;
  private final Activity activity;

  /** PostgreSQL's shutdown modes. {@code IMMEDIATE} is a crash, with recovery at the next start. */
  public enum Stop {
    FAST,
    IMMEDIATE
  }

  private PostgresServer(Cluster cluster, int port) {
    this.cluster = cluster;
    this.port = port;
    this.activity = Activity.byRole(superuser());
  }

  /** The JVM's common server, with 400 connections. It cannot be stopped, and ends with the JVM. */
  public static synchronized PostgresServer shared() {
    if (shared == null) {
      shared = builder().setting("max_connections", 400).start();
    }
    return shared;
  }

  /** A private server, for tests that stop it or need other settings. */
  public static Builder builder() {
    return new Builder();
  }

  /** Starts a server that takes exactly this many connections from tenants. */
  public static PostgresServer withRoomFor(int connections) {
    // Three slots are reserved for superusers, and the test kit has one.
    return builder().setting("max_connections", connections + 3 + 1).start();
  }

  /** Settings of a private server. */
  public static final class Builder {
    private final List<String> hostRules = new ArrayList<>();
    private final Map<String, String> settings =
        new LinkedHashMap<>(
            Map.of(
                "listen_addresses", Tenant.HOST,
                "unix_socket_directories", "",
                "max_connections", "100",
                "shared_buffers", "32MB",
                "timezone", "UTC",
                "fsync", "off",
                "full_page_writes", "off",
                "autovacuum", "off",
                "log_checkpoints", "off"));

    private Builder() {}

    /** A line of {@code postgresql.conf}. */
    public Builder setting(String name, Object value) {
      settings.put(name, value.toString());
      return this;
    }

    /** A line of {@code pg_hba.conf}, ahead of the one that asks everybody for SCRAM. */
    public Builder hostRule(String line) {
      hostRules.add(line);
      return this;
    }

    /** Offers TLS, with a certificate for {@code localhost} that does not cover 127.0.0.1. */
    public Builder tls() {
      return setting("ssl", "on");
    }

    public PostgresServer start() {
      return Unchecked.get(
          () -> {
            Cluster cluster = Cluster.create();
            if (settings.containsKey("ssl")) {
              Certificate.write(cluster.file("server.crt"), cluster.file("server.key"));
            }
            PostgresServer server = new PostgresServer(cluster, freePort());
            setting("port", server.port);
            List<String> rules = new ArrayList<>(hostRules);
            rules.add("host all all 127.0.0.1/32 scram-sha-256");
            cluster.configure(settings, rules);
            server.start();
            return server;
          });
    }
  }

  /** A loopback port on which nothing listens right now. */
  public static int freePort() {
    return Unchecked.get(
        () -> {
          try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
          }
        });
  }

  public int port() {
    return port;
  }

  /** {@code host:port}. */
  public String address() {
    return superuser().address();
  }

  public int majorVersion() {
    return value(Integer.class, "select current_setting('server_version_num')::int / 10000");
  }

  /** The file to give as {@code sslrootcert}, on a server built with {@link Builder#tls()}. */
  public Path rootCertificate() {
    return cluster.file("server.crt");
  }

  /** What the server has logged so far. */
  public String log() {
    return Unchecked.get(cluster::log);
  }

  /** Starts a stopped server on the same port and data, and waits until it takes logins. */
  public void start() {
    Unchecked.run(cluster::start);
    activity.connect();
  }

  /** Returns once the server has exited. */
  public void stop(Stop mode) {
    if (isShared()) {
      throw new IllegalStateException("Other tests use the shared server; build a private one");
    }
    activity.close();
    Unchecked.run(() -> cluster.stop(mode));
  }

  public void restart() {
    restart(Stop.FAST);
  }

  public void restart(Stop mode) {
    stop(mode);
    start();
  }

  /** Stops a private server and deletes its data. Does nothing to the shared one. */
  @Override
  public void close() {
    if (!isShared()) {
      activity.close();
      Unchecked.run(cluster::destroy);
    }
  }

  private boolean isShared() {
    synchronized (PostgresServer.class) {
      return this == shared;
    }
  }

  public Tenant superuser() {
    return new Tenant(Cluster.SUPERUSER, Cluster.SUPERUSER_PASSWORD, COMMON_DATABASE, port);
  }

  /** A new superuser connection, which the caller closes. */
  public Connection admin() throws SQLException {
    return admin(COMMON_DATABASE);
  }

  public Connection admin(String database) throws SQLException {
    return superuser().withDatabase(database).open();
  }

  /** Runs one or more statements as the superuser. */
  public void execute(String sql) {
    execute(COMMON_DATABASE, sql);
  }

  public void execute(String database, String sql) {
    Unchecked.run(
        () -> {
          try (Connection connection = admin(database);
              Statement statement = connection.createStatement()) {
            statement.execute(sql);
          }
        });
  }

  /** The first column of the first row, as the superuser. {@code count(*)} is a {@code Long}. */
  public <T> T value(Class<T> type, String sql) {
    return value(type, COMMON_DATABASE, sql);
  }

  public <T> T value(Class<T> type, String database, String sql) {
    return Unchecked.get(
        () -> {
          try (Connection connection = admin(database);
              Statement statement = connection.createStatement();
              ResultSet rows = statement.executeQuery(sql)) {
            if (!rows.next()) {
              throw new SQLException("No row from: " + sql);
            }
            return type.cast(rows.getObject(1));
          }
        });
  }

  /** A role in the common database. Its tables go to a schema of its own, named like it. */
  public Tenant newTenant() {
    return newTenants(1).get(0);
  }

  /** Several of {@link #newTenant()}. */
  public List<Tenant> newTenants(int roles) {
    return createRoles(roles, List.of(COMMON_DATABASE));
  }

  /** A role that owns a new database. Its tables go to {@code public}. */
  public Tenant newTenantWithDatabase() {
    Tenant tenant = invent(newDatabase());
    execute(
        createRole(tenant) + "alter database " + tenant.database() + " owner to " + tenant.user());
    return tenant;
  }

  /** Roles dealt in turn to new databases, each with a schema of its own there. */
  public List<Tenant> newTenants(int roles, int databases) {
    return createRoles(roles, IntStream.range(0, databases).mapToObj(i -> newDatabase()).toList());
  }

  private String newDatabase() {
    String name = "db_" + DATABASES.incrementAndGet();
    execute("create database " + name + " strategy file_copy");
    return name;
  }

  private List<Tenant> createRoles(int roles, List<String> databases) {
    List<Tenant> tenants =
        IntStream.range(0, roles)
            .mapToObj(i -> invent(databases.get(i % databases.size())))
            .toList();
    for (String database : databases) {
      execute(
          database,
          tenants.parallelStream()
              .filter(tenant -> tenant.database().equals(database))
              .map(tenant -> createRole(tenant) + "create schema authorization " + tenant.user())
              .collect(joining(";")));
    }
    return tenants;
  }

  private Tenant invent(String database) {
    String password = "secret" + UUID.randomUUID().toString().replace("-", "");
    return new Tenant("tenant_" + ROLES.incrementAndGet(), password, database, port);
  }

  // The verifier is made here, so that no log of the driver or the server sees the password. It
  // goes straight into the catalog: CREATE ROLE would spend 4,096 more iterations on checking that
  // it is not the empty password's.
  private static String createRole(Tenant tenant) {
    String verifier = PasswordUtil.encodeScramSha256(tenant.password().toCharArray());
    return "create role %1$s login; update pg_authid set rolpassword = '%2$s' where rolname = '%1$s';"
        .formatted(tenant.user(), verifier);
  }

  /** How many sessions the server has for these roles. */
  public int sessions(Tenant... tenants) {
    return pids(tenants).size();
  }

  public int sessions(Collection<Tenant> tenants) {
    return pids(tenants).size();
  }

  /** The backends of these roles. */
  public Set<Integer> pids(Tenant... tenants) {
    return pids(List.of(tenants));
  }

  public Set<Integer> pids(Collection<Tenant> tenants) {
    return activity.sessions(Activity.roles(tenants)).keySet();
  }

  /** Ends the role's sessions and waits for their backends to exit. */
  public void terminate(Tenant tenant) {
    pids(tenant).forEach(activity::terminate);
  }

  /** Starts recording the most sessions that these roles have at once. */
  public SessionSampler sample(Duration interval, Tenant... tenants) {
    return sample(interval, List.of(tenants));
  }

  public SessionSampler sample(Duration interval, Collection<Tenant> tenants) {
    return new SessionSampler(Activity.byRole(superuser()), Activity.roles(tenants), interval);
  }
}
