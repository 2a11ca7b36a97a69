package io.rockpool.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Certificates;
import io.rockpool.internal.target.Policy;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.sql.SQLException;
import java.util.Properties;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.security.auth.callback.CallbackHandler;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.SslMode;
import org.postgresql.ssl.LazyKeyManager;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.ssl.PKCS12KeyManager;
import org.postgresql.ssl.WrappedFactory;

/**
 * The {@code sslfactory} for what pgjdbc's own cannot do: certificates from memory, keys in libpq's
 * formats, the JVM's trust store with or without a client certificate, and a choice of TLS
 * versions. pgjdbc makes it by name, and it finds its context in the login's properties.
 */
public final class TlsFactory extends WrappedFactory {
  private static final String CONTEXT = "rockpool.sslContext";
  private static final String CLIENT_KEY = "rockpool.clientKey";

  private static final String KEY_PASSWORD = "rockpool.clientKeyPassword";

  private final @Nullable String onlyVersion;

  public TlsFactory(Properties properties) {
    factory = ((SSLContext) requireNonNull(properties.get(CONTEXT))).getSocketFactory();
    onlyVersion = onlyVersion(properties);
  }

  /**
   * Reads the certificates and makes this the login's factory, unless pgjdbc's own will do.
   *
   * @param jvmKeys whether the login may offer the JVM's key store, as DefaultJavaSSLFactory does
   * @throws SQLException 22023, naming the certificate or key that cannot be used
   */
  public static void install(Properties properties, Access access, boolean jvmKeys)
      throws SQLException {
    Certificates given = access.certificates();
    String named = properties.getProperty("sslfactory");
    boolean system = Policy.JVM_TRUST_FACTORY.equals(named);
    boolean beyondDriver = !given.equals(Certificates.NONE) || onlyVersion(properties) != null;
    if (named != null && !system) {
      if (beyondDriver) {
        throw Pem.invalid(
            "a custom sslfactory would ignore the certificates and TLS versions that were given");
      }
      return;
    }
    String keyFile = properties.getProperty("sslkey", "");
    boolean needed =
        beyondDriver
            || (system
                ? !jvmKeys || !keyFile.isEmpty()
                : isPem(keyFile) && !properties.containsKey("sslpasswordcallback"));
    if (!needed || SslMode.of(properties) == SslMode.DISABLE) {
      return;
    }
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          keys(properties, access),
          new TrustManager[] {trust(properties, given.root(), system)},
          null);
      properties.put(CONTEXT, context);
      properties.setProperty("sslfactory", TlsFactory.class.getName());
    } catch (GeneralSecurityException e) {
      throw Pem.invalid("the root certificates cannot be used: " + e.getMessage());
    }
  }

  public static boolean offeredClientKey(Properties properties) {
    return properties.get(CLIENT_KEY) instanceof ClientKey key && key.offered;
  }

  /** To be called when the login is over, so that the connection keeps no private key. */
  public static void forgetClientKey(Properties properties) {
    if (properties.get(CLIENT_KEY) instanceof ClientKey key) {
      key.forget();
    }
    if (properties.get(KEY_PASSWORD) instanceof KeyPassword password) {
      password.wipe();
    }
  }

  private static KeyManager[] keys(Properties properties, Access access) throws SQLException {
    String password =
        properties.getProperty("sslpassword", requireNonNullElse(access.sslPassword(), ""));
    String keyFile = properties.getProperty("sslkey", "");
    String certificateFile = properties.getProperty("sslcert", "");
    String certificate = access.certificates().client();
    String key = access.certificates().key();
    KeyManager manager;
    if (certificate != null && key != null) {
      manager = new ClientKey(certificate, key, password);
    } else if (keyFile.isEmpty()) {
      return new KeyManager[0];
    } else if (isPem(keyFile)) {
      certificate = text("sslcert", certificateFile.isEmpty() ? keyFile : certificateFile);
      manager = new ClientKey(certificate, text("sslkey", keyFile), password);
    } else if (keyFile.matches("(?i).*\\.(p12|pfx)")) {
      manager = new PKCS12KeyManager(keyFile, handler(properties, password));
    } else {
      manager = new LazyKeyManager(certificateFile, keyFile, handler(properties, password), false);
    }
    properties.put(CLIENT_KEY, manager);
    return new KeyManager[] {manager};
  }

  private static CallbackHandler handler(Properties properties, String password) {
    KeyPassword handler = new KeyPassword(password.toCharArray());
    properties.put(KEY_PASSWORD, handler);
    return handler;
  }

  private static TrustManager trust(Properties properties, @Nullable String root, boolean system)
      throws SQLException, GeneralSecurityException {
    if (root != null) {
      return ServerTrust.of("the root certificate", Pem.certificates("the root certificate", root));
    } else if (system) {
      return ServerTrust.ofJvm();
    } else if (!SslMode.of(properties).verifyCertificate()) {
      return new NonValidatingFactory.NonValidatingTM();
    }
    String file = properties.getProperty("sslrootcert", defaultRootFile());
    InputStream bytes = new ByteArrayInputStream(text("sslrootcert", file).getBytes(ISO_8859_1));
    return ServerTrust.of(
        "sslrootcert", CertificateFactory.getInstance("X.509").generateCertificates(bytes));
  }

  private static String defaultRootFile() {
    String windows = System.getenv("APPDATA");
    return windows == null
        ? System.getProperty("user.home") + "/.postgresql/root.crt"
        : windows + "/postgresql/root.crt";
  }

  /** Java has only TLS 1.2 and 1.3, so the parser keeps a bound only if it excludes one of them. */
  private static @Nullable String onlyVersion(Properties properties) {
    return properties.getProperty(
        "ssl_min_protocol_version", properties.getProperty("ssl_max_protocol_version"));
  }

  private static boolean isPem(String keyFile) throws SQLException {
    return new File(keyFile).isFile() && text("sslkey", keyFile).contains(Pem.BEGIN);
  }

  /** Returns the file's bytes, one to a character. */
  private static String text(String parameter, String file) throws SQLException {
    try (InputStream in = new FileInputStream(file)) {
      return new String(in.readNBytes(Certificates.MAX_BYTES), ISO_8859_1);
    } catch (IOException e) {
      throw Pem.invalid("the file for " + parameter + " is missing or cannot be read");
    }
  }

  @Override
  public Socket createSocket(Socket plain, String host, int port, boolean autoClose)
      throws IOException {
    SSLSocket socket = (SSLSocket) super.createSocket(plain, host, port, autoClose);
    if (onlyVersion != null) {
      socket.setEnabledProtocols(new String[] {onlyVersion});
    }
    return socket;
  }
}
