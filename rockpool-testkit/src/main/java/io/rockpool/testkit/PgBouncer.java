package io.rockpool.testkit;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The installed PgBouncer, on a free loopback port with a configuration of its own. The system
 * property {@code rockpool.test.pgbouncer} gives the path of another build.
 */
public final class PgBouncer implements AutoCloseable {
  /** What a database's clients share on the server, in transaction mode with no settings given. */
  public static final int SHARED_BOUND = 3;

  private static final Daemon DAEMON = new Daemon("pgbouncer");

  private final List<String> arguments = new ArrayList<>();
  private final int port = PostgresServer.freePort();
  private final Path log;
  private final Path users;
  private @Nullable Process process;

  /** Each is also the name of a database that leads to the tenants' own. */
  public enum Mode {
    SESSION,
    TRANSACTION
  }

  /** Starts it for these logins, which share a database, with its files in {@code directory}. */
  public PgBouncer(Path directory, List<Tenant> tenants) throws IOException {
    this(directory, tenants, Map.of(), SHARED_BOUND);
  }

  /**
   * The same without {@link #SHARED_BOUND}: it has PgBouncer's defaults, but for these lines of the
   * {@code [pgbouncer]} section.
   */
  public PgBouncer(Path directory, List<Tenant> tenants, Map<String, ?> settings)
      throws IOException {
    this(directory, tenants, settings, 0);
  }

  private PgBouncer(Path directory, List<Tenant> tenants, Map<String, ?> settings, int bound)
      throws IOException {
    users = directory.resolve("users.txt");
    writeUsers(tenants);
    Tenant any = tenants.get(0);
    String server = "host=%s port=%d dbname=%s".formatted(Tenant.HOST, any.port(), any.database());
    Map<String, Object> lines =
        new HashMap<>(
            Map.of(
                "listen_addr",
                Tenant.HOST,
                "listen_port",
                port,
                "unix_socket_dir",
                "",
                "auth_type",
                "scram-sha-256",
                "auth_file",
                users));
    lines.putAll(settings);
    Path file = directory.resolve("pgbouncer.ini");
    Files.writeString(
        file,
        """
        [databases]
        SESSION = %s pool_mode=session
        TRANSACTION = %s pool_mode=transaction %s
        [pgbouncer]
        %s
        """
            .formatted(
                server,
                server,
                bound > 0 ? "max_db_connections=" + bound : "",
                lines.entrySet().stream().map(Object::toString).collect(joining("\n"))));
    if (Files.getOwner(directory).getName().equals("root")) {
      // It refuses to run as root, and goes on reading its files as the other user.
      arguments.add("--user=nobody");
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
    }
    arguments.add(file.toString());
    log = directory.resolve("log");
    start();
  }

  /**
   * Whether tests that need it can run.
   *
   * @throws IllegalStateException if not, and {@code rockpool.test.requirePgbouncer} is set
   */
  public static boolean isInstalled() {
    return DAEMON.isInstalled();
  }

  /** The second number of its version: 18 for 1.18.0. */
  public static int release() {
    String output =
        Unchecked.get(() -> Programs.exec(List.of(DAEMON.program().toString(), "--version")));
    return Integer.parseInt(StringUtils.substringBetween(output, "PgBouncer 1.", "."));
  }

  /** The login through the pooler. */
  public Tenant front(Tenant tenant, Mode mode) {
    return tenant.withPort(port).withDatabase(mode.name());
  }

  /** Restarts it with other logins or passwords. */
  public void restartFor(List<Tenant> tenants) throws IOException {
    close();
    writeUsers(tenants);
    start();
  }

  private void writeUsers(List<Tenant> tenants) throws IOException {
    Files.write(
        users,
        tenants.stream().map(t -> "\"%s\" \"%s\"".formatted(t.user(), t.password())).toList());
  }

  /** Starts it again after {@link #close}, on the same port, and waits until it listens. */
  public void start() throws IOException {
    process = DAEMON.start(arguments, log, "process up");
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }
}
