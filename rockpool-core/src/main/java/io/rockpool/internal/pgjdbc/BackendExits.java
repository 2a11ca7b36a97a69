package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.DeadlineSocket;
import java.util.HashSet;
import java.util.Set;

/**
 * Follows backends to their exit, past the short wait of whoever closes them. Belongs to one
 * thread.
 */
public final class BackendExits implements AutoCloseable {
  private final Set<DeadlineSocket> sockets = new HashSet<>();

  /** Call this again for a connection that is still logging in, as it may have a new socket. */
  public void watch(PhysicalConnection connection) {
    DeadlineSocket socket = connection.transport.socket();
    if (socket != null && sockets.add(socket)) {
      socket.watch();
    }
  }

  /** Looks at each backend briefly, and returns whether all have exited. */
  public boolean pollAll() {
    return sockets.stream().allMatch(DeadlineSocket::pollExit);
  }

  @Override
  public void close() {
    sockets.forEach(DeadlineSocket::unwatch);
    sockets.clear();
  }
}
