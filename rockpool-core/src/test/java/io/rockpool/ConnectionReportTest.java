package io.rockpool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionReport.Failure;
import io.rockpool.ConnectionReport.Step;
import io.rockpool.ConnectionReport.Success;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class ConnectionReportTest {
  private static PostgresServer server;

  @RegisterExtension final Registries registries = new Registries();
  private final Tenant tenant = server.newTenant();
  private final PoolRegistry pools = registries.build(it -> it.nameLookup(new Names()));

  @BeforeAll
  static void start() {
    server = PostgresServer.builder().tls().start();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void aSuccessDescribesTheServerAndLeavesNoPoolAndNoSession() throws Exception {
    String version = server.value(String.class, "show server_version").split(" ", 2)[0];

    assertThat(pools.test(tenant.url())).isEqualTo(new Success(version, "TLSv1.3", false));
    server.execute("alter role " + tenant.user() + " set default_transaction_read_only = on");
    assertThat(pools.test(tenant.url() + "?sslmode=disable"))
        .isEqualTo(new Success(version, null, true));

    assertThat(server.sessions(tenant)).isZero();
    assertThat(pools.stats().perPool()).isEmpty();
    assertThat(pools.stats().perServer()).isEmpty();
  }

  @Test
  void failuresBeforeTheServerNameTheirStep() throws Exception {
    int closed = PostgresServer.freePort();

    failsAt(Step.STRING, pools.test("mysql://root@db/shop"));
    failsAt(Step.STRING, pools.test((String) null));
    failsAt(Step.POLICY, pools.test(tenant.url() + "?socketFactory=a.B"));
    PoolRegistry strict = registries.build(it -> it.nameLookup(new Names()).publicHostsOnly());
    failsAt(Step.POLICY, strict.test(at("db.test")));
    failsAt(Step.NAME, pools.test(at("unknown.test")));
    failsAt(Step.TCP, pools.test(tenant.withPort(closed).url()));
    ConnectionString url = ConnectionString.parse(tenant.url());
    failsAt(Step.TUNNEL, pools.test(url.withTunnel(Tunnel.socks5(Tenant.HOST, closed))));
    assertThat(
            failsAt(Step.NAME, pools.test(url.withTunnel(Tunnel.socks5("unknown.test", closed))))
                .hint())
        .contains("tunnel");
  }

  @ParameterizedTest
  @CsvSource({
    "disable, HTTP/1.1 400 Bad Request",
    "prefer, HTTP/1.1 400 Bad Request",
    "prefer, SSH-2.0-OpenSSH"
  })
  void aPortThatIsSilentOrNotPostgresFailsAtTcp(String mode, String greeting) throws Exception {
    PoolRegistry impatient = registries.build(it -> it.acquireTimeout(Duration.ofMillis(200)));
    try (Relay relay = Relay.to(server);
        ServerSocket web = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      relay.stall();
      Background.run(
          () -> {
            try (Socket client = web.accept()) {
              client.getOutputStream().write((greeting + "\r\n").getBytes(UTF_8));
              return client.getInputStream().readAllBytes();
            }
          });

      assertThat(
              failsAt(Step.TCP, impatient.test(tenant.via(relay).url() + "?sslmode=" + mode))
                  .message())
          .contains("did not answer in time");
      assertThat(
              failsAt(
                      Step.TCP,
                      pools.test(tenant.withPort(web.getLocalPort()).url() + "?sslmode=" + mode))
                  .message())
          .contains("PostgreSQL's protocol");
    }
  }

  @Test
  void failuresOfTlsNameTheirStep() throws Exception {
    String root = Files.readString(server.rootCertificate());
    String verified = "?sslmode=verify-full";

    assertThat(
            pools.test(
                ConnectionString.parse(at("localhost") + verified).withRootCertificate(root)))
        .isInstanceOf(Success.class);
    failsAt(
        Step.TLS,
        pools.test(ConnectionString.parse(at("other.test") + verified).withRootCertificate(root)));
    failsAt(
        Step.TLS,
        pools.test(
            ConnectionString.parse(at("localhost") + verified)
                .withRootCertificate(root.replace("MII", "AAA"))));
    failsAt(Step.TLS, pools.test(at("localhost") + "?sslrootcert=system"));
    failsAt(Step.TLS, pools.test(PostgresServer.shared().newTenant().url() + "?sslmode=require"));
  }

  @Test
  void failuresAtTheServerNameTheirStepAndWhatToCheck() throws Exception {
    ConnectionString url = ConnectionString.parse(tenant.url());

    assertThat(failsAt(Step.PASSWORD, pools.test(url.withPassword("hunter2"))).sqlState())
        .isEqualTo("28P01");
    failsAt(Step.PASSWORD, pools.test(url.withPassword(null)));
    failsAt(Step.PASSWORD, pools.test(url.withPasswordSupplier("token", () -> null)));
    assertThat(failsAt(Step.DATABASE, pools.test(tenant.withDatabase("no\nsuch").url())).hint())
        .contains("database's name");
    failsAt(
        Step.DATABASE, pools.test(tenant.url() + "?options=-c%20work_mem%3D" + "x".repeat(2000)));
    server.execute("alter role " + tenant.user() + " connection limit 0");
    assertThat(failsAt(Step.DATABASE, pools.test(url)).hint()).contains("no free connection");
  }

  @Test
  void severalHostsAreTriedAndTheFurthestFailureIsReported() throws Exception {
    String url =
        tenant
            .url()
            .replace(tenant.address(), "unknown.test," + tenant.address() + ",unknown2.test");

    assertThat(pools.test(url)).isInstanceOf(Success.class);
    failsAt(Step.DATABASE, pools.test(url + "?target_session_attrs=standby"));
  }

  @Test
  void aClosedRegistryThrows() {
    pools.close();

    assertThatThrownBy(() -> pools.test(tenant.url()))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("08003"));
  }

  private String at(String host) {
    return tenant.url().replace(Tenant.HOST, host);
  }

  private Failure failsAt(Step step, ConnectionReport report) {
    assertThat(report).isInstanceOf(Failure.class);
    Failure failure = (Failure) report;
    assertThat(failure.step()).as("%s", failure).isEqualTo(step);
    assertThat(failure.message())
        .isNotBlank()
        .hasSizeLessThanOrEqualTo(500)
        .doesNotContain("\n", tenant.password(), "hunter2", "java.", "sun.");
    return failure;
  }
}
