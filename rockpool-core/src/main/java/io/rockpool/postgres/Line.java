package io.rockpool.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.target.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.List;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * One connection's way to its server: dials for pgjdbc, and holds the deadline that its sockets
 * obey. Deadlines here are in real time, {@link System#nanoTime}. Any thread may {@link #abort}.
 */
final class Line {
  private static final long CANCEL_WITHIN = SECONDS.toNanos(10);

  /** How soon a login notices an interrupt, which a socket read ignores. */
  private static final int INTERRUPT_CHECK_MILLIS = 50;

  private final Address address;
  private SocketFactory sockets = SocketFactory.getDefault();
  private @Nullable SocketAddress dialled;

  // Only while logging in, and only for the thread that does.
  private @Nullable Resolver resolver;
  private @Nullable Runnable onFirstByte;
  private @Nullable String localAddress;

  private volatile boolean loggingIn;
  private volatile boolean hasDeadline;
  private volatile long deadline;

  /** Apart from the deadline, which the holder may clear while another thread closes. */
  private volatile @Nullable Long closeBy;

  private volatile boolean aborted;
  private volatile @Nullable Socket dialling;
  private volatile @Nullable Wire wire;

  /** Null until the login has succeeded. */
  volatile @Nullable CancelGate cancelGate;

  boolean wasHeard;
  boolean timedOut;
  @Nullable SQLException refusal;

  Line(Address address) {
    this.address = address;
  }

  void beginLogin(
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
  void endLogin() {
    resolver = null;
    onFirstByte = null;
    loggingIn = false;
  }

  /** pgjdbc wants a socket: to log in, to log in again with or without TLS, or to cancel. */
  Socket dial() throws IOException {
    if (!loggingIn) {
      return dialToCancel();
    }
    awaitExit(Backend.exitDeadline());
    try {
      Wire opened = new Wire(connectAny(), this, true);
      wire = opened;
      return opened;
    } catch (SQLException e) {
      refusal = e;
      throw new SocketException("Refused by allowedHosts");
    } finally {
      dialling = null;
    }
  }

  /** A cancel runs beside the connection's own work, so it gets a line to itself. */
  private Socket dialToCancel() throws IOException {
    Long closing = closeBy;
    Line own = new Line(address);
    own.wasHeard = true;
    own.setDeadline(
        closing != null ? closing : hasDeadline ? deadline : System.nanoTime() + CANCEL_WITHIN);
    CancelGate gate = cancelGate;
    if (gate != null && !gate.opens(this, own.deadline, closing != null)) {
      throw new SocketException("The cancel could hit a BEGIN");
    }
    int millis = own.millisLeft();
    Socket socket = sockets.createSocket();
    return new Wire(socket.isConnected() ? socket : connect(socket, millis), own, false);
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

  void setDeadline(long deadline) {
    this.deadline = deadline;
    hasDeadline = true;
  }

  void closeBy(long deadline) {
    closeBy = deadline;
    setDeadline(deadline);
  }

  void clearDeadline() {
    hasDeadline = false;
  }

  boolean hasDeadline() {
    return hasDeadline;
  }

  /** How long to block before asking again. Throws when the wait must end. */
  int nextWaitMillis() throws IOException {
    return Math.min(millisLeft(), INTERRUPT_CHECK_MILLIS);
  }

  /** Not a SocketTimeoutException when the time is up: pgjdbc would take that as a cue to retry. */
  private int millisLeft() throws IOException {
    if (loggingIn && (aborted || Thread.currentThread().isInterrupted())) {
      throw new SocketException("The login was interrupted");
    }
    int millis = millisUntil(deadline);
    if (millis == 0) {
      timedOut = true;
      throw new SocketException("The server did not answer in time");
    }
    return millis;
  }

  /** Zero only once the deadline has passed. */
  static int millisUntil(long deadline) {
    long left = deadline - System.nanoTime();
    return left <= 0 ? 0 : (int) Math.min(Integer.MAX_VALUE, NANOSECONDS.toMillis(left) + 1);
  }

  /** Whether the string chose how to dial, so that a failure may be its alone. */
  boolean hasOwnRoute() {
    return localAddress != null || !sockets.equals(SocketFactory.getDefault());
  }

  @Nullable Wire wire() {
    return wire;
  }

  void heard() {
    if (!wasHeard) {
      wasHeard = true;
      requireNonNull(onFirstByte).run();
    }
  }

  boolean isOpen() {
    Wire current = wire;
    return current != null && !current.isClosed();
  }

  boolean hasInput() {
    Wire current = wire;
    return current == null || current.hasInput();
  }

  /** Lets nothing more reach the server, which sees no hang-up yet. */
  void mute() {
    Wire current = wire;
    if (current != null) {
      current.muted = true;
    }
  }

  /** Ends whatever the driver is doing or about to do, a login included. */
  void abort() {
    aborted = true;
    Wire current = wire;
    if (current != null) {
      current.sever();
    }
    Socket connecting = dialling;
    if (connecting != null) {
      try {
        connecting.close();
      } catch (IOException e) {
        // The login fails either way.
      }
    }
  }

  void awaitExit(long by) {
    Wire current = wire;
    if (current != null) {
      current.awaitExit(by);
    }
  }
}
