package io.rockpool.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The installed Pgpool-II, on a free loopback port with a configuration of its own. The system
 * property {@code rockpool.test.pgpool} gives the path of another build.
 */
public final class Pgpool implements AutoCloseable {
  private static final Daemon DAEMON = new Daemon("pgpool");

  private static final String SETTINGS =
      """
      listen_addresses = '%1$s'
      port = %2$d
      pcp_listen_addresses = ''
      socket_dir = '%3$s'
      pcp_socket_dir = '%3$s'
      logdir = '%3$s'
      pid_file_name = '%3$s/pid'
      num_init_children = 12
      enable_shared_relcache = off
      failover_on_backend_error = off
      sr_check_period = 0
      sr_check_user = '%4$s'
      sr_check_password = '%5$s'
      backend_hostname0 = '%1$s'
      backend_port0 = %6$d
      """;

  private final Tenant front;
  private final Process process;

  /** How it treats its nodes. */
  public enum Mode {
    /** Its default mode, with one node. */
    ONE_NODE,
    /**
     * A second node gets every read that may be balanced. It is the same server, so it never lags,
     * but its session is another one, as a standby's would be.
     */
    BALANCED,
    /** The mode without replication, in which each statement of a pipeline commits by itself. */
    RAW
  }

  /** Starts it for one login, with its files in {@code directory}. It takes 12 clients at once. */
  public Pgpool(Path directory, Tenant login, Mode mode) throws IOException {
    front = login.withPort(PostgresServer.freePort());
    String common =
        SETTINGS.formatted(
            Tenant.HOST, front.port(), directory, login.user(), login.password(), login.port());
    Path settings =
        Files.writeString(directory.resolve("pgpool.conf"), common + nodes(mode, login));
    Files.writeString(
        directory.resolve("pool_passwd"), login.user() + ":TEXT" + login.password() + "\n");
    Path admins = Files.writeString(directory.resolve("pcp.conf"), "");
    process =
        DAEMON.start(
            List.of("--dont-detach", "--config-file=" + settings, "--pcp-file=" + admins),
            directory.resolve("log"),
            "successfully started");
  }

  private static String nodes(Mode mode, Tenant login) {
    return switch (mode) {
      case ONE_NODE -> "backend_clustering_mode = 'streaming_replication'\nbackend_weight0 = 1\n";
      case RAW -> "backend_clustering_mode = 'raw'\nbackend_weight0 = 1\n";
      case BALANCED ->
          """
          backend_clustering_mode = 'streaming_replication'
          load_balance_mode = on
          backend_weight0 = 0
          backend_hostname1 = '%s'
          backend_port1 = %d
          backend_weight1 = 1
          """
              .formatted(Tenant.HOST, login.port());
    };
  }

  /**
   * Whether tests that need it can run.
   *
   * @throws IllegalStateException if not, and {@code rockpool.test.requirePgbouncer} is set
   */
  public static boolean isInstalled() {
    return DAEMON.isInstalled();
  }

  /** The login through the pooler. */
  public Tenant front() {
    return front;
  }

  @Override
  public void close() {
    // The parent is asked, since only it frees the shared memory. It waits for its children, and
    // they would wait for their clients.
    process.destroy();
    do {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
    } while (!Unchecked.get(() -> process.waitFor(20, TimeUnit.MILLISECONDS)));
  }
}
