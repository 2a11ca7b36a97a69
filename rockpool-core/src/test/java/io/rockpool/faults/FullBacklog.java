package io.rockpool.faults;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;

/** A loopback port that drops handshakes, as a firewall does: nobody accepts, and it is full. */
final class FullBacklog implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final List<Socket> queued = new ArrayList<>();

  FullBacklog() throws IOException {
    try {
      while (queued.size() < 10) {
        Socket socket = new Socket();
        queued.add(socket);
        socket.connect(listener.getLocalSocketAddress(), 100);
      }
    } catch (SocketTimeoutException full) {
      return;
    } catch (IOException refused) {
      // Some systems refuse where Linux drops.
    }
    close();
    assumeTrue(false, "this system does not drop handshakes");
  }

  int port() {
    return listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    for (Socket socket : queued) {
      socket.close();
    }
    listener.close();
  }
}
