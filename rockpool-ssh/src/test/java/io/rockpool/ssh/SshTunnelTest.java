package io.rockpool.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionReport;
import io.rockpool.ConnectionReport.Reason;
import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.Tunnel;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.security.KeyPair;
import java.security.PublicKey;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.sshd.common.cipher.BuiltinCiphers;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.apache.sshd.common.kex.BuiltinDHFactories;
import org.apache.sshd.server.ServerBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Runs against SSHD's embedded server, so it needs nothing installed. */
class SshTunnelTest extends TunnelContract {
  private Bastion bastion;

  @Override
  int start() throws IOException {
    bastion = new Bastion(server.port());
    return bastion.server.getPort();
  }

  @Override
  SshTunnel.Builder tunnel() {
    return builder(Bastion.USER).hostKey(bastion.hostKey()).password(Bastion.PASSWORD);
  }

  @AfterEach
  void stop() throws IOException {
    pools.close();
    bastion.close();
  }

  @Test
  void theBastionResolvesTheNameAndTlsIsVerifiedAgainstIt() throws Exception {
    try (PostgresServer secure = PostgresServer.builder().tls().start();
        Bastion other = new Bastion(secure.port())) {
      relay.retarget(other.server.getPort());
      Tenant customer = secure.newTenant();
      Tunnel tunnel = tunnel().hostKey(other.hostKey()).build();
      String root = Files.readString(secure.rootCertificate());
      String url = customer.url().replace(customer.address(), "HOST") + "?sslmode=verify-full";

      int pid =
          request(
              ConnectionString.parse(url.replace("HOST", "localhost"))
                  .withRootCertificate(root)
                  .withTunnel(tunnel));
      SQLException error =
          fails(
              "08006",
              () ->
                  request(
                      ConnectionString.parse(url.replace("HOST", "db.invalid"))
                          .withRootCertificate(root)
                          .withTunnel(tunnel)));

      assertThat(secure.value(Boolean.class, "select ssl from pg_stat_ssl where pid = " + pid))
          .isTrue();
      assertThat(error.getMessage()).contains("db.invalid");
      assertThat(other.requests).containsExactly("localhost:5432", "db.invalid:5432");
    }
  }

  @Test
  void aHostWithAnotherKeyIsSentNoPassword() {
    String wrong = PublicKeyEntry.toString(Bastion.generate("ssh-ed25519", 256).getPublic());

    tunnelFails(
        tunnel().hostKey(wrong),
        "not the pinned one; it presented "
            + KeyUtils.getFingerPrint(bastion.ed25519Key.getPublic()));

    assertThat(bastion.loginAttempts).hasValue(0);
  }

  @Test
  void anyOfTheHostsKeysCanBePinnedInAnyUsualForm() throws Exception {
    PublicKey key = bastion.ecdsaKey.getPublic();
    String full = PublicKeyEntry.toString(key);

    assertThat(
            request(
                via(
                    tenant,
                    tunnel()
                        .hostKey("256 " + KeyUtils.getFingerPrint(key) + " root@bastion (ECDSA)"))))
        .isEqualTo(
            request(
                via(
                    tenant,
                    tunnel()
                        .hostKey(
                            "# bastion:22 SSH-2.0\r\n [bastion]:22 " + full + " a comment\r\n"))));
  }

  @Test
  void otherCredentialsNeverRideOnAnOpenSession() throws Exception {
    int first = request(via(tenant, tunnel()));

    tunnelFails(tunnel().password("wrong"), "refused the user, the key or the password");
    tunnelFails(tunnel().hostKey("SHA256:" + "A".repeat(43)), "not the pinned one");

    assertThat(request(via(tenant, tunnel()))).isEqualTo(first);
    assertThat(bastion.requests).hasSize(1);
    assertThat(pools.stats().perServer()).isNotEmpty().allMatch(RegistryStats.Server::reachable);
  }

  @Test
  void aPasswordThatTheHostRepeatsStaysOutOfTheException() {
    StringWriter trace = new StringWriter();

    fails("08001", () -> request(via(tenant, tunnel().password("echo-hunter2"))))
        .printStackTrace(new PrintWriter(trace));

    assertThat(trace + " " + tunnel().password("hunter2").build()).doesNotContain("hunter2");
  }

