package io.rockpool.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.testkit.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/**
 * OpenSSH's {@code sshd} on loopback. It admits the current user by key, only to forward to
 * loopback.
 */
final class OpenSsh implements AutoCloseable {
  static final String USER = System.getProperty("user.name");
  private static final Path SSHD = Path.of("/usr/sbin/sshd");

  final int port = PostgresServer.freePort();
  private final Path directory;
  private final Process process;
  private int keys;

  OpenSsh(Path directory) throws Exception {
    this.directory = directory;
    generate("host", "-t", "ed25519", "-N", "");
    Path config =
        Files.writeString(
            directory.resolve("sshd_config"),
            """
        ListenAddress 127.0.0.1:%d
        HostKey %2$s/host
        AuthorizedKeysFile %2$s/authorized_keys
        PidFile none
        StrictModes no
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        AllowTcpForwarding local
        PermitOpen 127.0.0.1:*
        MaxSessions 0
        """
                .formatted(port, directory));
    if (USER.equals("root")) {
      // As root, sshd needs this directory, which its service would otherwise have made.
      Files.createDirectories(Path.of("/run/sshd"));
    }
    Path log = directory.resolve("log");
    process =
        new ProcessBuilder(SSHD.toString(), "-D", "-e", "-f", config.toString())
            .redirectError(log.toFile())
            .start();
    TunnelContract.eventually(() -> assertThat(Files.readString(log)).contains("Server listening"));
  }

  static void assumeInstalled() {
    assumeTrue(
        Files.isExecutable(SSHD) || Boolean.getBoolean("rockpool.test.requireGateways"),
        "needs OpenSSH's sshd");
  }

  String hostKey() throws IOException {
    return Files.readString(directory.resolve("host.pub"));
  }

  /** Has {@code ssh-keygen} make a key, admits it, and returns its private half. */
  String newKey(String... options) throws Exception {
    String name = "key" + keys++;
    generate(name, options);
    Files.writeString(
        directory.resolve("authorized_keys"),
        Files.readString(directory.resolve(name + ".pub")),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
    return Files.readString(directory.resolve(name));
  }

  private void generate(String name, String... options) throws Exception {
    List<String> command =
        new ArrayList<>(List.of("ssh-keygen", "-q", "-f", directory.resolve(name).toString()));
    command.addAll(List.of(options));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
  }

  @Override
  public void close() {
    process.destroy();
  }
}
