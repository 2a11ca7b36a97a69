package io.rockpool.internal.pgjdbc;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.net.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Properties;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The {@code socketFactory} that pgjdbc makes by name for each login. It gets its sockets from the
 * {@link Transport}.
 */
public final class TransportSocketFactory extends SocketFactory {
  private static final String TRANSPORT = "rockpool.transport";

  private final Transport transport;

  public TransportSocketFactory(Properties properties) {
    transport = transportIn(properties);
  }

  static Transport transportIn(Properties properties) {
    return (Transport) requireNonNull(properties.get(TRANSPORT));
  }

  static void install(Properties properties, Transport transport) {
    properties.setProperty("socketFactory", TransportSocketFactory.class.getName());
    properties.put(TRANSPORT, transport);
  }

  /**
   * The socket is already connected, so pgjdbc looks up no name and dials no address of its own.
   */
  @Override
  public Socket createSocket() throws IOException {
    return transport.dial();
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    return createSocket();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    return createSocket();
  }

  @Override
  public Socket createSocket(String host, int port, @Nullable InetAddress from, int fromPort)
      throws IOException {
    return createSocket();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, @Nullable InetAddress from, int fromPort)
      throws IOException {
    return createSocket();
  }
}
