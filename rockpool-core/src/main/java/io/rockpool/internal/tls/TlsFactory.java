package io.rockpool.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Certificates;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.ServiceFile;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.CallbackHandler;
import javax.security.auth.callback.PasswordCallback;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.SocketFactoryFactory;
import org.postgresql.jdbc.SslMode;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.util.ObjectFactory;

/**
 * The certificates of one login, from memory or from files. They are read before anything is
 * dialled, and travel in the login's properties. It stands in for pgjdbc's own factory, which reads
 * only files, and fewer kinds of key.
 */
public final class TlsFactory {
  private static final String PROPERTY = "rockpool.tls";

  private final @Nullable ClientKey key;
  private final TrustManager trust;

  private TlsFactory(@Nullable ClientKey key, TrustManager trust) {
    this.key = key;
    this.trust = trust;
  }

  /**
   * Reads the certificates into the properties, unless they name a factory of the application's.
   *
   * @param added the application's driver properties
   * @throws SQLException 22023, naming the certificate or key that cannot be used
   */
  public static void install(
      Properties properties, Access access, Policy policy, Map<String, String> added)
      throws SQLException {
    boolean uploaded = !access.certificates().equals(Certificates.NONE);
    boolean hasKeyFile = !properties.getProperty("sslkey", "").isEmpty();
    SslMode mode = SslMode.of(properties);
    if (mode == SslMode.DISABLE) {
      if (uploaded) {
        throw Pem.invalid("a certificate needs TLS, but the string has sslmode=disable");
      }
      return;
    } else if ((uploaded || hasKeyFile) && !mode.requireEncryption()) {
      // Otherwise a server could decline TLS, and the login would succeed without the certificate.
      properties.setProperty("sslmode", "require");
    }
    if (access.sslPassword() != null) {
      properties.putIfAbsent("sslpassword", access.sslPassword());
    }
    String named = properties.getProperty("sslfactory");
    boolean system = Policy.JVM_TRUST_FACTORY.equals(named);
    boolean jvmKeys =
        policy.allowsAmbientCredentials()
            || policy.trusts("sslfactory")
            || added.containsKey("sslfactory");
    if (named != null && !system && uploaded) {
      throw Pem.invalid("a custom sslfactory would ignore the certificates that were given");
    } else if (named != null && (!system || (jvmKeys && !uploaded && !hasKeyFile))) {
      return;
    }
    String password = password(properties);
    properties.remove("sslpassword");
    String root = access.certificates().root();
    String file = properties.getProperty("sslrootcert");
    TrustManager trust;
    if (root != null) {
      String what = "the root certificate";
      trust = new ServerTrust(what, Uploads.certificates(what, root, password));
    } else if (!system && !mode.verifyCertificate()) {
      trust = new NonValidatingFactory.NonValidatingTM();
    } else if (!system && file != null) {
      boolean own =
          access.target().isTrusted()
              || policy.trusts("sslrootcert")
              || added.containsKey("sslrootcert");
      trust = new ServerTrust("sslrootcert, if that file can be read", roots(file, password, own));
    } else {
      trust = defaultTrust(properties, !system && policy.lendsDefaultRoot(access.target()));
    }
    properties.put(PROPERTY, new TlsFactory(key(properties, access, password), trust));
  }

  /** A stranger's string must fail alike, and at the same point, whatever is at its path. */
  private static List<X509Certificate> roots(String file, String password, boolean own)
      throws SQLException {
    try {
      return Uploads.certificates("sslrootcert", read("sslrootcert", file), password);
    } catch (SQLException e) {
      if (own) {
        throw e;
      }
      return List.of();
    }
  }

  private static TrustManager defaultTrust(Properties properties, boolean useFile)
      throws SQLException {
    String name = "the authorities that are trusted by default";
    String file = defaultFile("root.crt");
    if (useFile && new File(file).exists()) {
      return new ServerTrust(name, roots(file, "", true));
    }
    // A public authority signs anybody's certificate, so only the name tells the server's apart.
    properties.replace("sslmode", "verify-ca", "verify-full");
    return new ServerTrust(name, null);
  }

  private static @Nullable ClientKey key(Properties properties, Access access, String password)
      throws SQLException {
    Certificates given = access.certificates();
    if (given.client() != null && given.key() != null) {
      return new ClientKey(given.client(), given.key(), password);
    }
    String keyFile = properties.getProperty("sslkey", defaultFile("postgresql.pk8"));
    String certificate = properties.getProperty("sslcert", defaultFile("postgresql.crt"));
    boolean named = properties.containsKey("sslkey");
    if (keyFile.isEmpty()) {
      return null;
    }
    try {
      String key = read("sslkey", keyFile);
      boolean apart = !certificate.isEmpty() && !Uploads.isStore(key);
      return new ClientKey(apart ? read("sslcert", certificate) : key, key, password);
    } catch (SQLException e) {
      if (named) {
        throw e;
      }
      // Most servers want no certificate, so a fault in the default files must not stop a login.
      return null;
    }
  }

  private static String password(Properties properties) throws SQLException {
    String handler = properties.getProperty("sslpasswordcallback");
    if (handler == null || properties.getProperty("sslkey", "default").isEmpty()) {
      return properties.getProperty("sslpassword", "");
    }
    PasswordCallback asked = new PasswordCallback("Enter SSL password: ", false);
    try {
      ObjectFactory.instantiate(CallbackHandler.class, handler, properties, false, null)
          .handle(new Callback[] {asked});
      return asked.getPassword() == null ? "" : new String(asked.getPassword());
    } catch (Exception e) {
      throw (SQLException) Pem.invalid("sslpasswordcallback failed").initCause(e);
    }
  }

  private static String defaultFile(String name) {
    return ServiceFile.usersFile(".postgresql/" + name, name).toString();
  }

  /** Returns the file's bytes, one to a character. */
  private static String read(String parameter, String path) throws SQLException {
    File file = new File(path);
    try {
      // No deadline ends the reading of a pipe, or of some files under /proc, whose length is 0.
      if (file.isFile() && file.length() > 0 && file.length() < Certificates.MAX_BYTES) {
        return new String(Files.readAllBytes(file.toPath()), ISO_8859_1);
      }
    } catch (IOException e) {
      // The message below covers it.
    }
    throw Pem.invalid("the file for " + parameter + " is missing, empty, unreadable or over 1 MiB");
  }

  /** Returns the factory for one handshake: ours, or else the one that the properties name. */
  public static SSLSocketFactory of(Properties properties)
      throws SQLException, GeneralSecurityException {
    if (!(properties.get(PROPERTY) instanceof TlsFactory own)) {
      return SocketFactoryFactory.getSslSocketFactory(properties);
    }
    SSLContext context = SSLContext.getInstance("TLS");
    KeyManager[] keys = own.key == null ? new KeyManager[0] : new KeyManager[] {own.key};
    context.init(keys, new TrustManager[] {own.trust}, null);
    return context.getSocketFactory();
  }

  public static boolean offeredClientKey(Properties properties) {
    return properties.get(PROPERTY) instanceof TlsFactory own && own.key != null && own.key.offered;
  }

  /** To be called when the login is over, so that the connection keeps no private key. */
  public static void forgetClientKey(Properties properties) {
    if (properties.get(PROPERTY) instanceof TlsFactory own && own.key != null) {
      own.key.forget();
    }
  }
}
