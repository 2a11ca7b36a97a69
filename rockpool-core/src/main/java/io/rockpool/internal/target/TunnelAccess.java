package io.rockpool.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

  /** Takes the same time wherever two secrets differ. */
  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof TunnelAccess that) || credentials.size() != that.credentials.size()) {
      return false;
    }
    boolean same = gateway.equals(that.gateway);
    for (int i = 0; i < credentials.size(); i++) {
      same &=
          MessageDigest.isEqual(
              credentials.get(i).getBytes(UTF_8), that.credentials.get(i).getBytes(UTF_8));
    }
    return same;
  }

  @Override
  public int hashCode() {
    return gateway.hashCode();
  }

  @Override
  public String toString() {
    return gateway.toString();
  }
}
