package io.rockpool.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Fault;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;

/**
 * Makes sockets that connect through a SOCKS5 proxy (RFC 1928), with a password if there is one
 * (RFC 1929). The JDK's own client takes passwords only from the JVM's single Authenticator.
 */
public final class Socks5Sockets {
  public static final int MAX_FIELD_BYTES = 255;

  private static final int VERSION = 5;
  private static final int NO_AUTHENTICATION = 0;
  private static final int PASSWORD = 2;
  private static final int CONNECT = 1;
  private static final int IPV4 = 1;
  private static final int NAME = 3;
  private static final int IPV6 = 4;

  private final InetSocketAddress proxy;
  private final byte[] user;

  /** This stays with the connection, because each cancel has to log in to the proxy again. */
  private final byte[] password;

  /** An empty user means that the proxy asks for none. */
  public Socks5Sockets(InetSocketAddress proxy, String user, String password) {
    this.proxy = proxy;
    this.user = user.getBytes(UTF_8);
    this.password = password.getBytes(UTF_8);
  }

  public Socket createSocket() {
    return new ProxiedSocket();
  }

  private final class ProxiedSocket extends Socket {
    private long deadline;

    ProxiedSocket() {
      super(Proxy.NO_PROXY);
    }

    @Override
    public void connect(SocketAddress server, int millis) throws IOException {
      deadline = System.nanoTime() + MILLISECONDS.toNanos(millis == 0 ? Integer.MAX_VALUE : millis);
      try {
        super.connect(proxy, millis);
      } catch (ConnectException e) {
        throw (IOException) new ConnectException("the SOCKS proxy cannot be reached").initCause(e);
      }
      logIn();
      try {
        request((InetSocketAddress) server);
      } catch (IOException e) {
        throw Fault.because(Reason.TUNNEL_FORWARDING, e);
      }
      setSoTimeout(0);
    }

    private void logIn() throws IOException {
      getOutputStream()
          .write(
              user.length == 0
                  ? new byte[] {VERSION, 1, NO_AUTHENTICATION}
                  : new byte[] {VERSION, 2, NO_AUTHENTICATION, PASSWORD});
      expectVersion();
      int method = receive();
      if (method == PASSWORD && user.length > 0) {
        ByteBuffer login = ByteBuffer.allocate(3 + user.length + password.length);
        login
            .put((byte) 1)
            .put((byte) user.length)
            .put(user)
            .put((byte) password.length)
            .put(password);
        getOutputStream().write(login.array());
        skip(1);
        if (receive() != 0) {
          throw Fault.because(
              Reason.TUNNEL_LOGIN,
              new IOException("the SOCKS proxy refused the user or the password"));
        }
      } else if (method != NO_AUTHENTICATION) {
        throw Fault.because(
            Reason.TUNNEL_LOGIN,
            new IOException(
                user.length == 0
                    ? "the SOCKS proxy wants a user and a password"
                    : "the SOCKS proxy accepts no password"));
      }
    }

    private void request(InetSocketAddress server) throws IOException {
      ByteBuffer request =
          ByteBuffer.allocate(7 + MAX_FIELD_BYTES).put(new byte[] {VERSION, CONNECT, 0});
      InetAddress literal = Address.literal(server.getHostString());
      if (literal == null) {
        byte[] name = server.getHostString().getBytes(UTF_8);
        request.put((byte) NAME).put((byte) name.length).put(name);
      } else {
        request
            .put((byte) (literal instanceof Inet4Address ? IPV4 : IPV6))
            .put(literal.getAddress());
      }
      request.putShort((short) server.getPort());
      getOutputStream().write(request.array(), 0, request.position());

      expectVersion();
      switch (receive()) {
        case 0 -> {}
        case 2 -> throw new IOException("the SOCKS proxy's rules forbid this host or port");
        case 3, 4, 6 -> throw new ConnectException("the SOCKS proxy cannot find or reach it");
        case 5 -> throw new ConnectException("it refused the SOCKS proxy's connection");
        default -> throw new IOException("the SOCKS proxy could not connect to it");
      }
      // The rest is a reserved byte, and the address and port from which the proxy connected.
      skip(1);
      int type = receive();
      skip((type == NAME ? receive() : type == IPV6 ? 16 : 4) + 2);
    }

    private void expectVersion() throws IOException {
      if (receive() != VERSION) {
        throw new ProtocolException("the proxy does not speak SOCKS5");
      }
    }

    private void skip(int bytes) throws IOException {
      for (int i = 0; i < bytes; i++) {
        receive();
      }
    }

    private int receive() throws IOException {
      int millis = Transport.millisUntil(deadline);
      if (millis == 0) {
        throw new SocketTimeoutException("The SOCKS proxy did not answer in time");
      }
      setSoTimeout(millis);
      int next = getInputStream().read();
      if (next < 0) {
        throw new IOException("the SOCKS proxy closed the connection");
      }
      return next;
    }
  }
}
