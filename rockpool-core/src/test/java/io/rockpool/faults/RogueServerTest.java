package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.RogueServer.authentication;
import static io.rockpool.faults.RogueServer.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.Seams;
import io.rockpool.Support;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.jdbc.PgStatement;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.util.PSQLException;

/** Servers that flood, stop reading, stall or repeat secrets. */
@Timeout(120)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RogueServerTest {
  private static final PostgresServer server = PostgresServer.shared();
  private static final String OWN_TLS =
      "sslmode=disable&socketFactory=io.rockpool.faults.RogueServerTest$TlsSockets";

  private static Future<Integer> plainLoginsAfterSlowTls;

  @RegisterExtension final Registries registries = new Registries();
  private final Tenant tenant = server.newTenant();
  private RogueServer rogue;
  private Tenant far;

  /** Like Cloud SQL's factory, this one returns sockets that are encrypted already. */
  public static final class TlsSockets extends NonValidatingFactory {
    public TlsSockets() throws GeneralSecurityException {
      super("");
    }

    @Override
    public Socket createSocket() throws IOException {
      return factory.createSocket();
    }
  }

  @BeforeEach
  void start() throws IOException {
    rogue = new RogueServer(server.port());
    far = tenant.withPort(rogue.port());
  }

  @AfterEach
  void stop() throws IOException {
    rogue.close();
  }

  @Test
  void noFloodInALoginAValidationOrAResetFillsA64MegabyteHeap() throws Exception {
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeap.class.getName(),
                tenant.user(),
                tenant.password(),
                tenant.database(),
                "" + tenant.port())
            .redirectErrorStream(true)
            .start();
    try {
      String output = new String(child.getInputStream().readAllBytes(), UTF_8);

      assertThat(child.waitFor()).as(output).isZero();
      assertThat(output.lines().filter(line -> line.startsWith("survived")))
          .hasSize(SmallHeap.CASES);
    } finally {
      child.destroyForcibly();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"disable", "require"})
  void aBorrowersOwnResultsAreNotLimited(String mode) throws Exception {
    PoolRegistry pools = registries.build();
    String url = far.url() + "?sslmode=" + mode;
    int pid = request(pools, url);
    try (Database db = pools.connect(url)) {
      assertThat(db.query("select repeat('x', 1500000) from generate_series(1, 2)")).hasSize(2);
      db.execute("set work_mem = '8MB'");
    }
    assertThat(request(pools, url)).isEqualTo(pid);
  }

  @ParameterizedTest
  @ValueSource(strings = {"sslmode=disable", "sslmode=require", OWN_TLS})
  void aServerThatStopsReadingFailsALoginByItsDeadline(String parameters) throws Exception {
    // The first login loads the classes of TLS, which would take up the short deadline.
    try (PoolRegistry first = registries.build(it -> it.trustedParameters("socketFactory"))) {
      request(first, far.url() + "?" + parameters);
    }
    PoolRegistry pools =
        registries.build(
            it -> it.trustedParameters("socketFactory").acquireTimeout(Duration.ofMillis(600)));
    rogue.answerNextWith(
        (in, out) -> {
          for (int i = 0; i < 5000; i++) {
            out.write(authentication(3));
          }
        });
    String url = far.withPassword("p".repeat(15_000)).url() + "?" + parameters;

    assertThat(fails("08001", Support.inThread(() -> pools.connect(url))))
        .hasMessageContaining("did not answer in time");
  }

  /** This takes longer than pgjdbc's default of five seconds, so it runs beside the other tests. */
  @BeforeAll
  static void startSlowLogin() {
    Tenant patient = server.newTenant();
    plainLoginsAfterSlowTls =
        Support.inThread(
            () -> {
              try (RogueServer slow = new RogueServer(server.port());
                  PoolRegistry pools =
                      PoolRegistry.builder().acquireTimeout(Duration.ofSeconds(60)).build()) {
                slow.delayTlsAnswer(Duration.ofMillis(5200));
                request(pools, patient.withPort(slow.port()).url() + "?sslmode=prefer");
                return slow.plainLogins();
              }
            });
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void preferWaitsForASlowTlsAnswerInsteadOfFallingBackToPlainText() throws Exception {
    assertThat(plainLoginsAfterSlowTls.get()).isZero();
  }

  @Test
  void preferFailsWhenTheStringsOwnTimeoutEndsTheWaitForTls() {
    rogue.delayTlsAnswer(Duration.ofSeconds(30));

    fails(
        "08001",
        () -> registries.build().connect(far.url() + "?sslmode=prefer&sslResponseTimeout=50"));

    assertThat(rogue.plainLogins()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Mno such password: %s", "Mno\0Dyou sent %s", "Mno\0H%s", "Mno\0F%s"})
  void aPasswordThatTheServerRepeatsStaysOutOfTheException(String fields) {
    rogue.answerNextWith(
        (in, out) -> {
          out.write(authentication(3));
          out.write(message('E', "SFATAL\0C28P01\0" + fields.formatted(passwordFrom(in)) + "\0\0"));
          out.close();
        });

    Throwable error =
        fails("28P01", () -> registries.build().connect(far.withPassword("hunter2").url()));

    assertThat(error)
        .isNotInstanceOf(PSQLException.class)
        .hasNoCause()
        .hasMessageStartingWith("Authentication failed")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aPasswordRepeatedAsASettingStaysOutOfTheExceptionToo() {
    rogue.answerNextWith(
        (in, out) -> {
          out.write(authentication(3));
          String password = passwordFrom(in);
          out.write(authentication(0));
          out.write(message('S', "client_encoding\0" + password + "\0"));
        });

    Throwable error =
        Faults.failure(() -> registries.build().connect(far.withPassword("hunter2").url()));

    StringWriter trace = new StringWriter();
    error.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).contains("withheld").doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "wrong"})
  void anErrorWithoutThePasswordIsPassedOnAsItIs(String password) {
    assertThat(
            fails("28P01", () -> registries.build().connect(tenant.withPassword(password).url())))
        .isInstanceOf(PSQLException.class);
  }

  @Test
  void aDyingBackendIsNoticedThroughAFactorysSslSocket() throws Exception {
    String url = far.url() + "?" + OWN_TLS;
    // On a clock that nearly stands still, the connection is never idle long enough to validate.
    AtomicLong clock = new AtomicLong();
    PoolRegistry pools =
        registries.build(it -> Seams.clock(it, clock::get).trustedParameters("socketFactory"));
    int first = request(pools, url);
    clock.addAndGet(1_000_000);
    Thread.sleep(5);
    assertThat(request(pools, url)).isEqualTo(first);

    server.terminate(tenant);
    eventually(() -> assertThat(rogue.endedByServer()).isEqualTo(1));
    clock.addAndGet(1_000_000);
    Thread.sleep(5);

    assertThat(request(pools, url)).isNotEqualTo(first);
  }

  @Test
  void aStartupPacketThatIsTooLongDoesNotCountAgainstTheServer() throws Exception {
    PoolRegistry pools = registries.build();
    String url = tenant.url() + "?sslmode=disable";
    request(pools, url);

    fails("08001", () -> pools.connect(ConnectionString.parse(url).withUser("x".repeat(11_000))));

    assertThat(pools.stats().perServer()).isNotEmpty().allMatch(RegistryStats.Server::reachable);
  }

  @Test
  void aHostThatFreezesDuringACancelDelaysNoOtherQueryTimeout() throws Exception {
    PoolRegistry pools = registries.build();
    try (Relay relay = Relay.to(server);
        Connection frozen = pools.dataSource(tenant.via(relay).url()).getConnection();
        Connection healthy = pools.dataSource(tenant.url()).getConnection()) {
      relay.stall();
      Future<?> stuck = Support.inThread(() -> sleepUntilTimeout(frozen));
      eventually(() -> assertThat(relay.accepted()).isEqualTo(2));

      fails("57014", () -> sleepUntilTimeout(healthy));

      assertThat(relay.open()).as("the frozen host's connection and its cancel").isEqualTo(2);
      relay.cut();
      Faults.failureOf(stuck);
      server.terminate(tenant);
    }
  }

  private static boolean sleepUntilTimeout(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.unwrap(PgStatement.class).setQueryTimeoutMs(100);
      return statement.execute("select pg_sleep(30)");
    }
  }

  private static String passwordFrom(InputStream in) throws IOException {
    int length = ByteBuffer.wrap(in.readNBytes(5)).getInt(1) - 4;
    return new String(in.readNBytes(length), 0, length - 1, UTF_8);
  }
}
