package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.GuardedTlsSocket;
import io.rockpool.internal.net.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Properties;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.SocketFactoryFactory;
import org.postgresql.ssl.LibPQFactory;
import org.postgresql.util.PSQLException;

/**
 * The {@code sslfactory} that pgjdbc makes by name for each handshake. It leaves TLS to the factory
 * that the login named, and puts the transport's guard on top.
 */
public final class TransportTlsFactory extends SSLSocketFactory {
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
      SSLSocketFactory factory = SocketFactoryFactory.getSslSocketFactory(properties);
      return new Tls(
          (SSLSocket) factory.createSocket(plain, host, port, autoClose), transport, factory);
    } catch (PSQLException e) {
      throw new SSLException(e.getMessage(), e);
    }
  }

  private static final class Tls extends GuardedTlsSocket {
    private final Transport transport;
    private final @Nullable LibPQFactory keys;

    Tls(SSLSocket tls, Transport transport, SSLSocketFactory factory) throws IOException {
      super(tls, transport);
      this.transport = transport;
      this.keys = factory instanceof LibPQFactory libpq ? libpq : null;
    }

    @Override
    public void startHandshake() throws IOException {
      super.startHandshake();
      transport.tlsVersion = getSession().getProtocol();
      try {
        // pgjdbc asks its own factory for this, and no longer recognises it behind ours.
        if (keys != null) {
          keys.throwKeyManagerException();
        }
      } catch (PSQLException e) {
        throw new SSLException(e.getMessage(), e);
      }
    }
  }

  @Override
  public String[] getDefaultCipherSuites() {
    throw unused();
  }

  @Override
  public String[] getSupportedCipherSuites() {
    throw unused();
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw unused();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw unused();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress from, int fromPort) {
    throw unused();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress from, int fromPort) {
    throw unused();
  }

  private static UnsupportedOperationException unused() {
    return new UnsupportedOperationException("pgjdbc only layers TLS over a connected socket");
  }
}
