package io.rockpool.internal.net;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.ConnectionReport.Step;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.TunnelAccess;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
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

  /** The most that a server may send in one exchange that Rockpool starts. */
  private static final int EXCHANGE_BYTES = 1 << 20;

  // These are set when the login begins.
  private volatile @Nullable Network network;
  private volatile @Nullable Dialer dialer;

  /** Null once the login is over. */
  private volatile @Nullable Login login;

  private volatile boolean hasDeadline;
  private volatile long deadline;

  /** The deadline for closing. It is kept apart because the holder may clear the other one. */
  private volatile @Nullable Long closeBy;

  /** Once set, the driver's writes fail, though the server sees no hang-up yet. */
  public volatile boolean muted;

  private volatile boolean aborted;

  final Fuse fuse = new Fuse();

  private volatile @Nullable DeadlineSocket socket;

  /** Null until the login has succeeded. */
  public volatile @Nullable CancelCheck cancelCheck;

  // These belong to the thread that holds the connection.
  public Step step = Step.STRING;
  public boolean wasHeard;
  public boolean timedOut;
  public @Nullable SQLException refusal;
  public @Nullable String tlsVersion;
  UnaryOperator<OutputStream> outputFilter = UnaryOperator.identity();
  boolean limited;
  long allowance;

  /** What only a login needs. It leads to secrets and to the registry, so it is not kept. */
  public record Login(Policy policy, @Nullable TunnelAccess tunnel, Runnable onFirstByte) {}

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

  public void beginLogin(Network network, Dialer dialer, Login login) {
    this.network = network;
    this.dialer = dialer;
    this.login = login;
  }

  /** Passes the unencrypted output of each later login socket through the filter. */
  public void filterOutput(UnaryOperator<OutputStream> filter) {
    outputFilter = filter;
  }

  public Network network() {
    return requireNonNull(network);
  }

  boolean isLoggingIn() {
    return login != null;
  }

  /** Whether the string chose how to dial, so that a failure may be its alone. */
  public boolean dialsItsOwnWay() {
    Dialer current = dialer;
    return current == null || current.isCustom();
  }

  /** Lets go of the registry, which pgjdbc's cleaner would otherwise keep through the socket. */
  public void endLogin() {
    login = null;
    outputFilter = UnaryOperator.identity();
  }

  /** Opens a socket for pgjdbc to log in, to log in again with or without TLS, or to cancel. */
  public Socket dial() throws IOException {
    Login current = login;
    if (current == null) {
      return dialToCancel();
    }
    awaitExit(exitDeadline());
    tlsVersion = null;
    try {
      Socket connected =
          requireNonNull(dialer).dialToLogIn(this, current.policy(), current.tunnel());
      step = Step.TCP;
      socket = new DeadlineSocket(connected, this, true);
      return socket;
    } catch (SQLException e) {
      step = Step.POLICY;
      refusal = e;
      throw new SocketException("Refused by the policy");
    } catch (IOException e) {
      // After a SocketTimeoutException, pgjdbc would try again without TLS.
      throw e instanceof SocketTimeoutException || millisUntil(deadline) == 0 ? timeOut() : e;
    }
  }

  /** From now on the socket carries TLS records, and the guard belongs above TLS. */
  public void beginTls() {
    step = Step.TLS;
    requireNonNull(socket).removeGuard();
  }

  /** A cancel runs beside the connection's own work, so it gets a transport to itself. */
  private Socket dialToCancel() throws IOException {
    Long closing = closeBy;
    Transport own = new Transport();
    own.network = network;
    own.wasHeard = true;
    own.setDeadline(
        closing != null ? closing : hasDeadline ? deadline : System.nanoTime() + CANCEL_WITHIN);
    CancelCheck check = cancelCheck;
    if (check != null && !check.awaitSafe(this, own.deadline, closing != null)) {
      throw new SocketException("The cancel could hit a BEGIN");
    }
    DeadlineSocket opened =
        new DeadlineSocket(requireNonNull(dialer).dialToCancel(own.millisLeft()), own, false);
    opened.removeGuard();
    return opened;
  }

  /** Until {@link #endExchange}, reads and writes obey the deadline, and input is limited. */
  public void beginExchange(long deadline) {
    setDeadline(deadline);
    allowance = EXCHANGE_BYTES;
    limited = true;
  }

  private void setDeadline(long deadline) {
    this.deadline = deadline;
    hasDeadline = true;
  }

  public void closeBy(long deadline) {
    closeBy = deadline;
    setDeadline(deadline);
  }

  public void endExchange() {
    hasDeadline = false;
    limited = false;
  }

  /** Returns null if there is no deadline. */
  Watchdog.@Nullable Write watchWrite(Socket socket) {
    return hasDeadline ? network().watchdog.watch(socket, deadline) : null;
  }

  boolean hasDeadline() {
    return hasDeadline;
  }

  /** Returns how long to block before calling again, or throws if the wait must end. */
  int nextWaitMillis() throws IOException {
    return Math.min(millisLeft(), INTERRUPT_CHECK_MILLIS);
  }

  /** Ends the connection and throws if the time is up, or a login must stop. */
  int millisLeft() throws IOException {
    if (isLoggingIn() && (aborted || Thread.currentThread().isInterrupted())) {
      sever();
      throw new SocketException("The login was interrupted");
    }
    int millis = millisUntil(deadline);
    if (millis == 0) {
      throw timeOut();
    }
    return millis;
  }

  /** The result is no SocketTimeoutException, which pgjdbc would take as a cue to retry. */
  private SocketException timeOut() {
    timedOut = true;
    sever();
    return new SocketException("it did not answer in time");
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
      requireNonNull(login).onFirstByte().run();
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

  /** As {@link #hasInput}, but more thorough, and only for the holder of an idle connection. */
  public boolean peek() {
    DeadlineSocket current = socket;
    return current == null || current.peek();
  }

  /** Ends whatever the driver is doing or about to do, a login included. */
  public void abort() {
    aborted = true;
    sever();
    Dialer current = dialer;
    if (current != null) {
      current.abort();
    }
  }

  void sever() {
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
