package io.rockpool;

import io.rockpool.internal.registry.Socks5Tunnel;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.function.Supplier;

/**
 * A way to a database through a gateway, for {@code ConnectionString.withTunnel}. Use {@link
 * #socks5}, or {@code SshTunnel} from the {@code rockpool-ssh} module.
 *
 * <p>The registry resolves the gateway's name and applies its policy to that address. The gateway
 * resolves the database's name, and TLS is verified against that name, end to end.
 *
 * <p>A tunnel is an immutable value that holds secrets, so keep it as you would a password. Its
 * instance methods are for the registry to call, and for other kinds of tunnel to implement.
 */
public interface Tunnel {
  /**
   * A SOCKS5 proxy that asks for no password.
   *
   * @throws IllegalArgumentException if the host or the port is malformed
   */
  static Tunnel socks5(String host, int port) {
    return new Socks5Tunnel(host, port, "", "");
  }

  /**
   * A SOCKS5 proxy that asks for a user and a password. The protocol sends both in clear.
   *
   * @throws IllegalArgumentException if the host or the port is malformed, or the user or the
   *     password is empty or longer than 255 bytes
   */
  static Tunnel socks5(String host, int port, String user, String password) {
    return new Socks5Tunnel(
        host, port, Socks5Tunnel.field("user", user), Socks5Tunnel.field("password", password));
  }

  /** Returns the protocol's name, such as {@code ssh}. */
  String kind();

  /** Returns the host that the tunnel's sockets connect to. */
  ConnectionString.Host gateway();

  /** Returns the user at the gateway, or the empty string. It appears in messages. */
  String user();

  /**
   * Returns whatever else decides whether the gateway admits us and we trust it. Callers share
   * connections only if these are equal, and the registry keeps only a keyed hash of them.
   */
  List<String> credentials();

  /**
   * Returns the source of one physical connection's sockets, without doing I/O. The first socket
   * carries the connection, and later ones its cancels. The result lives as long as the connection,
   * so it should keep a secret only for as long as it needs to.
   *
   * <p>Each socket is new, and is connected with the database's unresolved address and a timeout.
   * If the gateway or the database cannot be reached, it throws {@link java.net.ConnectException}.
   * It must support a read timeout, {@code shutdownOutput}, and {@code close} from any thread.
   *
   * @param gateway the address to dial, which the registry's policy has allowed
   */
  Supplier<Socket> sockets(InetSocketAddress gateway);
}
