package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The installed PgBouncer, on a free loopback port with a configuration of its own. */
final class PgBouncer implements AutoCloseable {
  /** What a database's clients share on the server, in transaction mode. */
  static final int SHARED_BOUND = 3;

  private final List<String> command = new ArrayList<>();
  private final int port = PostgresServer.freePort();
  private final Path log;
  private Process process;

  /** Each is also the name of a database that leads to the tenants' own. */
  enum Mode {
    SESSION,
    TRANSACTION
  }

  /** Skips the tests if there is no PgBouncer, unless {@code rockpool.test.requirePgbouncer}. */
  PgBouncer(Path directory, List<Tenant> tenants) throws IOException {
    Optional<Path> program = program();
    if (Boolean.getBoolean("rockpool.test.requirePgbouncer")) {
      assertThat(program).as("pgbouncer, on the PATH or in /usr/sbin").isPresent();
    }
    assumeTrue(program.isPresent(), "pgbouncer is not installed");

    Path users = directory.resolve("users.txt");
    Files.write(
        users,
        tenants.stream().map(t -> "\"%s\" \"%s\"".formatted(t.user(), t.password())).toList());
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
    command.addAll(List.of(program.get().toString(), settings.toString()));
    if (Files.getOwner(directory).getName().equals("root")) {
      // It refuses to run as root, and goes on reading its files as the other user.
      command.add(1, "--user=nobody");
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
    }
    log = directory.resolve("log");
    start();
  }

  private static Optional<Path> program() {
    return Stream.of(
            (System.getenv("PATH") + File.pathSeparator + "/usr/sbin").split(File.pathSeparator))
        .map(directory -> Path.of(directory, "pgbouncer"))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** The login through the pooler. */
  Tenant front(Tenant tenant, Mode mode) {
    return tenant.withPort(port).withDatabase(mode.name());
  }

  void start() throws IOException {
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    eventually(() -> assertThat(log).content().contains("process up"));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
