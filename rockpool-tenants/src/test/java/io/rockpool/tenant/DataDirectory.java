package io.rockpool.tenant;

import static org.awaitility.Awaitility.await;

import io.rockpool.testkit.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.commons.io.file.PathUtils;

/** Physical backups of a private server, as copies of its stopped data directory. */
final class DataDirectory {
  private DataDirectory() {}

  /** How a restored server starts. */
  enum Start {
    /** As it was copied, on the same timeline. */
    AS_COPIED,
    /** Through archive recovery, which ends on a new timeline. */
    RECOVERING,
    /** As a standby that stays at the state of the backup, like one that lags. */
    AS_STANDBY
  }

  static void backUp(PostgresServer server, Path backup) throws IOException {
    Path data = of(server);
    server.stop(PostgresServer.Stop.FAST);
    PathUtils.copyDirectory(data, backup);
    server.start();
  }

  /** The server keeps its own settings, and so its port. */
  static void restore(PostgresServer server, Path backup, Start start) throws IOException {
    Path data = of(server);
    Path settings = data.resolve("postgresql.conf");
    String own = Files.readString(settings);
    server.stop(PostgresServer.Stop.IMMEDIATE);
    PathUtils.cleanDirectory(data);
    PathUtils.copyDirectory(backup, data);
    Files.writeString(settings, own);
    if (start == Start.RECOVERING) {
      // Without hot standby, the server takes no login until recovery has ended.
      Files.writeString(
          settings, "restore_command = 'false'\nhot_standby = off\n", StandardOpenOption.APPEND);
      Files.createFile(data.resolve("recovery.signal"));
    } else if (start == Start.AS_STANDBY) {
      Files.createFile(data.resolve("standby.signal"));
    }
    await()
        .atMost(TenantsTest.PATIENCE.multipliedBy(3))
        .pollInSameThread()
        .ignoreExceptions()
        .untilAsserted(server::start);
  }

  private static Path of(PostgresServer server) {
    return Path.of(server.value(String.class, "show data_directory"));
  }
}
