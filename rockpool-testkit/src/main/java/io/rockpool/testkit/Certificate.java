package io.rockpool.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A self-signed certificate for the name {@code localhost}, and for no address. */
final class Certificate {
  private static final String STORE_PASSWORD = "throwaway";

  private Certificate() {}

  static void write(Path certificate, Path key) throws IOException, GeneralSecurityException {
    Path file = key.resolveSibling("server.p12");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-alias", "server"));
    command.addAll(List.of("-keyalg", "EC", "-groupname", "secp256r1", "-startdate", "-1d"));
    command.addAll(List.of("-dname", "CN=localhost", "-ext", "san=dns:localhost"));
    command.addAll(List.of("-keystore", file.toString(), "-storepass", STORE_PASSWORD));
    Programs.exec(command);

    char[] password = STORE_PASSWORD.toCharArray();
    KeyStore store = KeyStore.getInstance(file.toFile(), password);
    writePem(certificate, "CERTIFICATE", store.getCertificate("server").getEncoded());
    writePem(key, "PRIVATE KEY", store.getKey("server", password).getEncoded());
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------"));
  }

  private static void writePem(Path file, String label, byte[] der) throws IOException {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    Files.writeString(
        file, "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, body, label));
  }
}
