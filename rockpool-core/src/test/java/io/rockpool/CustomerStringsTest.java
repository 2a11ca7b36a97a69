package io.rockpool;

import static io.rockpool.ConnectionString.parse;
import static io.rockpool.ConnectionString.parseTrusted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionReport.Failure;
import io.rockpool.ConnectionReport.Success;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a customer's string can learn of the application's machine: nothing. */
class CustomerStringsTest {
  private static final String ACCOUNT = "app_account";

  @AutoClose private static PostgresServer server;

  @RegisterExtension final Registries registries = new Registries();
  @TempDir Path home;

  private final Properties systemProperties = (Properties) System.getProperties().clone();
  private final Tenant tenant = server.newTenant();
  private final String url = tenant.url().replace(Tenant.HOST, "localhost");
  private final PoolRegistry pools = registries.build();

  @BeforeAll
  static void start() {
    server = PostgresServer.builder().tls().start();
  }

  @BeforeEach
  void moveHome() {
    System.setProperty("user.home", home.toString());
    System.setProperty("user.name", ACCOUNT);
  }

  @AfterEach
  void moveBack() {
    System.setProperties(systemProperties);
  }

  @Test
  void aReportIsTheSameWhateverIsAtThePathInSslrootcert() throws Exception {
    List<Path> paths =
        List.of(
            home.resolve("missing"),
            home,
            Files.createFile(home.resolve("empty")),
            Files.writeString(home.resolve("text"), "Not a certificate"),
            Files.write(home.resolve("large"), new byte[1 << 20]),
            Files.writeString(home.resolve("other"), anAuthorityOfTheJvm()));
    for (PoolRegistry from : List.of(pools, registries.build(it -> it.publicHostsOnly()))) {
      for (String mode : List.of("disable", "prefer", "require", "verify-full")) {
        String start = url + "?sslmode=" + mode + "&sslrootcert=";
        ConnectionReport missing = from.test(start + paths.get(0));
        for (Path path : paths) {
          assertThat(from.test(start + path)).as("%s %s", mode, path).isEqualTo(missing);
        }
      }
    }
    assertThatThrownBy(
            () -> pools.connect(parseTrusted(url + "?sslmode=require&sslrootcert=" + paths.get(0))))
        .hasMessageContaining("the file for sslrootcert is missing");
  }

  @Test
  void underPublicHostsOnlyAStringNamesNoFile() throws Exception {
    String named = url + "?sslrootcert=" + server.rootCertificate();
    PoolRegistry strict = registries.build(it -> it.publicHostsOnly());

    assertThatThrownBy(() -> strict.dataSource(named)).hasMessageContaining("sslrootcert");
    strict.dataSource(parseTrusted(named));
    strict.dataSource(parse(named).withRootCertificate("uploaded"));
    registries.build(it -> it.publicHostsOnly().trustedParameters("sslrootcert")).dataSource(named);
  }

  @Test
  void withNoRootCertificateTheJvmsTrustStoreVerifiesTheServerAndItsName() throws Exception {
    assertThat(pools.test(url + "?sslmode=verify-full"))
        .isInstanceOf(Failure.class)
        .asString()
        .doesNotContain(home.toString(), "root.crt");

    Path store = home.resolve("roots.p12");
    KeyStore roots = KeyStore.getInstance("PKCS12");
    roots.load(null, null);
    try (InputStream in = Files.newInputStream(server.rootCertificate());
        OutputStream out = Files.newOutputStream(store)) {
      roots.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(in));
      roots.store(out, "unused".toCharArray());
    }
    System.setProperty("javax.net.ssl.trustStore", store.toString());
    System.setProperty("javax.net.ssl.trustStorePassword", "unused");

    assertThat(pools.test(url + "?sslmode=verify-full")).isInstanceOf(Success.class);
    assertThat(pools.test(url + "?sslmode=verify-ca")).isInstanceOf(Success.class);
    // Anybody can get a public authority's certificate for some name, so the name must count.
    assertThat(pools.test(tenant.url() + "?sslmode=verify-ca")).isInstanceOf(Failure.class);
  }

  @Test
  void libpqsDefaultRootFileStillCounts() throws Exception {
    Files.copy(
        server.rootCertificate(),
        Files.createDirectory(home.resolve(".postgresql")).resolve("root.crt"));

    assertThat(pools.test(tenant.url() + "?sslmode=verify-ca")).isInstanceOf(Success.class);
  }

  @Test
  void onlyATrustedStringDefaultsToTheApplicationsAccount() throws Exception {
    try (Relay relay = Relay.to(server)) {
      String nameless = "postgresql://" + relay.address() + "/postgres?password=guess";

      assertThat(pools.test(nameless)).asString().doesNotContain(ACCOUNT).contains("no user");
      assertThatThrownBy(() -> pools.connect(nameless))
          .hasFieldOrPropertyWithValue("SQLState", "22023");
      assertThat(parse(nameless)).asString().doesNotContain(ACCOUNT);
      assertThat(relay.accepted()).isZero();

      assertThat(pools.test(parseTrusted(nameless))).asString().contains(ACCOUNT);
      assertThat(registries.build(it -> it.ambientCredentials(true)).test(nameless))
          .asString()
          .contains(ACCOUNT);
    }
  }

  @Test
  void aReportNamesNoMethodOrSettingOfOurs() throws Exception {
    PoolRegistry strict =
        registries.build(
            it -> it.publicHostsOnly().deniedHosts("localhost").nameLookup(new Names()));
    PoolRegistry narrow = registries.build(it -> it.allowedHosts("db.test"));

    assertThat(
            List.of(
                strict.test(url),
                strict.test(tenant.url()),
                narrow.test(url),
                pools.test("service=shop"),
                pools.test("host=" + home),
                pools.test(url + "?sslkey=key.pem"),
                pools.test(url + "?socketFactory=a.B"),
                pools.test(url + "?gssencmode=require"),
                pools.test(url + "?require_auth=gss"),
                pools.test(url + "?sslinline=true"),
                pools.test(url + "?azure.clientSecret=s")))
        .hasOnlyElementsOfType(Failure.class)
        .asString()
        .doesNotContainPattern("Hosts|[tT]rusted|ambient|with[A-Z]|ConnectionString");
  }

  @Test
  void aMissingSchemaFailsTheTest() throws Exception {
    server.execute("create schema \"Ünder \"\"sea\"\", 1\" authorization " + tenant.user());
    server.execute("create schema closed_" + tenant.user());

    assertThat(pools.test(parse(url).withSearchPath("Ünder \"sea\", 1", "public")))
        .isInstanceOf(Success.class);
    assertThat(pools.test(parse(url).withParameter("currentSchema", "\"$user\",PUBLIC, pg_temp")))
        .isInstanceOf(Success.class);
    assertThat(pools.test(parse(url).withSearchPath("public", "Public")))
        .isInstanceOf(Failure.class)
        .asString()
        .contains("\"Public\"");
    assertThat(pools.test(url + "?schema=closed_" + tenant.user())).isInstanceOf(Failure.class);
  }

  private static String anAuthorityOfTheJvm() throws Exception {
    var factory = TrustManagerFactory.getInstance("PKIX");
    factory.init((KeyStore) null);
    byte[] der =
        ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()[0].getEncoded();
    return "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
        .formatted(Base64.getMimeEncoder().encodeToString(der));
  }
}
