package io.rockpool.internal.tls;

import static java.util.Objects.requireNonNullElse;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.target.Fault;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.StringJoiner;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;
import org.postgresql.ssl.PGjdbcHostnameVerifier;

/** Checks a server's certificate, and says what is wrong with it in its owner's terms. */
public final class ServerTrust implements X509TrustManager {
  private final String rootsName;
  private final @Nullable List<X509Certificate> roots;

  /** Null roots stand for the JVM's trust store. With no roots, every server fails. */
  ServerTrust(String rootsName, @Nullable List<X509Certificate> roots) {
    this.rootsName = rootsName;
    this.roots = roots;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    try {
      checker().checkServerTrusted(chain, authType);
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      Instant from = chain[0].getNotBefore().toInstant();
      Instant to = chain[0].getNotAfter().toInstant();
      boolean expired = Instant.now().isBefore(from) || Instant.now().isAfter(to);
      String problem =
          expired
              ? " is valid only from " + from + " to " + to
              : ", issued by %s, cannot be verified against %s"
                  .formatted(chain[0].getIssuerX500Principal(), rootsName);
      throw Fault.because(
          expired ? Reason.SERVER_CERTIFICATE_EXPIRED : Reason.SERVER_CERTIFICATE_UNTRUSTED,
          new CertificateException("the server's certificate" + problem, e));
    }
  }

  private X509TrustManager checker() throws GeneralSecurityException, IOException {
    KeyStore store = null;
    if (roots != null) {
      store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (X509Certificate root : roots) {
        store.setCertificateEntry("root" + store.size(), root);
      }
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return (X509TrustManager) factory.getTrustManagers()[0];
  }

  /** Judges the name as pgjdbc is about to, whose own error would not say what names there are. */
  public static void checkName(String host, SSLSession session) throws SSLPeerUnverifiedException {
    if (!PGjdbcHostnameVerifier.INSTANCE.verify(host, session)) {
      X509Certificate own = (X509Certificate) session.getPeerCertificates()[0];
      throw Fault.because(
          Reason.SERVER_NAME_MISMATCH,
          new SSLPeerUnverifiedException(
              "the host %s could not be verified, as the server's certificate is for %s"
                  .formatted(host, namesIn(own))));
    }
  }

  private static String namesIn(X509Certificate certificate) {
    StringJoiner names = new StringJoiner(", ");
    try {
      requireNonNullElse(certificate.getSubjectAlternativeNames(), List.<List<?>>of()).stream()
          .filter(name -> name.get(1) instanceof String)
          .forEach(name -> names.add((String) name.get(1)));
    } catch (CertificateException e) {
      // The subject is then the only name.
    }
    return names.setEmptyValue(certificate.getSubjectX500Principal().toString()).toString();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw new CertificateException("This side is the client");
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return roots == null ? new X509Certificate[0] : roots.toArray(X509Certificate[]::new);
  }
}
