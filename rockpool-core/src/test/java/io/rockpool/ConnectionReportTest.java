package io.rockpool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.ConnectionReport.Failure;
import io.rockpool.ConnectionReport.Reason;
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

    failsAt(Step.STRING, Reason.MALFORMED, pools.test("mysql://root@db/shop"));
    failsAt(Step.STRING, Reason.MALFORMED, pools.test((String) null));
    failsAt(
        Step.POLICY, Reason.PARAMETER_NOT_ALLOWED, pools.test(tenant.url() + "?socketFactory=a.B"));
    PoolRegistry strict = registries.build(it -> it.nameLookup(new Names()).publicHostsOnly());
    failsAt(Step.POLICY, Reason.HOST_NOT_ALLOWED, strict.test(at("db.test")));
    failsAt(Step.NAME, Reason.UNKNOWN_HOST, pools.test(at("unknown.test")));
    failsAt(Step.TCP, Reason.UNREACHABLE, pools.test(tenant.withPort(closed).url()));
    ConnectionString url = ConnectionString.parse(tenant.url());
    failsAt(
        Step.TUNNEL,
        Reason.TUNNEL_UNREACHABLE,
        pools.test(url.withTunnel(Tunnel.socks5(Tenant.HOST, closed))));
    assertThat(
            failsAt(
                    Step.NAME,
                    Reason.UNKNOWN_HOST,
                    pools.test(url.withTunnel(Tunnel.socks5("unknown.test", closed))))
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
              failsAt(
                      Step.TCP,
                      Reason.TIMEOUT,
                      impatient.test(tenant.via(relay).url() + "?sslmode=" + mode))
                  .message())
          .contains("did not answer in time");
      assertThat(
              failsAt(
                      Step.TCP,
                      Reason.NOT_POSTGRESQL,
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
        Reason.SERVER_NAME_MISMATCH,
        pools.test(ConnectionString.parse(at("other.test") + verified).withRootCertificate(root)));
    failsAt(
        Step.TLS,
        Reason.CERTIFICATE_UNUSABLE,
        pools.test(
            ConnectionString.parse(at("localhost") + verified)
                .withRootCertificate(root.replace("MII", "AAA"))));
    failsAt(
        Step.TLS,
        Reason.SERVER_CERTIFICATE_UNTRUSTED,
        pools.test(at("localhost") + "?sslrootcert=system"));
    failsAt(
        Step.TLS,
        Reason.TLS_UNAVAILABLE,
        pools.test(PostgresServer.shared().newTenant().url() + "?sslmode=require"));
  }

  @Test
  void failuresAtTheServerNameTheirStepAndWhatToCheck() throws Exception {
    ConnectionString url = ConnectionString.parse(tenant.url());

    assertThat(
            failsAt(Step.PASSWORD, Reason.WRONG_PASSWORD, pools.test(url.withPassword("hunter2")))
                .sqlState())
        .isEqualTo("28P01");
    failsAt(Step.PASSWORD, Reason.WRONG_PASSWORD, pools.test(url.withPassword(null)));
    failsAt(
        Step.PASSWORD,
        Reason.LOGIN_REFUSED,
        pools.test(url.withPasswordSupplier("token", () -> null)));
    assertThat(
            failsAt(
                    Step.DATABASE,
                    Reason.UNKNOWN_DATABASE,
                    pools.test(tenant.withDatabase("no\nsuch").url()))
                .hint())
        .contains("database's name");
    failsAt(
        Step.DATABASE,
        Reason.OTHER,
        pools.test(tenant.url() + "?options=-c%20work_mem%3D" + "x".repeat(2000)));
    server.execute("alter role " + tenant.user() + " connection limit 0");
    assertThat(failsAt(Step.DATABASE, Reason.SERVER_BUSY, pools.test(url)).hint())
        .contains("no free connection");
  }

  @Test
  void severalHostsAreTriedAndTheFurthestFailureIsReported() throws Exception {
    String url =
        tenant
            .url()
            .replace(tenant.address(), "unknown.test," + tenant.address() + ",unknown2.test");

    assertThat(pools.test(url)).isInstanceOf(Success.class);
    failsAt(Step.DATABASE, Reason.OTHER, pools.test(url + "?target_session_attrs=standby"));
  }

  @Test
  void aWrongNameOrAuthorityIsExplainedFromTheServersCertificate() throws Exception {
    ConnectionString url = ConnectionString.parse(at("other.test"));

    Failure name =
        (Failure) pools.test(url.withRootCertificate(Files.readAllBytes(server.rootCertificate())));
    Failure authority = (Failure) pools.test(url.withParameter("sslmode", "verify-full"));

    assertThat(name.message()).contains("other.test", "is for localhost");
    assertThat(name.hint()).contains("verify-ca");
    assertThat(authority.message()).contains("issued by CN=").doesNotContain("PKIX");
  }

  @Test
  void inputThatMakesNoStringIsReportedWithoutTheAdviceForDevelopers() {
    Throwable malformed = catchThrowable(() -> ConnectionString.parse("service=shop"));

    assertThat(malformed).hasMessageContaining("parseTrusted");
    assertThat(failsAt(Step.STRING, Reason.MALFORMED, Failure.of((Exception) malformed)).message())
        .endsWith("reads this machine's files");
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

  private Failure failsAt(Step step, Reason reason, ConnectionReport report) {
    assertThat(report).isInstanceOf(Failure.class);
    Failure failure = (Failure) report;
    assertThat(failure.step()).as("%s", failure).isEqualTo(step);
    assertThat(failure.reason()).as("%s", failure).isEqualTo(reason);
    assertThat(failure.message())
        .isNotBlank()
        .hasSizeLessThanOrEqualTo(500)
        .doesNotContain("\n", tenant.password(), "hunter2", "java.", "sun.", "PKIX");
    return failure;
  }
}
