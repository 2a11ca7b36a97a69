package io.rockpool.fleet;

import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.fleet.ClientIdentity.KEY_PASSWORD;
import static io.rockpool.fleet.ClientIdentity.ROLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.CallbackHandler;
import javax.security.auth.callback.PasswordCallback;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Logins over TLS, and the identity that they may use. */
class TlsTest {
  @AutoClose private static PostgresServer server;
  private static ClientIdentity identity;

  @RegisterExtension final Registries registries = new Registries();

  private final Properties systemProperties = (Properties) System.getProperties().clone();
  private final PoolRegistry pools = registries.build();
  private final Tenant tenant = server.newTenant();

  @BeforeAll
  static void start(@TempDir Path home) throws Exception {
    identity = ClientIdentity.in(home);
    server =
        PostgresServer.builder()
            .tls()
            .setting("ssl_ca_file", identity.certificate())
            .hostRule("hostssl all " + ROLE + " 127.0.0.1/32 cert")
            .start();
    server.execute("create role " + ROLE + " login");
  }

  /** So that no test looks at the files of whoever runs it. */
  @BeforeEach
  void moveHome() {
    System.setProperty("user.home", identity.home().toString());
    System.setProperty("org.postgresql.pgpassfile", identity.home().resolve(".pgpass").toString());
  }

  @AfterEach
  void moveBack() {
    System.setProperties(systemProperties);
  }

  @Test
  void verifyFullWithTheRightNameEncryptsAndReusesItsConnection() throws Exception {
    try (Database db = pools.connect(verified(tenant))) {
      int backend = pid(db);
      db.execute("set work_mem = '5MB'");

      assertThat(pid(db)).isEqualTo(backend);
      assertThat(server.value(Boolean.class, "select ssl from pg_stat_ssl where pid = " + backend))
          .isTrue();
    }
  }

  @Test
  void verifyFullRefusesAnotherNameAndSparesTheRightOne() throws Exception {
    assertRefused(pools, verified(tenant).replace("localhost", Tenant.HOST))
        .hasMessageContaining("could not be verified");

    request(pools, verified(tenant));
  }

  @Test
  void verifyFullRefusesAnotherCaAndSparesTheRightOne() throws Exception {
    assertRefused(pools, trusting(tenant, identity.certificate()))
        .hasStackTraceContaining("ValidatorException");

    request(pools, verified(tenant));
  }

  @Test
  void theSystemsRootsRefuseASelfSignedServer() {
    assertRefused(pools, trusting(tenant, "system")).hasStackTraceContaining("ValidatorException");
  }

  @Test
  void theBoundHoldsUnderChurn() throws Exception {
    PoolRegistry small = registries.build(it -> it.maxConnectionsPerServer(3));
    List<Tenant> tenants = server.newTenants(8);

    try (SessionSampler sampler = server.sample(Duration.ofMillis(1), tenants)) {
      inThreads(
          8,
          thread -> {
            for (int i = 0; i < 5; i++) {
              try (Database db = small.connect(verified(tenants.get((thread + 3 * i) % 8)))) {
                // Temporary tables make a backend slow to exit.
                db.execute("create temp table litter(note text); select pg_sleep(0.002)");
              }
            }
          });

      assertThat(sampler.peak()).isBetween(2, 3);
    }
    assertThat(small.stats().totals().connectionEvictions()).isGreaterThanOrEqualTo(5);
  }

  @Test
  void aTerminatedIdleConnectionFailsNoRequest() throws Exception {
    int backend = request(pools, verified(tenant));
    for (int i = 0; i < 3; i++) {
      server.terminate(tenant);

      int next = request(pools, verified(tenant));

      assertThat(next).isNotEqualTo(backend);
      backend = next;
    }
  }

  @Test
  void aFrozenIdleConnectionIsReplacedWithinTheDeadline() throws Exception {
    PoolRegistry hasty = registries.build(it -> it.acquireTimeout(Duration.ofSeconds(4)));
    try (Relay relay = Relay.to(server)) {
      String url = verified(tenant.via(relay));
      int frozen = request(hasty, url);
      relay.freeze();
      registries.skip(Duration.ofSeconds(1));

      assertThat(request(hasty, url)).isNotEqualTo(frozen);
      assertThat(relay.open()).isOne();
    }
  }

  @Test
  void aStringNamesAClientCertificateOnlyByOptInAndOpensItsKeyWithSslpassword() throws Exception {
    String url = certified() + "&sslkey=" + identity.store() + "&sslpassword=";
    assertRefused(pools, url + KEY_PASSWORD).hasMessageContaining("trustedParameters");

    PoolRegistry trusting = registries.build(it -> it.trustedParameters("sslkey"));
    assertRefused(trusting, url + "wrong");
    assertCertified(trusting, url + KEY_PASSWORD);
    // The open connection does not stand in for the key's password.
    assertThatThrownBy(() -> trusting.connect(url + "wrong")).isInstanceOf(SQLException.class);
  }

