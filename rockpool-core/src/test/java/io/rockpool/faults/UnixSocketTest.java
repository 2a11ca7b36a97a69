package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.pid;
import static io.rockpool.faults.Faults.fails;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.Seams;
import io.rockpool.Support;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class UnixSocketTest {
  @TempDir static Path temporary;
  private static Path directory;
  private static PostgresServer server;

  @RegisterExtension final Registries registries = new Registries();
  private final Tenant tenant = server.newTenant();
  private final String text =
      "host='%s' port=%d dbname=%s user=%s password='%s' sslmode=require"
          .formatted(directory, server.port(), tenant.database(), tenant.user(), tenant.password());

  @BeforeAll
  static void start() throws IOException {
    directory = Files.createDirectory(temporary.resolve("Run"));
    // The server may run as another user.
    temporary.toFile().setExecutable(true, false);
    directory.toFile().setWritable(true, false);
    server =
        PostgresServer.builder()
            .setting("unix_socket_directories", directory)
            .hostRule("local all all scram-sha-256")
            .start();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void aTrustedStringReachesTheSocketWithoutTlsAndOthersAreRefused() throws Exception {
    PoolRegistry pools = registries.build(PoolRegistry.Builder::publicHostsOnly);
    String large = "x".repeat(2_000_000);
    try (Database db = pools.connect(ConnectionString.parseTrusted(text))) {
      assertThat(db.query("select inet_client_addr() is null as local, ?::text as echo", large))
          .containsExactly(Map.of("local", true, "echo", large));
    }

    fails("22023", () -> pools.connect(text));
  }

  @Test
  void aTerminatedBackendIsReplacedAndClosingLeavesNothing() throws Exception {
    Footprint footprint = new Footprint();
    try (PoolRegistry pools =
            registries.build(it -> Seams.clock(it, () -> System.nanoTime() / 100));
        Database db = pools.connect(ConnectionString.parseTrusted(text))) {
      int first = pid(db);
      server.terminate(tenant);
      Thread.sleep(50);

      assertThat(pid(db)).isNotEqualTo(first);
    }
    assertThat(server.sessions(tenant)).isZero();
    assertThat(footprint.newSockets()).isEmpty();
  }

  @Test
  void cancelsAndReadTimeoutsWorkAndAnInterruptClosesNothing() throws Exception {
    try (Connection connection =
            registries.build().dataSource(ConnectionString.parseTrusted(text)).getConnection();
        Statement statement = connection.createStatement()) {
      Future<Boolean> query = Support.inThread(() -> statement.execute("select pg_sleep(60)"));
      Faults.awaitQuery(server, tenant);
      statement.cancel();
      fails("57014", query);

      Thread.currentThread().interrupt();
      statement.execute("select pg_sleep(0.02)");
      assertThat(Thread.interrupted()).isTrue();

      connection.setNetworkTimeout(Runnable::run, 50);
      fails("08006", () -> statement.execute("select pg_sleep(60)"));
    }
    eventually(() -> assertThat(server.sessions(tenant)).isZero());
  }

  @Test
  void aDirectoryWithoutAServerIsUnreachable() {
    assertThat(
            fails(
                "08001",
                () ->
                    registries.build().connect(ConnectionString.parseTrusted("host=" + temporary))))
        .hasMessageContaining(temporary.toString());
  }
}
