package io.rockpool.ssh;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.target.Fault;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.session.ClientSession;
import org.jspecify.annotations.Nullable;

/**
 * An SSH session and the count of sockets that use it. The last socket closes the session, and the
 * last session stops SSHD's threads.
 *
 * <p>One lock guards all counts. No I/O happens under it.
 */
final class SharedSession {
  private static final Object LOCK = new Object();

  /** The sessions that a new connection may join, by {@link SshLogin#sessionKey}. */
  @GuardedBy("LOCK")
  private static final Map<String, SharedSession> JOINABLE = new HashMap<>();

  @GuardedBy("LOCK")
  private static @Nullable SshClient runningClient;

  @GuardedBy("LOCK")
  private static int sessions;

  private final String key;
  final SshClient client;
  private final AtomicBoolean opening = new AtomicBoolean();

  /** Completes with null if the socket that was opening the session gave up. */
  private final CompletableFuture<@Nullable ClientSession> opened = new CompletableFuture<>();

  private volatile @Nullable IOException failure;

  @GuardedBy("LOCK")
  private int users;

  private SharedSession(String key, SshClient client) {
    this.key = key;
    this.client = client;
  }

  /** Returns the session for this key, which may not be open yet. The caller must release it. */
  static SharedSession join(String key) {
    synchronized (LOCK) {
      SharedSession shared = JOINABLE.get(key);
      if (shared == null || (shared.opened.isDone() && !shared.isOpen())) {
        runningClient = runningClient == null ? Handshake.startClient() : runningClient;
        shared = new SharedSession(key, runningClient);
        JOINABLE.put(key, shared);
        sessions++;
      }
      shared.users++;
      return shared;
    }
  }

  /** Adds a user, unless the last one has closed the session. */
  boolean tryJoin() {
    synchronized (LOCK) {
      users += users > 0 ? 1 : 0;
      return users > 0;
    }
  }

  /**
   * The first caller opens the session, and the others wait for it and share its failure. If the
   * first only ran out of time, the others return with the session not open, and can start again.
   *
   * @return whether this caller opened it
   */
  boolean open(InetSocketAddress gateway, SshLogin login, Waiter waiter, long deadline)
      throws IOException {
    if (opening.compareAndSet(false, true)) {
      try {
        opened.complete(Handshake.open(client, gateway, login, waiter, deadline));
        return true;
      } catch (IOException e) {
        failure = e instanceof SocketTimeoutException || waiter.isClosed() ? null : e;
        throw e;
      } finally {
        opened.complete(null);
      }
    }
    var unused = opened.thenRun(waiter::signal);
    waiter.await(opened::isDone, deadline);
    IOException first = failure;
    if (first != null) {
      throw Fault.because(
          Fault.in(first, Reason.TUNNEL_UNREACHABLE),
          first instanceof ConnectException
              ? new ConnectException(first.getMessage())
              : new IOException(first.getMessage()));
    }
    return false;
  }

  /** Returns null unless the session is open. */
  @Nullable ClientSession session() {
    ClientSession session = opened.getNow(null);
    return session != null && session.isOpen() ? session : null;
  }

  boolean isOpen() {
    return session() != null;
  }

  /** Makes later connections open a new session. Those that use this one keep it. */
  void retire() {
    synchronized (LOCK) {
      JOINABLE.remove(key, this);
    }
  }

  void release() {
    synchronized (LOCK) {
      if (--users > 0) {
        return;
      }
      retire();
    }
    ClientSession session = session();
    if (session != null) {
      session.close(true);
    }
    synchronized (LOCK) {
      if (--sessions > 0) {
        return;
      }
      runningClient = null;
    }
    client.stop();
  }
}
