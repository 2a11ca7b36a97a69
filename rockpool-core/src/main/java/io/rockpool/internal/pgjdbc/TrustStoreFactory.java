package io.rockpool.internal.pgjdbc;

import java.security.GeneralSecurityException;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import org.postgresql.ssl.WrappedFactory;

/**
 * TLS with the JVM's trust store and no client certificate. pgjdbc's own DefaultJavaSSLFactory
 * would also offer the JVM's key store to whichever server a string names. pgjdbc instantiates this
 * class by name.
 */
public final class TrustStoreFactory extends WrappedFactory {
  public TrustStoreFactory() throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(new KeyManager[0], null, null);
    factory = context.getSocketFactory();
  }
}
