package io.rockpool.fleet;

import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.SocketFactory;

/** An application's own {@code socketFactory}, which records its sockets by its argument. */
public final class CountingSockets extends SocketFactory {
  static final Map<String, List<Socket>> MADE = new ConcurrentHashMap<>();

  private final List<Socket> made;

  public CountingSockets(String argument) {
    made = MADE.computeIfAbsent(argument, key -> new CopyOnWriteArrayList<>());
  }

  @Override
  public Socket createSocket() {
    Socket socket = new Socket();
    made.add(socket);
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress from, int fromPort) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress from, int fromPort) {
    throw new UnsupportedOperationException();
  }
}
