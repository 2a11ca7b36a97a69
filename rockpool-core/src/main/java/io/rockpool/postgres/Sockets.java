package io.rockpool.postgres;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Properties;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/** The {@code socketFactory} that pgjdbc makes by name for each login. It leads to the line. */
public final class Sockets extends SocketFactory {
  private static final String LINE = "rockpool.line";

  private final Line line;

  public Sockets(Properties properties) {
    line = (Line) requireNonNull(properties.get(LINE));
  }

  static void install(Properties properties, Line line) {
    properties.setProperty("socketFactory", Sockets.class.getName());
    properties.put(LINE, line);
  }

  /** Already connected, so pgjdbc looks up no name and dials no address of its own. */
  @Override
  public Socket createSocket() throws IOException {
    return line.dial();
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
