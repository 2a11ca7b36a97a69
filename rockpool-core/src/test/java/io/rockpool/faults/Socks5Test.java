package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.pid;
import static io.rockpool.faults.Faults.fails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.Names;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.Seams;
import io.rockpool.Support;
import io.rockpool.Tunnel;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class Socks5Test {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  private final Tenant tenant = server.newTenant();
  private SocksProxy proxy;

  @BeforeEach
  void start() throws IOException {
    proxy = new SocksProxy(server.port(), "alice", "sésame");
  }

  @AfterEach
  void stop() throws IOException {
    proxy.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"unknown-here.test:5432", "10.0.0.5:6432"})
  void theProxyResolvesTheHostAndConnectionsAreReused(String host) throws Exception {
    PoolRegistry pools = registries.build(it -> Seams.nameLookup(it, new Names()));

    int first =
        request(pools, to(host, Tunnel.socks5("proxy.test", proxy.port(), "alice", "sésame")));

    assertThat(
            request(pools, to(host, Tunnel.socks5("proxy.test", proxy.port(), "alice", "sésame"))))
        .isEqualTo(first);
    assertThat(server.pids(tenant)).containsExactly(first);
    assertThat(proxy.requests).containsExactly(host);
  }

  @Test
  void aWrongProxyPasswordGetsNoConnectionAndHarmsNobody() throws Exception {
    PoolRegistry pools = registries.build();
    int first = request(pools, to("db:5432", through(proxy, "sésame")));

    assertThat(fails("08001", () -> request(pools, to("db:5432", through(proxy, "hunter2")))))
        .hasMessageContaining("refused the user or the password")
        .hasMessageNotContaining("hunter2");
    assertThat(
            fails(
                "08001",
                () -> request(pools, to("db:5432", Tunnel.socks5(Tenant.HOST, proxy.port())))))
        .hasMessageContaining("wants a user and a password");

    assertThat(pools.stats().perServer()).isNotEmpty().allMatch(RegistryStats.Server::reachable);
    assertThat(request(pools, to("db:5432", through(proxy, "sésame")))).isEqualTo(first);
  }

  @Test
  void oneAddressBehindTwoProxiesIsTwoServers() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxConnectionsPerServer(1));
    try (SocksProxy other = new SocksProxy(server.port(), "alice", "sésame");
        Connection held =
            pools.dataSource(to("10.0.0.5:5432", through(proxy, "sésame"))).getConnection()) {
      ConnectionString elsewhere = to("10.0.0.5:5432", through(other, "sésame"));

      assertThat(request(pools, elsewhere)).isNotEqualTo(pid(held));
      pools.drain(elsewhere, Duration.ofSeconds(10)).close();

      assertThat(server.pids(tenant)).containsExactly(pid(held));
    }
  }

  @Test
  void aCancelGoesThroughTheProxy() throws Exception {
    try (Connection connection =
            registries.build().dataSource(to("db:5432", through(proxy, "sésame"))).getConnection();
        Statement statement = connection.createStatement()) {
      Future<Boolean> query = Support.inThread(() -> statement.execute("select pg_sleep(60)"));
      Faults.awaitQuery(server, tenant);

      statement.cancel();

      fails("57014", query);
      assertThat(proxy.requests).containsExactly("db:5432", "db:5432");
    }
  }

  @Test
  void thePolicyJudgesTheAddressOfTheProxy() {
    PoolRegistry pools =
        registries.build(it -> Seams.nameLookup(it, new Names()).publicHostsOnly());

    fails(
        "08004",
        () ->
            request(
                pools,
                to("db:5432", Tunnel.socks5("proxy.test", proxy.port(), "alice", "sésame"))));

    assertThat(proxy.requests).isEmpty();
  }

  @Test
  void aSilentProxyFailsByTheDeadline() {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(Duration.ofMillis(200)));
    try (Relay silent = Relay.to(proxy.port())) {
      silent.stall();

      assertThat(
              fails(
                  "08001",
                  () -> request(pools, to("db:5432", Tunnel.socks5(Tenant.HOST, silent.port())))))
          .hasMessageContaining("did not answer in time");
      eventually(() -> assertThat(silent.open()).isZero());
    }
  }

  @Test
  void badSettingsAreRefusedAndThePasswordIsNeverPrinted() throws Exception {
    assertThatIllegalArgumentException().isThrownBy(() -> Tunnel.socks5("a b", 1080));
    assertThatIllegalArgumentException().isThrownBy(() -> Tunnel.socks5("proxy", 0));
    assertThatIllegalArgumentException().isThrownBy(() -> through(proxy, "é".repeat(128)));
    Tunnel tunnel = through(proxy, "hunter2");
    assertThat(tunnel + " " + to("db:5432", tunnel))
        .contains("socks5://alice@")
        .doesNotContain("hunter2");
  }

  @Test
  void worksWithMicrosocks() throws Exception {
    Path program = Path.of("/usr/bin/microsocks");
    assumeTrue(
        Files.isExecutable(program) || Boolean.getBoolean("rockpool.test.requireGateways"),
        "needs microsocks");
    int port = PostgresServer.freePort();
    Process real =
        new ProcessBuilder(
                program.toString(), "-i", Tenant.HOST, "-p", "" + port, "-u", "alice", "-P", "open")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      PoolRegistry pools = registries.build();
      Tunnel tunnel = Tunnel.socks5(Tenant.HOST, port, "alice", "open");
      eventually(
          () ->
              assertThatCode(() -> request(pools, to(tenant.address(), tunnel)))
                  .doesNotThrowAnyException());

      assertThat(server.pids(tenant)).containsExactly(request(pools, to(tenant.address(), tunnel)));
      assertThat(
              fails(
                  "08001",
                  () -> request(pools, to(Tenant.HOST + ":" + PostgresServer.freePort(), tunnel))))
          .hasMessageContaining("refused the SOCKS proxy's connection");
    } finally {
      real.destroyForcibly();
    }
  }

  private static Tunnel through(SocksProxy proxy, String password) {
    return Tunnel.socks5(Tenant.HOST, proxy.port(), "alice", password);
  }

  private ConnectionString to(String host, Tunnel tunnel) throws SQLException {
    return ConnectionString.parse(Faults.hosts(tenant, host)).withTunnel(tunnel);
  }

  private static int request(PoolRegistry pools, ConnectionString url) throws SQLException {
    try (Database db = pools.connect(url)) {
      return pid(db);
    }
  }
}
