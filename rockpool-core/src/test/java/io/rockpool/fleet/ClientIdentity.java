package io.rockpool.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.Base64;

/**
 * A self-signed client certificate for {@link #ROLE}, as files.
 *
 * @param home a home directory that has the certificate and its plain key where pgjdbc looks
 * @param certificate readable by the server, which takes it as its CA
 * @param store the certificate and the key, encrypted with {@link #KEY_PASSWORD}
 */
record ClientIdentity(Path home, Path certificate, Path store) {
  static final String ROLE = "certified";
  static final String KEY_PASSWORD = "key-secret";

  /** The only alias that pgjdbc reads. */
  private static final String ALIAS = "user";

  static ClientIdentity in(Path home) throws Exception {
    Path directory = Files.createDirectory(home.resolve(".postgresql"));
    Path store = home.resolve("client.p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-keyalg",
                "EC",
                "-groupname",
                "secp256r1",
                "-startdate",
                "-1d",
                "-alias",
                ALIAS,
                "-dname",
                "CN=" + ROLE,
                "-keystore",
                store.toString(),
                "-storepass",
                KEY_PASSWORD)
            .redirectErrorStream(true)
            .start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(output).isZero();

    KeyStore keys = KeyStore.getInstance(store.toFile(), KEY_PASSWORD.toCharArray());
    Path certificate = directory.resolve("postgresql.crt");
    Files.writeString(
        certificate,
        "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
            .formatted(
                Base64.getMimeEncoder().encodeToString(keys.getCertificate(ALIAS).getEncoded())));
    Path key = directory.resolve("postgresql.pk8");
    Files.write(key, keys.getKey(ALIAS, KEY_PASSWORD.toCharArray()).getEncoded());
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------"));
    Files.setPosixFilePermissions(store, PosixFilePermissions.fromString("rw-------"));
    Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwx--x--x"));
    return new ClientIdentity(home, certificate, store);
  }
}
