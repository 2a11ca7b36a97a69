package io.rockpool.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.Background;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A SOCKS5 proxy that records what it is asked for, and always connects to one loopback port. */
final class SocksProxy implements AutoCloseable {
  final List<String> requests = new CopyOnWriteArrayList<>();
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

  SocksProxy(int targetPort, String user, String password) throws IOException {
    Background.run(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Background.run(() -> serve(client, targetPort, user + ":" + password));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  private Void serve(Socket client, int targetPort, String login) throws Exception {
    try (client) {
      client.setTcpNoDelay(true);
      DataInputStream in = new DataInputStream(client.getInputStream());
      OutputStream out = client.getOutputStream();
      in.skipNBytes(1);
      boolean offersPassword = text(in).contains("\2");
      out.write(new byte[] {5, (byte) (offersPassword ? 2 : 255)});
      in.skipNBytes(1);
      boolean admitted = login.equals(text(in) + ":" + text(in));
      out.write(new byte[] {1, (byte) (admitted ? 0 : 1)});
      in.skipNBytes(3);
      int type = in.read();
      String host =
          type == 3
              ? text(in)
              : InetAddress.getByAddress(in.readNBytes(type == 1 ? 4 : 16)).getHostAddress();
      requests.add(host + ":" + in.readUnsignedShort());
      try (Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
        server.setTcpNoDelay(true);
        out.write(new byte[] {5, 0, 0, 3, 2, 'm', 'e', 0, 0});
        Background.run(
            () -> {
              in.transferTo(server.getOutputStream());
              server.shutdownOutput();
              return null;
            });
        server.getInputStream().transferTo(out);
      }
    }
    return null;
  }

  private static String text(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readUnsignedByte()), UTF_8);
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
