package io.rockpool.internal.net;

import io.rockpool.ConnectionReport.Step;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Errors;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.TunnelAccess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * Opens the sockets of one physical connection: over TCP, to a Unix socket, through a tunnel or
 * from the application's own factory. A cancel goes the way that the login went.
 *
 * <p>Only the thread that logs in changes it. Any thread may {@link #abort}.
 */
public final class Dialer {
  private final Address address;
  private final Properties options = new Properties();
  private final @Nullable SocketFactory custom;

  // These describe the latest attempt to log in.
  private Sockets sockets = Socket::new;
  private @Nullable SocketAddress dialled;
  private volatile @Nullable Socket connecting;

  /** Makes sockets, which are not connected unless the application's factory connects them. */
  private interface Sockets {
    Socket create() throws IOException;
  }

  /** Copies the properties that concern sockets. {@code custom} is the string's socket factory. */
  public Dialer(Address address, Properties properties, @Nullable SocketFactory custom) {
    this.address = address;
    this.custom = custom;
    // With these defaults, a host that has vanished is noticed after two minutes.
    Map.of(
            "keepalives_idle",
            "60",
            "keepalives_interval",
            "10",
            "keepalives_count",
            "6",
            "localSocketAddress",
            "")
        .forEach(
            (name, fallback) -> options.setProperty(name, properties.getProperty(name, fallback)));
  }

  /** Whether the string chose how to dial, so that a failure may be its alone. */
  boolean isCustom() {
    return custom != null || !options.getProperty("localSocketAddress").isEmpty();
  }

  Socket dialToLogIn(Transport transport, Policy policy, @Nullable TunnelAccess tunnel)
      throws IOException, SQLException {
    transport.step = Step.TCP;
    try {
      if (address.isUnixSocket()) {
        sockets = UnixSocket::new;
        dialled = UnixDomainSocketAddress.of(address.host() + "/.s.PGSQL." + address.port());
        return attempt(sockets.create(), transport, 1);
      } else if (tunnel != null) {
        return dialAny(
            tunnel.gateway().address(),
            transport,
            policy,
            Step.TUNNEL,
            (gateway, tries) -> {
              sockets = tunnel.sockets().apply(gateway)::get;
              dialled = InetSocketAddress.createUnresolved(address.host(), address.port());
              return attempt(sockets.create(), transport, tries);
            });
      }
      return dialDirectly(transport, policy);
    } catch (IOException | SQLException | RuntimeException e) {
      abort();
      throw e;
    } finally {
      connecting = null;
    }
  }

  private Socket dialDirectly(Transport transport, Policy policy) throws IOException, SQLException {
    sockets = (custom == null ? SocketFactory.getDefault() : custom)::createSocket;
    Socket first = sockets.create();
    connecting = first;
    if (first.isConnected()) {
      // The socket of a trusted factory may have no address.
      InetAddress peer = first.getInetAddress();
      if (peer != null) {
        policy.checkDialled(address, peer);
      } else if (policy.restrictsAddresses()) {
        throw Errors.refused(
            "its socketFactory hides the address that it dials, which the policy has to check");
      }
      return keepAlive(first);
    }
    return dialAny(
        address,
        transport,
        policy,
        Step.TCP,
        (server, tries) -> {
          dialled = server;
          return attempt(first.isClosed() ? sockets.create() : first, transport, tries);
        });
  }

  private interface Attempt {
    /** Connects by way of one address. {@code tries} counts it and those after it. */
    Socket dial(InetSocketAddress address, int tries) throws IOException;
  }

  /** Tries each address of the host that the policy allows. */
  private static Socket dialAny(
      Address host, Transport transport, Policy policy, Step step, Attempt attempt)
      throws IOException, SQLException {
    transport.step = Step.NAME;
    List<InetAddress> candidates = transport.network().resolver.resolve(host, policy, transport);
    transport.step = step;
    for (int i = 0; ; i++) {
      try {
        return attempt.dial(
            new InetSocketAddress(candidates.get(i), host.port()), candidates.size() - i);
      } catch (IOException e) {
        if (i == candidates.size() - 1) {
          throw e;
        }
      }
    }
  }

  private Socket attempt(Socket socket, Transport transport, int tries) throws IOException {
    connecting = socket;
    return keepAlive(connect(socket, Math.max(1, transport.millisLeft() / tries)));
  }

  Socket dialToCancel(int millis) throws IOException {
    Socket socket = sockets.create();
    return socket.isConnected() ? socket : connect(socket, millis);
  }

  private Socket connect(Socket socket, int millis) throws IOException {
    try {
      String local = options.getProperty("localSocketAddress");
      if (!local.isEmpty()) {
        socket.bind(new InetSocketAddress(local, 0));
      }
      socket.connect(dialled, millis);
      return socket;
    } catch (IOException | RuntimeException e) {
      Transport.closeQuietly(socket);
      throw e;
    }
  }

  /** Sets the timing of keepalives. pgjdbc turns them on or off, by {@code tcpKeepAlive}. */
  private Socket keepAlive(Socket socket) {
    set(socket, ExtendedSocketOptions.TCP_KEEPIDLE, "keepalives_idle");
    set(socket, ExtendedSocketOptions.TCP_KEEPINTERVAL, "keepalives_interval");
    set(socket, ExtendedSocketOptions.TCP_KEEPCOUNT, "keepalives_count");
    return socket;
  }

  private void set(Socket socket, SocketOption<Integer> option, String name) {
    int value = Integer.parseInt(options.getProperty(name));
    try {
      // As in libpq, zero keeps the system's default.
      if (value > 0) {
        socket.setOption(option, value);
      }
    } catch (IOException | UnsupportedOperationException e) {
      // libpq also ignores these settings where the system or the socket lacks them.
    }
  }

  /** Makes a connect that is under way fail. */
  void abort() {
    Transport.closeQuietly(connecting);
  }
}
