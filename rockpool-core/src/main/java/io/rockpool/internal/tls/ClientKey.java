package io.rockpool.internal.tls;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.sql.SQLException;
import java.util.List;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Offers one certificate to whichever server asks, as libpq does. The connection keeps its key
 * manager, so this one lets go of the key when the login is over.
 */
final class ClientKey extends X509ExtendedKeyManager {
  private static final String ALIAS = "client";

  private final List<X509Certificate> chain;
  private volatile @Nullable PrivateKey key;

  /** Whether a server has asked for the certificate. */
  volatile boolean offered;

  ClientKey(String certificatePem, String keyPem, String password) throws SQLException {
    chain = Pem.certificates("the client certificate", certificatePem);
    X509Certificate own = chain.get(0);
    key = PrivateKeys.fromPem(keyPem, password, own.getPublicKey());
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
