package io.rockpool.internal.net;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.target.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The sockets of one physical connection. It dials them for pgjdbc, and holds the deadline that
 * they obey. Deadlines here are in real time, {@link System#nanoTime}. Any thread may {@link
 * #abort}.
 */
public final class Transport {
  /** How long we wait for a backend to exit after closing its connection. */
  public static final long EXIT_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private static final long CANCEL_WITHIN = SECONDS.toNanos(10);

  /** How soon a login notices an interrupt, which a socket read ignores. */
  private static final int INTERRUPT_CHECK_MILLIS = 50;

  private final Address address;
  private SocketFactory sockets = SocketFactory.getDefault();
  private @Nullable SocketAddress dialled;

  // These are used only during a login, by the thread that logs in.
  private @Nullable Resolver resolver;
  private @Nullable Runnable onFirstByte;
  private @Nullable String localAddress;

  private volatile boolean loggingIn;
  private volatile boolean hasDeadline;
  private volatile long deadline;

  /** The deadline for closing. It is kept apart because the holder may clear the other one. */
  private volatile @Nullable Long closeBy;

  /** Once set, the driver's writes fail, though the server sees no hang-up yet. */
  public volatile boolean muted;

  private volatile boolean aborted;
  private volatile @Nullable Socket dialling;
  private volatile @Nullable DeadlineSocket socket;

  /** Null until the login has succeeded. */
  public volatile @Nullable CancelCheck cancelCheck;

  // These belong to the thread that holds the connection.
  public boolean wasHeard;
  public boolean timedOut;
  public @Nullable SQLException refusal;

  /** Decides when a cancel request may be sent. */
  public interface CancelCheck {
    /**
     * Waits until a cancel is safe. False if nothing is running, or it is not safe by the deadline.
     *
     * @param closing whether to wait for a moment only, as closing rolls the statement back anyway
     */
    boolean awaitSafe(Transport transport, long deadline, boolean closing);
  }

  public static long exitDeadline() {
    return System.nanoTime() + EXIT_WAIT_NANOS;
  }

  public Transport(Address address) {
    this.address = address;
  }

  public void beginLogin(
      SocketFactory sockets,
      @Nullable String localAddress,
      Resolver resolver,
      Runnable onFirstByte) {
    this.sockets = sockets;
    this.localAddress = localAddress;
    this.resolver = resolver;
    this.onFirstByte = onFirstByte;
    loggingIn = true;
  }

  /** Lets go of the registry, which pgjdbc's cleaner would otherwise keep through the socket. */
  public void endLogin() {
    resolver = null;
    onFirstByte = null;
    loggingIn = false;
  }

  /** Opens a socket for pgjdbc to log in, to log in again with or without TLS, or to cancel. */
  public Socket dial() throws IOException {
    if (!loggingIn) {
      return dialToCancel();
    }
    awaitExit(exitDeadline());
    try {
      socket = new DeadlineSocket(connectAny(), this, true);
      return socket;
    } catch (SQLException e) {
      refusal = e;
      throw new SocketException("Refused by allowedHosts");
    } finally {
      dialling = null;
    }
  }

  /** A cancel runs beside the connection's own work, so it gets a transport to itself. */
  private Socket dialToCancel() throws IOException {
    Long closing = closeBy;
    Transport own = new Transport(address);
    own.wasHeard = true;
    own.setDeadline(
        closing != null ? closing : hasDeadline ? deadline : System.nanoTime() + CANCEL_WITHIN);
    CancelCheck check = cancelCheck;
    if (check != null && !check.awaitSafe(this, own.deadline, closing != null)) {
      throw new SocketException("The cancel could hit a BEGIN");
    }
    int millis = own.millisLeft();
    Socket socket = sockets.createSocket();
    return new DeadlineSocket(socket.isConnected() ? socket : connect(socket, millis), own, false);
  }

  private Socket connectAny() throws IOException, SQLException {
    Resolver names = requireNonNull(resolver);
    Socket socket = sockets.createSocket();
    try {
      if (socket.isConnected()) {
        names.check(address, socket.getInetAddress());
        return socket;
      }
      List<InetAddress> candidates = names.resolve(address, this);
      for (int i = 0; ; i++) {
        dialled = new InetSocketAddress(candidates.get(i), address.port());
        dialling = socket;
        try {
          return connect(socket, Math.max(1, millisLeft() / (candidates.size() - i)));
        } catch (IOException e) {
          if (i == candidates.size() - 1) {
            throw e;
          }
          socket = sockets.createSocket();
        }
      }
    } catch (IOException | SQLException | RuntimeException e) {
      timedOut = System.nanoTime() - deadline > -1_000_000;
      socket.close();
      throw e;
    }
  }

  private Socket connect(Socket socket, int millis) throws IOException {
    try {
      if (localAddress != null) {
        socket.bind(new InetSocketAddress(localAddress, 0));
      }
      socket.connect(dialled, millis);
      return socket;
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  public void setDeadline(long deadline) {
    this.deadline = deadline;
    hasDeadline = true;
  }

  public void closeBy(long deadline) {
    closeBy = deadline;
    setDeadline(deadline);
  }

  public void clearDeadline() {
    hasDeadline = false;
  }

  boolean hasDeadline() {
    return hasDeadline;
  }

  /** Returns how long to block before calling again, or throws if the wait must end. */
  int nextWaitMillis() throws IOException {
    return Math.min(millisLeft(), INTERRUPT_CHECK_MILLIS);
  }

  /** Ends the connection if the time is up. pgjdbc would retry after a SocketTimeoutException. */
  private int millisLeft() throws IOException {
    int millis = millisUntil(deadline);
    boolean interrupted = loggingIn && (aborted || Thread.currentThread().isInterrupted());
    if (interrupted || millis == 0) {
      timedOut |= !interrupted;
      sever();
      throw new SocketException(
          interrupted ? "The login was interrupted" : "The server did not answer in time");
    }
    return millis;
  }

  /** Rounds up, so the result is zero only once the deadline has passed. */
  static int millisUntil(long deadline) {
    long left = deadline - System.nanoTime();
    return left <= 0 ? 0 : (int) Math.min(Integer.MAX_VALUE, NANOSECONDS.toMillis(left) + 1);
  }

  public @Nullable DeadlineSocket socket() {
    return socket;
  }

  void markHeard() {
    if (!wasHeard) {
      wasHeard = true;
      requireNonNull(onFirstByte).run();
    }
  }

  public boolean isOpen() {
    DeadlineSocket current = socket;
    return current != null && !current.isClosed();
  }

  public boolean hasInput() {
    DeadlineSocket current = socket;
    return current == null || current.hasInput();
  }

  /** Ends whatever the driver is doing or about to do, a login included. */
  public void abort() {
    aborted = true;
    sever();
    closeQuietly(dialling);
  }

  private void sever() {
    DeadlineSocket current = socket;
    if (current != null) {
      current.sever();
    }
  }

  static void closeQuietly(@Nullable Socket socket) {
    try {
      if (socket != null) {
        socket.close();
      }
    } catch (IOException e) {
      // The descriptor is released even when closing fails.
    }
  }

  public void awaitExit(long by) {
    DeadlineSocket current = socket;
    if (current != null) {
      current.awaitExit(by);
    }
  }
}
