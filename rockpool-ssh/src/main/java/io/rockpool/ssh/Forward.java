package io.rockpool.ssh;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.ConnectionReport.Reason;
import io.rockpool.internal.target.Fault;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.sshd.client.channel.ChannelDirectTcpip;
import org.apache.sshd.client.future.OpenFuture;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.channel.exception.SshChannelOpenException;
import org.apache.sshd.common.io.IoWriteFuture;
import org.apache.sshd.common.kex.KexState;
import org.apache.sshd.common.session.ConnectionService;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.common.util.buffer.ByteArrayBuffer;
import org.apache.sshd.common.util.net.SshdSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * An SSH channel to the database. It keeps its own input, because SSHD's stream has no timeout of a
 * socket's kind and drops a backend's last message when the channel closes.
 */
final class Forward extends ChannelDirectTcpip {
  private static final int WRITE_BYTES = 32 * 1024;

  /** Given no origin, SSHD would look up this machine's name and tell the host. */
  private static final SshdSocketAddress ORIGIN = new SshdSocketAddress("127.0.0.1", 0);

  private final SharedSession shared;
  private final Waiter waiter;
  private final AtomicBoolean released = new AtomicBoolean();

  /** The channel's window limits its size. */
  @GuardedBy("itself")
  private final ByteArrayBuffer input = new ByteArrayBuffer();

  private volatile boolean ended;
  private volatile boolean writing;
  private volatile @Nullable IoWriteFuture lastPacket;

  /** The session ended before the channel was open. */
  static final class SessionLost extends IOException {
    private static final long serialVersionUID = 1;

    SessionLost() {
      super("the SSH host closed the session");
    }
  }

  private Forward(SharedSession shared, InetSocketAddress server, Waiter waiter) {
    super(ORIGIN, new SshdSocketAddress(server.getHostString(), server.getPort()));
    this.shared = shared;
    this.waiter = waiter;
  }

  /** Takes over the caller's use of the session, and releases it if the channel does not open. */
  static Forward open(SharedSession shared, InetSocketAddress server, Waiter waiter, long deadline)
      throws IOException {
    Forward forward = new Forward(shared, server, waiter);
    try {
      forward.addCloseFutureListener(closed -> forward.end());
      OpenFuture future = waiter.awaitDone(forward.request(), deadline);
      if (future.isOpened()) {
        return forward;
      } else if (!(future.getException() instanceof SshChannelOpenException refusal)) {
        throw new SessionLost();
      } else if (refusal.getReasonCode() == SshConstants.SSH_OPEN_CONNECT_FAILED) {
        throw Fault.because(
            Reason.TUNNEL_FORWARDING, new ConnectException("the SSH host cannot find or reach it"));
      }
      throw Fault.because(
          Reason.TUNNEL_FORWARDING,
          new IOException("the SSH host does not allow forwarding to this host and port"));
    } catch (Throwable e) {
      forward.release();
      throw e;
    }
  }

  private OpenFuture request() throws SessionLost {
    ClientSession session = shared.session();
    if (session == null) {
      throw new SessionLost();
    }
    try {
      session.getService(ConnectionService.class).registerChannel(this);
      return open();
    } catch (IOException | IllegalStateException e) {
      throw new SessionLost();
    }
  }

  @Override
  protected void doWriteData(byte[] data, int offset, long length) {
    synchronized (input) {
      if (input.capacity() < length) {
        input.compact();
      }
      input.putRawBytes(data, offset, (int) length);
    }
    waiter.signal();
  }

  @Override
  public void handleEof() throws IOException {
    super.handleEof();
    end();
  }

  private void end() {
    ended = true;
    waiter.signal();
  }

  /** The end of the stream counts as a byte, so that the pool notices a cut before a borrow. */
  int available() {
    synchronized (input) {
      return Math.max(input.available(), ended ? 1 : 0);
    }
  }

  int read(byte[] into, int offset, int length, long deadline) throws IOException {
    waiter.await(() -> available() > 0, deadline);
    int count;
    synchronized (input) {
      if (input.available() == 0) {
        return -1;
      }
      count = Math.min(length, input.available());
      input.getRawBytes(into, offset, count);
      if (input.available() == 0) {
        input.compact();
      }
    }
    try {
      getLocalWindow().release(count);
    } catch (IOException | IllegalStateException e) {
      // The channel has closed, which the next read reports. These bytes are good all the same.
    }
    return count;
  }

  void write(byte[] bytes, int offset, int length) throws IOException {
    // SSHD would fail a write that has to wait while the flag is set.
    boolean interrupted = Thread.interrupted();
    writing = true;
    try {
      for (int done = 0; done < length; done += WRITE_BYTES) {
        getInvertedIn().write(bytes, offset + done, Math.min(WRITE_BYTES, length - done));
        getInvertedIn().flush();
        // SSHD queues packets without a limit if the host grants a large window and reads nothing.
        IoWriteFuture packet = lastPacket;
        if (packet != null && !packet.isDone()) {
          waiter.awaitDone(packet, Waiter.deadline(0));
        }
      }
    } catch (IOException | IllegalStateException e) {
      throw (IOException) new SocketException("The SSH channel is closed").initCause(e);
    } finally {
      writing = false;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public IoWriteFuture writePacket(Buffer packet) throws IOException {
    IoWriteFuture future = super.writePacket(packet);
    lastPacket = future;
    return future;
  }

  /**
   * Sends the end of our stream. It cannot follow a write that is stuck, so that closes instead.
   */
  void shutdownOutput() throws IOException {
    if (writing) {
      throw new SocketException("A write is in progress");
    }
    getInvertedIn().close();
  }

  void release() {
    if (!released.compareAndSet(false, true)) {
      return;
    }
    try {
      ClientSession session = shared.session();
      if (session != null && writing && session.getKexState() != KexState.DONE) {
        // A write that waits for new keys wakes only when its session closes.
        session.close(true);
      }
      // Only a graceful close tells the host, which then closes its connection to the database.
      close(getSession() == null);
    } finally {
      shared.release();
    }
  }
}
