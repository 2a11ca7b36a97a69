package io.rockpool.internal.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * The socket that pgjdbc sees. Its reads and writes obey the {@link Transport}'s deadline, and
 * closing it only ends our side, so that {@link #awaitExit} can see the backend end its own:
 * PostgreSQL keeps the socket open until the process has left the server's connection count.
 *
 * <p>pgjdbc reads and writes from one thread at a time. Any thread may close the socket. Closing
 * its streams does nothing, because pgjdbc and TLS always close the socket too.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the inherited state is never used
public final class DeadlineSocket extends ForwardingSocket {
  private static final long CALL_CHECK_NANOS = MILLISECONDS.toNanos(1);

  private static final int SMALLEST_SEND_BUFFER = 4096;

  private final Transport transport;
  private final boolean lingers;
  private final InputStream in;
  private final OutputStream out;
  private final InputStream rawInput = new Input();
  private final OutputStream rawOutput = new Output();

  /** Whether the socket is an application's TLS, which cannot count the bytes that have arrived. */
  private final boolean hidesInput;

  private final AtomicInteger watchers = new AtomicInteger();
  private volatile boolean closed;

  /** Set when the closer has stopped waiting for the backend, so only watchers keep the socket. */
  private volatile boolean givenUp;

  /** Whether the driver is inside a read or a write. */
  private volatile boolean inCall;

  private volatile int driverTimeoutMillis;

  // These belong to the thread that reads.
  private @Nullable MessageGuard guard;
  private int appliedTimeoutMillis;
  private int peeked = -1;
  private long lastReadAt;

  /** Set from a peek until the next write. What is read meanwhile may have arrived long before. */
  private boolean readsAreStale;

  /** A socket that {@code lingers} outlives {@link #close}, until {@link #awaitExit}. */
  DeadlineSocket(Socket connected, Transport transport, boolean lingers) throws IOException {
    super(connected);
    this.transport = transport;
    this.lingers = lingers;
    this.in = transport.fuse.protect(connected.getInputStream());
    this.out = transport.fuse.protect(connected.getOutputStream());
    this.hidesInput = connected instanceof SSLSocket;
    this.guard = new MessageGuard(transport, rawInput, rawOutput);
  }

  /** Gives the bare streams to whoever asks from now on. */
  void removeGuard() {
    guard = null;
  }

  /** An idle backend sends only notices and the error that ends it. This costs no round trip. */
  boolean hasInput() {
    try {
      return closed || in.available() > 0;
    } catch (IOException e) {
      return true;
    }
  }

  /**
   * As {@link #hasInput}, but an SSLSocket is also read for a millisecond, its shortest timeout. A
   * server that spoke even more recently is not worth that wait.
   */
  boolean peek() {
    if (peeked >= 0 || hasInput()) {
      return true;
    } else if (!hidesInput
        || (!readsAreStale && System.nanoTime() - lastReadAt < CALL_CHECK_NANOS)) {
      return false;
    }
    readsAreStale = true;
    try {
      applyTimeout(1);
      peeked = in.read();
      return true;
    } catch (IOException e) {
      return !(e instanceof SocketTimeoutException);
    }
  }

  /** Ends our side, and fails the driver's calls from now on. */
  void sever() {
    if (!closed) {
      closed = true;
      if (transport.fuse.isBlown()) {
        return;
      }
      // An SSLSocket ends its side by writing.
      try (var unused =
          hidesInput
              ? transport.network().watchdog.watch(socket, Transport.exitDeadline())
              : null) {
        socket.shutdownOutput();
      } catch (IOException | UnsupportedOperationException e) {
        Transport.closeQuietly(socket);
      }
    }
  }

  /** Releases the socket once the server has closed it, or at the deadline unless it is watched. */
  void awaitExit(long deadline) {
    sever();
    if (transport.fuse.isBlown()) {
      // Even closing may block now. We cannot see the backend exit, so it gets all of its time.
      var unused = transport.network().schedule(() -> Watchdog.reset(socket), 0);
      waitWhile(() -> true, deadline);
      return;
    }
    // A read of ours would queue behind the driver's, and no timeout covers that.
    waitWhile(() -> inCall, deadline);
    if (inCall || readToEnd(deadline)) {
      Transport.closeQuietly(socket);
    } else {
      givenUp = true;
      releaseIfForgotten();
    }
  }

  private static void waitWhile(BooleanSupplier condition, long deadline) {
    while (condition.getAsBoolean() && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(CALL_CHECK_NANOS);
    }
  }

  /** Discards input, and returns whether it ended before the deadline. */
  private boolean readToEnd(long deadline) {
    byte[] ignored = new byte[512];
    try {
      for (int millis; (millis = Transport.millisUntil(deadline)) > 0; ) {
        socket.setSoTimeout(millis);
        if (in.read(ignored) < 0) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      // A connection reset also shows that the backend has gone.
      return !(e instanceof SocketTimeoutException);
    }
  }

  /** Keeps the socket past the closer's deadline, until {@link #unwatch}. */
  public void watch() {
    watchers.incrementAndGet();
  }

  public void unwatch() {
    watchers.decrementAndGet();
    releaseIfForgotten();
  }

  /** Checks briefly whether the server has closed its side, and if so releases the socket. */
  public boolean pollExit() {
    if (givenUp) {
      awaitExit(System.nanoTime() + CALL_CHECK_NANOS);
    }
    return socket.isClosed();
  }

  private void releaseIfForgotten() {
    if (givenUp && watchers.get() == 0) {
      Transport.closeQuietly(socket);
    }
  }

  @Override
  public void close() {
    boolean wakeCaller = inCall && !closed;
    sever();
    if (wakeCaller || !lingers) {
      Transport.closeQuietly(socket);
    }
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  /** TLS calls this while closing, which would hide the server's end of stream. */
  @Override
  public void shutdownInput() {}

  @Override
  public void shutdownOutput() {
    sever();
  }

  @Override
  public boolean isOutputShutdown() {
    return closed;
  }

  @Override
  public void setSoTimeout(int millis) {
    driverTimeoutMillis = millis;
  }

  @Override
  public int getSoTimeout() {
    return driverTimeoutMillis;
  }

  @Override
  public InputStream getInputStream() {
    return guard == null ? rawInput : guard.input;
  }

  @Override
  public OutputStream getOutputStream() {
    return guard == null ? rawOutput : guard.output;
  }

  private final class Input extends BulkInputStream {
    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      inCall = true;
      try {
        checkOpen();
        int count =
            transport.hasDeadline()
                ? receiveByDeadline(into, offset, length)
                : receiveWithin(driverTimeoutMillis, into, offset, length);
        // The thread that closes the socket reads from it too, and may have taken earlier bytes.
        checkOpen();
        return count;
      } finally {
        inCall = false;
      }
    }

    @Override
    public int available() throws IOException {
      return closed ? 0 : peeked >= 0 ? 1 : in.available();
    }
  }

  private final class Output extends BulkOutputStream {
    /** A new TCP socket has room for a whole login, which therefore starts no watchdog. */
    private long sureRoom = socket.getClass() == Socket.class ? SMALLEST_SEND_BUFFER : 0;

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      inCall = true;
      readsAreStale = false;
      sureRoom -= length;
      try (var unused = sureRoom >= 0 ? null : transport.watchWrite(socket)) {
        if (transport.muted) {
          throw new SocketException("Socket closed");
        }
        checkOpen();
        out.write(bytes, offset, length);
      } catch (IOException e) {
        if (transport.hasDeadline()) {
          // If the watchdog closed the socket, this reports the deadline instead.
          transport.millisLeft();
        }
        throw e;
      } finally {
        inCall = false;
      }
    }
  }

  private int receiveByDeadline(byte[] into, int offset, int length) throws IOException {
    int driverMillis = driverTimeoutMillis;
    long driverDeadline = System.nanoTime() + MILLISECONDS.toNanos(driverMillis);
    while (true) {
      int millis = transport.nextWaitMillis();
      try {
        int count =
            receiveWithin(
                driverMillis > 0 ? Math.min(millis, driverMillis) : millis, into, offset, length);
        if (count > 0) {
          transport.markHeard();
        }
        return count;
      } catch (SocketTimeoutException e) {
        if (driverMillis > 0 && System.nanoTime() - driverDeadline >= 0) {
          // After a SocketTimeoutException in a login, pgjdbc would try again without TLS.
          throw transport.isLoggingIn()
              ? new InterruptedIOException("it did not answer in time")
              : e;
        }
      }
    }
  }

  private int receiveWithin(int millis, byte[] into, int offset, int length) throws IOException {
    if (peeked >= 0) {
      into[offset] = (byte) peeked;
      peeked = -1;
      return 1;
    }
    applyTimeout(millis);
    int count = in.read(into, offset, length);
    if (hidesInput) {
      lastReadAt = System.nanoTime();
    }
    return count;
  }

  private void applyTimeout(int millis) throws SocketException {
    if (millis != appliedTimeoutMillis) {
      socket.setSoTimeout(millis);
      appliedTimeoutMillis = millis;
    }
  }

  private void checkOpen() throws SocketException {
    if (closed) {
      throw new SocketException("Socket closed");
    }
  }
}
