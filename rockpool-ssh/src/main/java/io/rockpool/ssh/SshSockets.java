package io.rockpool.ssh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sockets of one physical connection. The first finds or opens a session. Later ones, which
 * carry cancels, use that same session, so the secrets are dropped once the first is connected.
 */
final class SshSockets implements Supplier<Socket> {
  private final InetSocketAddress gateway;
  private volatile @Nullable SshLogin login;
  private volatile @Nullable SharedSession established;

  SshSockets(InetSocketAddress gateway, SshLogin login) {
    this.gateway = gateway;
    this.login = login;
  }

  @Override
  public Socket get() {
    return new ChannelSocket(this::connect);
  }

  /** Opens a channel to the server. The channel holds its session until it is released. */
  private Forward connect(InetSocketAddress server, Waiter waiter, long deadline)
      throws IOException {
    SshLogin secrets = login;
    if (secrets == null) {
      SharedSession shared = requireNonNull(established);
      if (!shared.tryJoin()) {
        throw new SocketException("The SSH session is closed");
      }
      return Forward.open(shared, server, waiter, deadline);
    }
    String key = secrets.sessionKey(gateway);
    while (true) {
      SharedSession shared = SharedSession.join(key);
      boolean fresh;
      try {
        fresh = shared.open(gateway, secrets, waiter, deadline);
      } catch (Throwable e) {
        shared.release();
        throw e;
      }
      try {
        Forward forward = Forward.open(shared, server, waiter, deadline);
        established = shared;
        login = null;
        return forward;
      } catch (SocketTimeoutException e) {
        // The session may have been cut without a word, which only a new one would show.
        shared.retire();
        throw e;
      } catch (Forward.SessionLost e) {
        // Somebody else's session ended before we could use it, so we open our own.
        if (fresh) {
          throw e;
        }
        shared.retire();
      }
    }
  }
}
