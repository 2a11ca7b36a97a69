package io.rockpool.internal.tls;

import static io.rockpool.internal.tls.Pem.invalid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Reads certificates from PEM text, or from DER or PKCS#12 with one byte to a character. */
final class Uploads {
  private Uploads() {}

  /** Both binary formats start with a DER sequence. */
  static boolean isBinary(String content) {
    return content.charAt(0) == Der.SEQUENCE && !content.contains(Pem.BEGIN);
  }

  /** In PKCS#12, the version 3 follows the sequence's length, which takes one to four bytes. */
  static boolean isStore(String content) {
    int version = content.indexOf("\2\1\3");
    return isBinary(content) && version >= 2 && version <= 5;
  }

  /** Returns every certificate in order. The result is never empty. */
  static List<X509Certificate> certificates(String what, String content, String password)
      throws SQLException {
    List<Certificate> found = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      if (isStore(content)) {
        KeyStore store = store(what, content, password);
        for (String alias : Collections.list(store.aliases())) {
          Certificate[] chain = store.getCertificateChain(alias);
          found.addAll(chain == null ? List.of(store.getCertificate(alias)) : List.of(chain));
        }
      } else if (isBinary(content)) {
        found.addAll(factory.generateCertificates(new ByteArrayInputStream(bytes(content))));
      } else {
        for (Pem block : Pem.blocks(what, content)) {
          if (block.label().endsWith("CERTIFICATE")) {
            found.add(factory.generateCertificate(new ByteArrayInputStream(block.bytes())));
          }
        }
      }
    } catch (GeneralSecurityException | RuntimeException e) {
      throw invalid(
          what + " is damaged: certificate " + (found.size() + 1) + " in it cannot be read");
    }
    if (found.isEmpty()) {
      throw invalid(what + " has no certificate in it; is it a key or a signing request?");
    }
    return found.stream().map(X509Certificate.class::cast).toList();
  }

  static KeyStore store(String what, String content, String password) throws SQLException {
    PrivateKeys.checkIterations(what, bytes(content));
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(new ByteArrayInputStream(bytes(content)), password.toCharArray());
      return store;
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      if (password.chars().anyMatch(c -> c > '~')) {
        throw invalid("the password of " + what + " is wrong, or this Java needs one in ASCII");
      }
      throw invalid(
          e.getCause() instanceof UnrecoverableKeyException
              ? "the password of " + what + " is wrong or missing"
              : what + " is damaged");
    }
  }

  static byte[] bytes(String content) {
    return content.getBytes(ISO_8859_1);
  }
}
