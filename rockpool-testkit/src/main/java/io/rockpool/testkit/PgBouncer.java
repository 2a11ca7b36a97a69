package io.rockpool.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The installed PgBouncer, on a free loopback port with a configuration of its own. */
public final class PgBouncer implements AutoCloseable {
  /** What a database's clients share on the server, in transaction mode. */
  public static final int SHARED_BOUND = 3;

  private final List<String> command = new ArrayList<>();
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
    Path program = program().orElseThrow(PgBouncer::missing);
    users = directory.resolve("users.txt");
    writeUsers(tenants);
    Tenant any = tenants.get(0);
    String server = "host=%s port=%d dbname=%s".formatted(Tenant.HOST, any.port(), any.database());
    Path settings = directory.resolve("pgbouncer.ini");
    Files.writeString(
        settings,
        """
        [databases]
        SESSION = %s pool_mode=session
        TRANSACTION = %s pool_mode=transaction max_db_connections=%d
        [pgbouncer]
        listen_addr = %s
        listen_port = %d
        unix_socket_dir =
        auth_type = scram-sha-256
        auth_file = %s
        """
            .formatted(server, server, SHARED_BOUND, Tenant.HOST, port, users));
    command.addAll(List.of(program.toString(), settings.toString()));
    if (Files.getOwner(directory).getName().equals("root")) {
      // It refuses to run as root, and goes on reading its files as the other user.
      command.add(1, "--user=nobody");
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
    }
    log = directory.resolve("log");
    start();
  }

  /**
   * Whether tests that need it can run.
   *
   * @throws IllegalStateException if not, and {@code rockpool.test.requirePgbouncer} is set
   */
  public static boolean isInstalled() {
    boolean installed = program().isPresent();
    if (!installed && Boolean.getBoolean("rockpool.test.requirePgbouncer")) {
      throw missing();
    }
    return installed;
  }

  private static IllegalStateException missing() {
    return new IllegalStateException("There is no pgbouncer on the PATH or in /usr/sbin");
  }

  private static Optional<Path> program() {
    return Stream.of(
            (System.getenv("PATH") + File.pathSeparator + "/usr/sbin").split(File.pathSeparator))
        .map(directory -> Path.of(directory, "pgbouncer"))
        .filter(Files::isExecutable)
        .findFirst();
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
    Process started =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    process = started;
    long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
    while (!Files.readString(log).contains("process up")) {
      if (!started.isAlive() || System.nanoTime() - deadline > 0) {
        close();
        throw new IOException("PgBouncer did not start:\n" + Files.readString(log));
      }
      Unchecked.run(() -> Thread.sleep(5));
    }
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }
}
