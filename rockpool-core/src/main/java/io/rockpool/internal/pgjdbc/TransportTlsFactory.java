package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.GuardedTlsSocket;
import io.rockpool.internal.net.Transport;
import io.rockpool.internal.tls.ServerTrust;
import io.rockpool.internal.tls.TlsFactory;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Properties;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import org.postgresql.jdbc.SslMode;
import org.postgresql.ssl.WrappedFactory;

/**
 * The {@code sslfactory} that pgjdbc makes by name for each handshake. It leaves TLS to the login's
 * own factory, and puts the transport's guard on top.
 */
public final class TransportTlsFactory extends WrappedFactory {
  private static final String WRAPPED = "rockpool.sslfactory";

  private final Properties properties = new Properties();

  public TransportTlsFactory(Properties given) {
    properties.putAll(given);
    properties.compute("sslfactory", (name, ours) -> given.get(WRAPPED));
  }

  static void install(Properties properties) {
    Object wrapped = properties.setProperty("sslfactory", TransportTlsFactory.class.getName());
    if (wrapped != null) {
      properties.put(WRAPPED, wrapped);
    }
  }

  @Override
  public Socket createSocket(Socket plain, String host, int port, boolean autoClose)
      throws IOException {
    Transport transport = TransportSocketFactory.transportIn(properties);
    transport.beginTls();
    try {
      factory = TlsFactory.of(properties);
      SSLSocket socket = (SSLSocket) factory.createSocket(plain, host, port, autoClose);
      // Java has only TLS 1.2 and 1.3, so the parser keeps a bound only if it excludes one of them.
      String onlyVersion =
          properties.getProperty(
              "ssl_min_protocol_version", properties.getProperty("ssl_max_protocol_version"));
      if (onlyVersion != null) {
        socket.setEnabledProtocols(new String[] {onlyVersion});
      }
      boolean checksName =
          SslMode.of(properties).verifyPeerName() && !properties.containsKey("sslhostnameverifier");
      return guarded(socket, transport, checksName ? host : "");
    } catch (SQLException | GeneralSecurityException e) {
      throw new SSLException(e.getMessage(), e);
    }
  }

  /** This is static because the connection keeps the socket, and must not keep the secrets. */
  private static Socket guarded(SSLSocket socket, Transport transport, String nameToCheck)
      throws IOException {
    return new GuardedTlsSocket(socket, transport) {
      @Override
      public void startHandshake() throws IOException {
        super.startHandshake();
        transport.tlsVersion = getSession().getProtocol();
        if (!nameToCheck.isEmpty()) {
          ServerTrust.checkName(nameToCheck, getSession());
        }
      }
    };
  }
}
