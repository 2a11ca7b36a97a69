package io.rockpool.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.target.Fault;
import io.rockpool.internal.tls.Pem;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.sshd.common.util.security.SecurityUtils;
import org.jspecify.annotations.Nullable;

/** Whom we trust and how we log in. A secret that was not given is empty. */
record SshLogin(
    String user, HostKeys hostKeys, String privateKey, String passphrase, String password) {
  private static final String ALGORITHM = "HmacSHA256";
  private static final SecretKeySpec HASH_KEY = randomKey();

  List<String> credentials() {
    return List.of(String.join(" ", hostKeys.fingerprints()), privateKey, passphrase, password);
  }

  /** A keyed hash that is equal for logins that may share a session. */
  String sessionKey(InetSocketAddress gateway) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(HASH_KEY);
      Stream.concat(
              Stream.of(gateway.getAddress().getHostAddress() + " " + gateway.getPort(), user),
              credentials().stream())
          .forEach(field -> mac.update((field.length() + ":" + field).getBytes(UTF_8)));
      return HexFormat.of().formatHex(mac.doFinal());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java platform must provide " + ALGORITHM, e);
    }
  }

  /** Returns null if there is no private key. A failure has no cause, which might quote the key. */
  @Nullable KeyPair readKey() throws IOException {
    if (privateKey.isEmpty()) {
      return null;
    } else if (!privateKey.contains("PRIVATE KEY-----")) {
      throw refused(
          "the SSH private key is not in OpenSSH's or a PEM format; a public key or a PuTTY file will not do");
    }
    AtomicBoolean encrypted = new AtomicBoolean();
    try {
      String text = Pem.privateKey("the SSH private key", privateKey).text();
      return SecurityUtils.loadKeyPairIdentities(
              null,
              () -> "privateKey",
              new ByteArrayInputStream(text.getBytes(UTF_8)),
              (session, name, attempt) -> {
                encrypted.set(true);
                return passphrase;
              })
          .iterator()
          .next();
    } catch (IOException | GeneralSecurityException | SQLException | RuntimeException e) {
      throw refused(
          !encrypted.get()
              ? "the SSH private key is damaged, or of an unknown type"
              : passphrase.isEmpty()
                  ? "the SSH private key needs a passphrase"
                  : "the passphrase of the SSH private key is wrong");
    }
  }

  static IOException refused(String message) {
    return Fault.because(Reason.TUNNEL_LOGIN, new IOException(message));
  }

  private static SecretKeySpec randomKey() {
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    return new SecretKeySpec(random, ALGORITHM);
  }

  @Override
  public String toString() {
    return "SshLogin[hidden]";
  }
}