  @Test
  void aPasswordCallbackOpensTheKey() throws Exception {
    assertCertified(
        registries.build(it -> it.trustedParameters("sslkey", "sslpasswordcallback")),
        certified()
            + "&sslkey="
            + identity.store()
            + "&sslpasswordcallback="
            + Opener.class.getName());
  }

  public static final class Opener implements CallbackHandler {
    @Override
    public void handle(Callback[] callbacks) {
      ((PasswordCallback) callbacks[0]).setPassword(KEY_PASSWORD.toCharArray());
    }
  }

  @Test
  void theApplicationCanGiveOneTargetAClientCertificate() throws Exception {
    PoolRegistry lending =
        registries.build(
            it ->
                it.perTarget(
                    (url, target) -> target.driverProperty("sslkey", identity.store().toString())));

    assertCertified(lending, certified() + "&sslpassword=" + KEY_PASSWORD);
  }

  @Test
  void theDefaultClientCertificateIsUsedOnlyWithAmbientCredentials() throws Exception {
    assertRefused(pools, certified()).hasMessageContaining("requires a valid client certificate");

    assertCertified(registries.build(it -> it.ambientCredentials(true)), certified());
  }

  @Test
  void aCertificateThatPerTargetPicksForEachCallerIsNeverAnothersLogin() throws Exception {
    AtomicBoolean alice = new AtomicBoolean(true);
    PoolRegistry lending =
        registries.build(
            it ->
                it.perTarget(
                    (url, target) ->
                        target.driverProperty(
                            "sslkey", alice.get() ? identity.store().toString() : "")));
    String url = certified() + "&sslpassword=" + KEY_PASSWORD;
    int backend = request(lending, url);

    alice.set(false);
    assertThatThrownBy(() -> request(lending, url)).hasMessageContaining("client certificate");
    alice.set(true);
    assertThat(request(lending, url)).isEqualTo(backend);
  }

  @Test
  void binaryKeyFilesAlsoWorkWithAChoiceOfTlsVersions() throws Exception {
    PoolRegistry trusting = registries.build(it -> it.trustedParameters("sslcert", "sslkey"));
    String url = certified() + "&ssl_max_protocol_version=TLSv1.2&sslkey=";

    assertCertified(trusting, url + identity.store() + "&sslpassword=" + KEY_PASSWORD);
    assertCertified(
        trusting,
        url
            + identity.certificate().resolveSibling("postgresql.pk8")
            + "&sslcert="
            + identity.certificate());
  }

  @Test
  void pgpassIsUsedOnlyWithAmbientCredentials() throws Exception {
    Path file = identity.home().resolve(".pgpass");
    Files.writeString(file, "localhost:*:*:%s:%s\n".formatted(tenant.user(), tenant.password()));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    String url = verified(tenant).replace(":" + tenant.password(), "");

    assertRefused(pools, url).hasMessageContaining("password");

    int backend = request(registries.build(it -> it.ambientCredentials(true)), url);
    assertThat(server.pids(tenant)).containsExactly(backend);
  }

  @Test
  void aTrustedSocketFactoryMakesTheSocketsAndTheyAreClosed() throws Exception {
    String url =
        "%s&socketFactory=%s&socketFactoryArg=%s"
            .formatted(verified(tenant), CountingSockets.class.getName(), tenant.user());
    assertRefused(pools, url).hasMessageContaining("trustedParameters");
    assertThat(CountingSockets.MADE).doesNotContainKey(tenant.user());

    PoolRegistry trusting =
        registries.build(it -> it.trustedParameters("socketFactory", "socketFactoryArg"));
    int backend = request(trusting, url);

    List<Socket> made = CountingSockets.MADE.get(tenant.user());
    int clientPort =
        server.value(
            Integer.class, "select client_port from pg_stat_activity where pid = " + backend);
    assertThat(made).anyMatch(socket -> socket.getLocalPort() == clientPort);
    trusting.close();
    assertThat(made).allMatch(Socket::isClosed);
  }

  /** A failed login that leaves nothing behind and holds nothing against the server. */
  private static AbstractThrowableAssert<?, ?> assertRefused(PoolRegistry from, String url) {
    var error = assertThatThrownBy(() -> from.connect(url)).isInstanceOf(SQLException.class);
    assertThat(from.stats().connections()).isZero();
    assertThat(from.stats().perServer()).allMatch(each -> each.reachable());
    return error;
  }

  private static void assertCertified(PoolRegistry from, String url) throws SQLException {
    String subject = "select client_dn from pg_stat_ssl where pid = " + request(from, url);
    assertThat(server.value(String.class, subject)).isEqualTo("/CN=" + ROLE);
  }

  private String certified() {
    return verified(new Tenant(ROLE, "", tenant.database(), tenant.port()));
  }

  private static String verified(Tenant login) {
    return trusting(login, server.rootCertificate());
  }

  private static String trusting(Tenant login, Object roots) {
    return login.url().replace(Tenant.HOST, "localhost")
        + "?sslmode=verify-full&sslrootcert="
        + roots;
  }
}