  @Test
  void anOpenSessionKeepsNoPassword() throws Exception {
    String password = String.valueOf(Bastion.PASSWORD.toCharArray());
    WeakReference<String> reference = new WeakReference<>(password);
    request(via(tenant, tunnel().password(password)));
    password = null;

    eventually(
        () -> {
          System.gc();
          assertThat(reference.refersTo(null)).isTrue();
        });
    assertThat(bastion.sessions()).isOne();
  }

  @Test
  void aRefusalToForwardAndAHostThatIsDownAreToldApart() {
    bastion.forwards = false;
    tunnelFails(tunnel(), "does not allow forwarding");

    relay.refuse();
    tunnelFails(tunnel(), "the SSH host cannot be reached");
  }

  @Test
  void aSilentHostFailsByTheDeadline() throws Exception {
    pools.close();
    pools = PoolRegistry.builder().acquireTimeout(Duration.ofMillis(300)).build();
    relay.stall();

    tunnelFails(tunnel(), "did not answer in time");
  }

  @Test
  void closingTheRegistryEndsAHandshakeThatHangs() throws Exception {
    relay.stall();
    Future<Integer> waiting = inThread(() -> request(via(tenant, tunnel())));
    eventually(() -> assertThat(relay.accepted()).isOne());

    pools.close();

    assertThatThrownBy(() -> waiting.get(10, SECONDS)).hasCauseInstanceOf(SQLException.class);
  }

  @Test
  void aSessionThatFreezesIsLeftBehindEvenWhileItIsInUse() throws Exception {
    try (Connection held = pools.dataSource(via(tenant, tunnel())).getConnection();
        PoolRegistry impatient =
            PoolRegistry.builder().acquireTimeout(Duration.ofMillis(300)).build()) {
      relay.freeze();
      Tenant other = server.newTenant();

      fails("08001", () -> impatient.connect(via(other, tunnel())));

      assertThat(request(via(other, tunnel()))).isPositive();
      assertThat(relay.accepted()).isEqualTo(2);
      relay.thaw();
      assertThat(held.isValid(20)).isTrue();
    }
  }

