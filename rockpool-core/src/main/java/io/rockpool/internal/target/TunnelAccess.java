package io.rockpool.internal.target;

import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A gateway and the secrets that open it. Callers hold one; a pool never does.
 *
 * @param sockets makes the sockets of one physical connection, given the gateway's checked address
 */
public record TunnelAccess(
    Gateway gateway,
    List<String> credentials,
    Function<InetSocketAddress, Supplier<Socket>> sockets) {
  public TunnelAccess {
    credentials = List.copyOf(credentials);
  }

  @Override
  public String toString() {
    return gateway.toString();
  }
}
