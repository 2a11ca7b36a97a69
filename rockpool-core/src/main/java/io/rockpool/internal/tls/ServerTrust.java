package io.rockpool.internal.tls;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.ManagerFactoryParameters;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Checks a server's certificate, and says which root certificate it failed against. */
final class ServerTrust implements X509TrustManager {
  private final String roots;
  private final X509TrustManager checker;

  private ServerTrust(String roots, @Nullable ManagerFactoryParameters anchors)
      throws GeneralSecurityException {
    this.roots = roots;
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(
            anchors == null ? TrustManagerFactory.getDefaultAlgorithm() : "PKIX");
    if (anchors == null) {
      factory.init((KeyStore) null);
    } else {
      factory.init(anchors);
    }
    checker = (X509TrustManager) factory.getTrustManagers()[0];
  }

  static ServerTrust ofJvm() throws GeneralSecurityException {
    return new ServerTrust("the JVM's trust store", null);
  }

  static ServerTrust of(String what, Collection<? extends Certificate> certificates)
      throws GeneralSecurityException {
    Set<TrustAnchor> anchors = new HashSet<>();
    certificates.forEach(each -> anchors.add(new TrustAnchor((X509Certificate) each, null)));
    PKIXBuilderParameters parameters = new PKIXBuilderParameters(anchors, null);
    // The JVM's own trust managers read this property too.
    parameters.setRevocationEnabled(Boolean.getBoolean("com.sun.net.ssl.checkRevocation"));
    return new ServerTrust(what, new CertPathTrustManagerParameters(parameters));
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    try {
      checker.checkServerTrusted(chain, authType);
    } catch (CertificateException e) {
      throw new CertificateException(
          "the server's certificate cannot be verified against " + roots + ": " + e.getMessage(),
          e);
    }
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    checker.checkClientTrusted(chain, authType);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return checker.getAcceptedIssuers();
  }
}
