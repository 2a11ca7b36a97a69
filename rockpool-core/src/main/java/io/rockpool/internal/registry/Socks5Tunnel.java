package io.rockpool.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rockpool.ConnectionString;
import io.rockpool.Tunnel;
import io.rockpool.internal.net.Socks5Sockets;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Gateway;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.function.Supplier;

/** The tunnel behind {@link Tunnel#socks5}. */
public final class Socks5Tunnel implements Tunnel {
  private final Address proxy;
  private final String user;
  private final String password;

  public Socks5Tunnel(String host, int port, String user, String password) {
    this.proxy = Address.parse(new Address(host.strip(), port).toString());
    this.user = user;
    this.password = password;
  }

  /** Returns the value, if SOCKS5 can carry it. */
  public static String field(String name, String value) {
    if (requireNonNull(value, name).isEmpty()
        || value.getBytes(UTF_8).length > Socks5Sockets.MAX_FIELD_BYTES) {
      throw new IllegalArgumentException("A SOCKS5 " + name + " must have 1 to 255 bytes");
    }
    return value;
  }

  @Override
  public String kind() {
    return "socks5";
  }

  @Override
  public ConnectionString.Host gateway() {
    return new ConnectionString.Host(proxy.host(), proxy.port());
  }

  @Override
  public String user() {
    return user;
  }

  @Override
  public List<String> credentials() {
    return List.of(password);
  }

  @Override
  public Supplier<Socket> sockets(InetSocketAddress gateway) {
    return new Socks5Sockets(gateway, user, password)::createSocket;
  }

  @Override
  public String toString() {
    return new Gateway(kind(), user, proxy).toString();
  }
}
