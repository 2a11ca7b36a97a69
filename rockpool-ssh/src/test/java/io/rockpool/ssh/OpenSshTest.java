package io.rockpool.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.PostgresServer;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenSshTest extends TunnelContract {
  @TempDir static Path directory;
  private static OpenSsh sshd;
  private static String key;

  @BeforeAll
  static void startSshd() throws Exception {
    OpenSsh.assumeInstalled();
    sshd = new OpenSsh(directory);
    key = sshd.newKey("-t", "ed25519", "-N", "");
  }

  @AfterAll
  static void stopSshd() {
    if (sshd != null) {
      sshd.close();
    }
  }

  @Override
  int start() {
    return sshd.port;
  }

  @Override
  SshTunnel.Builder tunnel() throws IOException {
    return builder(OpenSsh.USER).hostKey(sshd.hostKey()).privateKey(key);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-t ed25519 -a 1", "-t rsa -b 2048 -m PEM", "-t ecdsa -m PKCS8"})
  void encryptedKeysOfEachTypeAndFormatNeedTheirPassphrase(String options) throws Exception {
    String encrypted = sshd.newKey((options + " -N sesame").split(" ", -1));

    tunnelFails(tunnel().privateKey(encrypted), "needs a passphrase");
    tunnelFails(
        tunnel().privateKey(encrypted, "wrong"), "passphrase of the SSH private key is wrong");
    assertThat(request(via(tenant, tunnel().privateKey(encrypted.replace('\n', ' '), "sesame"))))
        .isIn(server.pids(tenant));
  }

  @Test
  void aDatabaseThatTheHostCannotReachIsNamedAsSuch() {
    assertThat(
            fails("08001", () -> request(via(tenant.withPort(PostgresServer.freePort()), tunnel())))
                .getMessage())
        .contains("the SSH host cannot find or reach it");
  }
}