  @Test
  void aWriteToAFrozenHostEndsWhenTheConnectionIsAborted() throws Exception {
    try (Connection connection = pools.dataSource(via(tenant, tunnel())).getConnection()) {
      Statement statement = connection.createStatement();
      relay.freeze();
      Future<Boolean> write =
          inThread(() -> statement.execute("select '" + "x".repeat(4_000_000) + "'"));
      eventually(
          () ->
              assertThat(Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream))
                  .anyMatch(
                      frame ->
                          frame.getClassName().endsWith(".Forward")
                              && frame.getMethodName().equals("write")));

      connection.abort(Runnable::run);

      assertThatThrownBy(() -> write.get(10, SECONDS)).hasCauseInstanceOf(SQLException.class);
      relay.cut();
    }
  }

  @Test
  void thePolicyJudgesTheBastion() throws Exception {
    try (PoolRegistry strict = PoolRegistry.builder().publicHostsOnly().build()) {
      fails("08004", () -> strict.connect(via(tenant, tunnel())));
    }
    assertThat(relay.accepted()).isZero();
  }

  @Test
  void badSettingsAreNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder("a").password("p").build())
        .withMessageContaining("host key is missing");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder("a").hostKey(bastion.hostKey()).build())
        .withMessageContaining("private key or a password");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder("a").hostKey("MD5:00:11"))
        .withMessageContaining("SHA256:");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder("a").hostKey("@revoked * " + bastion.hostKey()))
        .withMessageContaining("@revoked");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder("a").privateKey("k".repeat(20_000)))
        .withMessageContaining("private key is longer");
    tunnelFails(tunnel().privateKey(bastion.hostKey()), "a public key");
    tunnelFails(
        tunnel()
            .privateKey(
                "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----"),
        "damaged");
  }

  @Test
  void logsInWithAKey() throws Exception {
    KeyPair key = Bastion.generate("ssh-ed25519", 256);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(key, "", null, text);
    SshTunnel.Builder tunnel =
        builder(Bastion.USER)
            .hostKey(bastion.hostKey())
            .privateKey(text.toString(UTF_8).replace("\n", "\\n"));
    tunnelFails(tunnel, "refused the user, the key or the password");

    bastion.authorizedKey = key.getPublic();

    assertThat(request(via(tenant, tunnel))).isIn(server.pids(tenant));
  }

  @Test
  void pastedKeysWorkLikeCleanOnes() throws Exception {
    KeyPair key = Bastion.generate("ssh-ed25519", 256);
    bastion.authorizedKey = key.getPublic();
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(key, "", null, text);
    String scanned =
        "# bastion:22 SSH-2.0-OpenSSH_9.2p1 Debian-2\nbastion %s\n# bastion:22 SSH-2.0-OpenSSH\n%s\n"
            .formatted(
                PublicKeyEntry.toString(Bastion.generate("ssh-ed25519", 256).getPublic()),
                bastion.hostKey());

    for (String lineBreak : List.of(" ", "\\r\\n", "\r\n", "\u00a0")) {
      for (String around : List.of("%s", "\ufeff%s", "\"%s\"", "\u2018%s\u2019")) {
        SshTunnel.Builder tunnel =
            builder(Bastion.USER)
                .hostKey(around.formatted(scanned.strip().replace("\n", lineBreak)))
                .privateKey(around.formatted(text.toString(UTF_8).replace("\n", lineBreak)));
        assertThat(pools.test(via(tenant, tunnel))).isInstanceOf(ConnectionReport.Success.class);
      }
    }
    tunnelFails(
        tunnel().hostKey("SHA256:" + "A".repeat(43) + " # was " + bastion.hostKey()),
        "not the pinned one");
  }

  @Test
  void anOldHostIsToldWhichAlgorithmsItOffered() {
    bastion.server.setKeyExchangeFactories(
        List.of(ServerBuilder.DH2KEX.apply(BuiltinDHFactories.dhg1)));

    tunnelFails(tunnel(), "no key exchange that we accept; it offers diffie-hellman-group1-sha1");
  }

  @Test
  void aHostsFingerprintIsFetchedWithNoLoginAndOnlyWhereThePolicyAllows() throws Exception {
    try (PoolRegistry strict = PoolRegistry.builder().publicHostsOnly().build()) {
      fails("08004", () -> SshTunnel.fingerprint(strict, Tenant.HOST, relay.port()));
      assertThat(relay.accepted()).isZero();
    }

    String fingerprint = SshTunnel.fingerprint(pools, Tenant.HOST, relay.port());

    assertThat(fingerprint).isEqualTo(KeyUtils.getFingerPrint(bastion.ed25519Key.getPublic()));
    assertThat(bastion.loginAttempts).hasValue(0);
    assertThat(request(via(tenant, tunnel().hostKey(fingerprint)))).isPositive();
    relay.refuse();
    assertThat(
            fails("08001", () -> SshTunnel.fingerprint(pools, Tenant.HOST, relay.port()))
                .getMessage())
        .startsWith("Cannot connect to ssh://" + relay.address());
  }

  @Test
  void eachFailureHasItsReason() throws Exception {
    assertReason(tunnel().hostKey("SHA256:" + "A".repeat(43)), Reason.TUNNEL_HOST_KEY);
    assertReason(tunnel().password("wrong"), Reason.TUNNEL_LOGIN);
    assertReason(tunnel().privateKey("not a key"), Reason.TUNNEL_LOGIN);
    bastion.forwards = false;
    assertReason(tunnel(), Reason.TUNNEL_FORWARDING);
    bastion.server.setCipherFactories(List.of(BuiltinCiphers.tripledescbc));
    assertReason(tunnel(), Reason.TUNNEL_ALGORITHMS);
    relay.refuse();
    assertReason(tunnel(), Reason.TUNNEL_UNREACHABLE);
  }

  private void assertReason(SshTunnel.Builder tunnel, Reason reason) throws Exception {
    assertThat(pools.test(via(tenant, tunnel))).hasFieldOrPropertyWithValue("reason", reason);
  }
}
