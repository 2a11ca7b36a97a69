package io.rockpool.ssh;

import io.rockpool.ConnectionReport;
import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.Tunnel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Fetches an SSH host's fingerprint. It poses as a tunnel that ends after the key exchange, so that
 * the registry resolves the name, applies its policy and sets the deadline, as for a real one.
 */
final class HostProbe implements Tunnel {
  private final ConnectionString.Host host;
  private @Nullable String fingerprint;

  HostProbe(ConnectionString.Host host) {
    this.host = host;
  }

  String fetch(PoolRegistry pools) throws SQLException {
    // The database is never dialled, but allowedHosts judges it, so it has the SSH host's address.
    ConnectionString url = ConnectionString.of(host.name(), host.port(), "", "none");
    ConnectionReport.Failure failure = (ConnectionReport.Failure) pools.test(url.withTunnel(this));
    if (fingerprint == null) {
      String message = failure.message().replace(host + " via ", "");
      throw new SQLException(message, failure.sqlState());
    }
    return fingerprint;
  }

  @Override
  public Supplier<Socket> sockets(InetSocketAddress gateway) {
    return () ->
        new ChannelSocket(
            (server, waiter, deadline) -> {
              // Joining keeps SSHD's threads running. No session is ever opened under this key.
              SharedSession shared = SharedSession.join("probe");
              try {
                if (fingerprint == null) {
                  fingerprint = Handshake.presentedKey(shared.client, gateway, waiter, deadline);
                }
              } finally {
                shared.release();
              }
              throw new IOException("only the host's key was wanted");
            });
  }

  @Override
  public String kind() {
    return "ssh";
  }

  @Override
  public ConnectionString.Host gateway() {
    return host;
  }

  @Override
  public String user() {
    return "";
  }

  @Override
  public List<String> credentials() {
    return List.of();
  }
}
