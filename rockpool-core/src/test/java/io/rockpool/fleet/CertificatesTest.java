package io.rockpool.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.OptionalPrograms;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.Support;
import io.rockpool.testkit.PostgresServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Certificates from memory and from libpq's files. OpenSSL writes the keys, as it does for users.
 */
class CertificatesTest {
  private static final String ROLE = "uploaded";
  private static final String PASSWORD = "p\u00e4ss word";

  @AutoClose private static PostgresServer server;
  private static Path directory;

  @RegisterExtension final Registries registries = new Registries();

  private final PoolRegistry pools = registries.build();

  @BeforeAll
  static void start(@TempDir Path temporary) throws Exception {
    assumeTrue(OptionalPrograms.answers("openssl", "version", "^OpenSSL [3-9]"), "needs OpenSSL 3");
    directory = temporary;
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
    Files.writeString(directory.resolve("password"), PASSWORD);
    String curve = "ec -pkeyopt ec_paramgen_curve:P-256";
    String signed = " -CA ca.crt -CAkey ca.key";
    issue("ca", curve, "ca");
    issue("stranger", curve, ROLE);
    issue("ec", curve + signed, ROLE);
    issue("ec2", curve + signed, ROLE);
    issue("rsa", "rsa:2048" + signed, ROLE);
    issue("ed", "ed25519" + signed, ROLE);
    server =
        PostgresServer.builder()
            .tls()
            .setting("ssl_ca_file", directory.resolve("ca.crt"))
            .hostRule("hostssl all " + ROLE + " 127.0.0.1/32 cert")
            .start();
    server.execute("create role " + ROLE + " login");
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          rsa, PRIVATE KEY,           pkey
          rsa, RSA PRIVATE KEY,       pkey -traditional
          rsa, RSA PRIVATE KEY,       pkey -traditional -des3
          rsa, ENCRYPTED PRIVATE KEY, pkcs8 -topk8
          ec,  PRIVATE KEY,           pkey
          ec,  EC PRIVATE KEY,        pkey -traditional
          ec,  EC PRIVATE KEY,        pkey -traditional -aes256
          ec,  ENCRYPTED PRIVATE KEY, pkcs8 -topk8 -v2 des3 -v2prf hmacWithSHA1
          ec,  ENCRYPTED PRIVATE KEY, pkcs8 -topk8 -v2 aes128 -v2prf hmacWithSHA512
          ed,  PRIVATE KEY,           pkey
          """)
  void everyFormOfKeyLogsIn(String name, String label, String conversion) throws Exception {
    String key = converted(name, conversion);
    assertThat(key).startsWith("-----BEGIN " + label);

    assertThat(subject(pools, verified().withClientCertificate(file(name + ".crt"), key, PASSWORD)))
        .isEqualTo("/CN=" + ROLE);
  }

  @Test
  void pastedTextsWorkLikeCleanOnes() throws Exception {
    String key = converted("ec", "pkey -traditional -aes128");
    for (String lineBreak : List.of("\r\n", "\\n", " ")) {
      String both = ("\ufeff\"subject=x\n" + key + file("ec.crt") + "\"").replace("\n", lineBreak);
      assertThat(subject(pools, verified().withClientCertificate(both, both, PASSWORD)))
          .isEqualTo("/CN=" + ROLE);
    }
    String older = openssl("pkcs8 -topk8 -v1 PBE-SHA1-3DES -in ec.key -passout pass:ascii");
    assertThat(subject(pools, verified().withClientCertificate(file("ec.crt"), older, "ascii")))
        .isEqualTo("/CN=" + ROLE);
  }

  @ParameterizedTest
  @CsvSource({"ec, pkey", "rsa, rsa -traditional", "ed, pkey", "rsa, pkcs8 -topk8"})
  void derFilesLogIn(String name, String conversion) throws Exception {
    byte[] key = binary(conversion + " -passout file:password -outform der -in " + name + ".key");
    byte[] certificate = binary("x509 -outform der -in " + name + ".crt");
    byte[] root = binary("x509 -outform der -in " + server.rootCertificate());

    assertThat(
            subject(
                pools,
                verified()
                    .withRootCertificate(root)
                    .withClientCertificate(certificate, key, PASSWORD)))
        .isEqualTo("/CN=" + ROLE);
  }

  @Test
  void aPkcs12FileBringsTheCertificateTheKeyAndTheRoot() throws Exception {
    String export = "pkcs12 -export -in ec.crt -inkey ec.key -passout ";
    byte[] store = binary(export + "pass:sesame");
    for (ConnectionString url :
        List.of(
            verified().withClientCertificate(store, "sesame"),
            verified().withClientCertificate(binary(export + "pass:"), null),
            verified()
                .withClientCertificate((file("ec.key") + file("ec.crt")).getBytes(UTF_8), null),
            verified()
                .withRootCertificate(trustStore("sesame"))
                .withClientCertificate(store, "sesame"))) {
      assertThat(subject(pools, url)).isEqualTo("/CN=" + ROLE);
    }

    assertFails(verified().withClientCertificate(store, "other"), "password of the client");
    assertFails(verified().withClientCertificate(store, null), "wrong or missing");
    assertFails(verified().withClientCertificate(Arrays.copyOf(store, 300), "sesame"), "damaged");
    assertFails(
        verified().withClientCertificate(binary(export + "pass:sesame -nokeys"), "sesame"),
        "no key");
    assertFails(
        verified().withClientCertificate(binary(export + "pass:sesame -iter 340000"), "sesame"),
        "1,000,000 iterations");
  }

  @Test
  void aReportSaysWhenTheClientCertificateIsAtFault() throws Exception {
    for (ConnectionString url :
        List.of(
            verified(),
            verified().withClientCertificate(file("ca.crt"), file("ca.key")),
            verified().withClientCertificate(file("stranger.crt"), file("stranger.key")))) {
      assertThat(pools.test(url))
          .hasFieldOrPropertyWithValue("reason", Reason.CLIENT_CERTIFICATE_REJECTED);
    }
  }

  @Test
  void aReportSaysWhenTheServersCertificateHasExpired() throws Exception {
    Path expired =
        Files.writeString(
            directory.resolve("expired.crt"),
            openssl("x509 -days 0 -CA ca.crt -CAkey ca.key -in " + server.rootCertificate()));
    server.execute("alter system set ssl_cert_file = '" + expired + "'");
    try {
      server.execute("select pg_reload_conf()");
      ConnectionString url = verified().withRootCertificate(file("ca.crt"));

      Support.eventually(
          () ->
              assertThat(pools.test(url))
                  .hasFieldOrPropertyWithValue("reason", Reason.SERVER_CERTIFICATE_EXPIRED));
    } finally {
      server.execute("alter system reset ssl_cert_file");
      server.restart();
    }
  }

  @Test
  void aWrongOneIsNamed() throws Exception {
    String certificate = file("ec.crt");
    String key = file("ec.key");
    String encrypted = converted("ec", "pkcs8 -topk8");
    ConnectionString url = verified();
    ConnectionString good = url.withClientCertificate(certificate, key);

    assertFails(good.withRootCertificate("/etc/ssl/ca.pem"), "the root certificate is not PEM");
    assertFails(
        good.withRootCertificate(file("ca.crt")),
        "cannot be verified against the root certificate");
    assertFails(
        url.withClientCertificate(key, certificate),
        "the client certificate has no certificate in it");
    assertFails(
        url.withClientCertificate(certificate.substring(0, 200), key),
        "the client certificate is cut short");
    assertFails(
        url.withClientCertificate(certificate.replaceFirst("\n.*\n", "\n"), key),
        "the client certificate is damaged");
    assertFails(
        url.withClientCertificate(certificate, certificate), "the client key has no PRIVATE KEY");
    assertFails(
        url.withClientCertificate(certificate, key.replaceFirst("\n.*\n", "\n")),
        "the client key is damaged");
    assertFails(url.withClientCertificate(certificate, file("ec2.key")), "does not belong");
    assertFails(url.withClientCertificate(certificate, file("rsa.key")), "does not belong");
    assertFails(url.withClientCertificate(certificate, encrypted), "no password");
    assertFails(
        url.withClientCertificate(certificate, encrypted, "other"),
        "password of the client key is wrong");
    assertFails(
        url.withClientCertificate(certificate, converted("ec", "pkcs8 -topk8 -scrypt"), PASSWORD),
        "openssl pkcs8");
    assertFails(
        url.withClientCertificate(file("stranger.crt"), file("stranger.key")),
        "client certificate");
    assertFails(
        url.withClientCertificate(openssl("x509 -in ca.crt -key ca.key -days 0"), file("ca.key")),
        "the client certificate is valid only");
  }

  @Test
  void aCertificateImpliesTls() throws Exception {
    String plain = PostgresServer.shared().newTenant().url();
    String files = "sslcert=%s/ec.crt&sslkey=%1$s/ec.key".formatted(directory);
    for (String mode : List.of("?", "?sslmode=allow&", "?sslmode=prefer&")) {
      assertFails(
          ConnectionString.parse(plain + mode)
              .withClientCertificate(file("ec.crt"), file("ec.key")),
          "does not support SSL");
      assertFails(ConnectionString.parseTrusted(plain + mode + files), "does not support SSL");
    }
    ConnectionString rooted = ConnectionString.parse(plain).withRootCertificate(file("ca.crt"));
    assertFails(rooted.withParameter("sslmode", "prefer"), "does not support SSL");
    assertFails(rooted.withParameter("sslmode", "disable"), "needs TLS");

    // The implied mode is not the string's own, which would keep the name from being verified.
    assertFails(
        ConnectionString.parse(server.newTenant().url())
            .withClientCertificate(file("ec.crt"), file("ec.key"))
            .withRootCertificate(Files.readString(server.rootCertificate())),
        "could not be verified");
  }

  @Test
  void theContentIsPartOfTheLogin() throws Exception {
    ConnectionString alice = verified().withClientCertificate(file("ec.crt"), file("ec.key"));
    int backend = backend(alice);

    assertThat(backend(verified().withClientCertificate(file("ec.crt"), file("ec.key"))))
        .isEqualTo(backend);
    assertThat(backend(verified().withClientCertificate(file("ec2.crt"), file("ec2.key"))))
        .isNotEqualTo(backend);
    assertFails(verified(), "requires a valid client certificate");
    assertFails(
        verified().withClientCertificate(file("ec.crt"), file("ec2.key")), "does not belong");
    assertFails(alice.withRootCertificate(file("ca.crt")), "root certificate");
    assertThat(alice + " " + alice.parameters() + pools.stats().perPool()).doesNotContain("BEGIN");
  }

  @Test
  void aRootCertificateVerifiesTheNameUnlessTheModeSaysLess() throws Exception {
    String url = server.newTenant().url();
    String root = Files.readString(server.rootCertificate());

    assertFails(ConnectionString.parse(url).withRootCertificate(root), "could not be verified");
    backend(
        ConnectionString.parse(url + "?sslmode=require")
            .withRootCertificate(file("ca.crt") + root));
    assertFails(
        ConnectionString.parse(url + "?sslmode=require").withRootCertificate(file("ca.crt")),
        "root certificate");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> ConnectionString.parse(url + "?sslmode=disable").withRootCertificate(root));
  }

  @Test
  void libpqsKeyFilesWorkAndSystemRootsKeepThem() throws Exception {
    Path key =
        Files.writeString(
            directory.resolve("old-style.key"), converted("rsa", "pkey -traditional -aes256"));
    String keywords =
        "host=localhost port=%d dbname=postgres user=%s sslmode=verify-full sslcert='%s' sslkey='%s' sslpassword='%s' sslrootcert="
            .formatted(server.port(), ROLE, directory.resolve("rsa.crt"), key, PASSWORD);
    assertThat(subject(pools, ConnectionString.parseTrusted(keywords + server.rootCertificate())))
        .isEqualTo("/CN=" + ROLE);

    Path store = Files.write(directory.resolve("roots.p12"), trustStore("unused"));
    Properties before = (Properties) System.getProperties().clone();
    System.setProperty("javax.net.ssl.trustStore", store.toString());
    System.setProperty("javax.net.ssl.trustStorePassword", "unused");
    try {
      PoolRegistry trusting = registries.build(it -> it.trustedParameters("sslcert", "sslkey"));
      assertThat(subject(trusting, ConnectionString.parse(keywords + "system")))
          .isEqualTo("/CN=" + ROLE);
    } finally {
      System.setProperties(before);
    }
  }

  @Test
  void hostaddrIsDialledAndHostIsVerified() throws Exception {
    String url =
        server.newTenant().url()
            + "?sslmode=verify-full&hostaddr=127.0.0.1&sslrootcert="
            + server.rootCertificate();

    backend(ConnectionString.parse(url + "&host=localhost"));
    assertFails(
        ConnectionString.parse(url + "&host=other.invalid"), "other.invalid could not be verified");
  }

  @Test
  void tlsVersionsAndTheTimeZoneHoldUnderChannelBinding() throws Exception {
    String url =
        server.newTenant().url() + "?sslmode=require&channel_binding=require&timezone=Asia/Tokyo&";
    for (String bound :
        List.of("ssl_max_protocol_version=TLSv1.2", "ssl_min_protocol_version=TLSv1.3")) {
      try (Database db = pools.connect(url + bound)) {
        assertThat(
                db.query(
                    "select version, current_setting('TimeZone') as zone from pg_stat_ssl where pid = pg_backend_pid()"))
            .containsExactly(
                Map.of("version", bound.substring(bound.indexOf('=') + 1), "zone", "Asia/Tokyo"));
      }
    }
  }

  @Test
  void uploadedTextsReplaceTheFilesThatAPastedStringNames() throws Exception {
    ConnectionString pasted =
        ConnectionString.parse(
            "host=localhost port=%d dbname=postgres user=%s sslrootcert=ca.pem sslcert=c.pem sslkey=k.pem"
                .formatted(server.port(), ROLE));

    assertThat(
            subject(
                pools,
                pasted
                    .withRootCertificate(Files.readString(server.rootCertificate()))
                    .withClientCertificate(file("ec.crt"), file("ec.key"))))
        .isEqualTo("/CN=" + ROLE);
  }

  @Test
  void aPoolDoesNotKeepTheTextOfTheKey() throws Exception {
    WeakReference<String> key = useOnce(file("ec.key"));

    Support.eventually(
        () -> {
          System.gc();
          assertThat(key.get()).isNull();
        });
    assertThat(pools.stats().connections()).isOne();
  }

  private WeakReference<String> useOnce(String key) throws Exception {
    backend(verified().withClientCertificate(file("ec.crt"), key));
    return new WeakReference<>(key);
  }

  private void assertFails(ConnectionString url, String message) {
    assertThatThrownBy(() -> pools.connect(url))
        .isInstanceOf(SQLException.class)
        .hasMessageContaining(message);
  }

  private int backend(ConnectionString url) throws SQLException {
    try (Database db = pools.connect(url)) {
      return Support.pid(db);
    }
  }

  private static Object subject(PoolRegistry from, ConnectionString url) throws SQLException {
    try (Database db = from.connect(url)) {
      return db.queryOne("select client_dn from pg_stat_ssl where pid = pg_backend_pid()")
          .orElseThrow()
          .get("client_dn");
    }
  }

  private static ConnectionString verified() throws Exception {
    return ConnectionString.parse(
            "postgresql://%s@localhost:%d/postgres".formatted(ROLE, server.port()))
        .withRootCertificate(Files.readString(server.rootCertificate()));
  }

  private static void issue(String name, String kind, String subject) throws Exception {
    openssl(
        "req -x509 -nodes -days 2 -subj /CN=%s -keyout %s.key -out %2$s.crt -newkey %s"
            .formatted(subject, name, kind));
  }

  private static String converted(String name, String conversion) throws Exception {
    return openssl(conversion + " -in " + name + ".key -passout file:password");
  }

  private static byte[] binary(String arguments) throws Exception {
    openssl(arguments + " -out binary");
    return Files.readAllBytes(directory.resolve("binary"));
  }

  private static byte[] trustStore(String password) throws Exception {
    KeyStore roots = KeyStore.getInstance("PKCS12");
    roots.load(null, null);
    try (InputStream in = Files.newInputStream(server.rootCertificate())) {
      roots.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    roots.store(out, password.toCharArray());
    return out.toByteArray();
  }

  private static String file(String name) throws IOException {
    return Files.readString(directory.resolve(name));
  }

  private static String openssl(String arguments) throws Exception {
    Path errors = directory.resolve("errors");
    Process openssl =
        new ProcessBuilder(("openssl " + arguments).split(" ", -1))
            .directory(directory.toFile())
            .redirectError(errors.toFile())
            .start();
    String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertThat(openssl.waitFor()).as(Files.readString(errors)).isZero();
    return output;
  }
}
