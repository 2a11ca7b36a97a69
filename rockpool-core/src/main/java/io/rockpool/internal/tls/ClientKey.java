package io.rockpool.internal.tls;

import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Offers one certificate to whichever server asks, as libpq does. The connection keeps its key
 * manager, so this one lets go of the key when the login is over.
 */
final class ClientKey extends X509ExtendedKeyManager {
  private static final String ALIAS = "client";
  private static final String WHAT = "the client certificate";

  private final List<X509Certificate> chain;
  private volatile @Nullable PrivateKey key;

  /** Whether a server has asked for the certificate. */
  volatile boolean offered;

  /** A PKCS#12 file as the key brings its own certificates. */
  ClientKey(String certificate, String keyContent, String password) throws SQLException {
    if (Uploads.isStore(keyContent)) {
      KeyStore.PrivateKeyEntry entry = firstKey(keyContent, password);
      chain = Stream.of(entry.getCertificateChain()).map(X509Certificate.class::cast).toList();
      key = entry.getPrivateKey();
    } else {
      chain = Uploads.certificates(WHAT, certificate, password);
      key = PrivateKeys.read(keyContent, password, chain.get(0).getPublicKey());
    }
    X509Certificate own = chain.get(0);
    try {
      own.checkValidity();
    } catch (CertificateException e) {
      throw Pem.invalid(
          "the client certificate is valid only from "
              + own.getNotBefore().toInstant()
              + " to "
              + own.getNotAfter().toInstant());
    }
  }

  private static KeyStore.PrivateKeyEntry firstKey(String content, String password)
      throws SQLException {
    KeyStore store = Uploads.store(WHAT, content, password);
    try {
      for (String alias : Collections.list(store.aliases())) {
        if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
          return (KeyStore.PrivateKeyEntry)
              store.getEntry(alias, new KeyStore.PasswordProtection(password.toCharArray()));
        }
      }
    } catch (GeneralSecurityException | RuntimeException e) {
      // The message below covers a key with a password of its own, too.
    }
    throw Pem.invalid(WHAT + " has no key with a certificate that this password opens");
  }

  void forget() {
    key = null;
  }

  @Override
  public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
    return List.of(types).contains(chain.get(0).getPublicKey().getAlgorithm()) ? ALIAS : null;
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return chain.toArray(X509Certificate[]::new);
  }

  @Override
  public @Nullable PrivateKey getPrivateKey(String alias) {
    offered = true;
    return key;
  }

  @Override
  public String[] getClientAliases(String type, Principal[] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public String[] getServerAliases(String type, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
    return null;
  }
}
