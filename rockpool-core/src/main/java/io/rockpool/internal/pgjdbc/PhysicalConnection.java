package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rockpool.internal.net.Dialer;
import io.rockpool.internal.net.Network;
import io.rockpool.internal.net.Transport;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.OwnParameters;
import io.rockpool.internal.target.Policy;
import io.rockpool.internal.target.Share;
import io.rockpool.internal.target.TunnelAccess;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.SocketFactoryFactory;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.HostSpec;

/**
 * One physical connection, from login to the exit of its backend. Nothing here waits without a
 * deadline. Its holder calls it; {@link #close} may come from any thread, and more than once.
 */
public final class PhysicalConnection {

  private final Address address;
  private final Share share;
  private final Peer.Memory peers;
  final Transport transport = new Transport();
  private final long createdAt = System.nanoTime();
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile @Nullable DriverConnection driver;

  /** What the server may be doing for a connection when we close it. */
  public enum CloseMode {
    /** It is waiting for us, so we log out. */
    IDLE,
    /** It is gone or not answering, so we send nothing. */
    DEAD,
    /** It may be running a query, which would outlive the socket unless we cancel it. */
    BUSY
  }

  /** Work on the connection that must not hang. */
  public interface Task<T> {
    T run() throws SQLException;
  }

  public PhysicalConnection(Address address, Share share, Peer.Memory peers) {
    this.share = share;
    this.peers = peers;
    this.address = address;
  }

  /**
   * Logs in on the calling thread. After a failure nothing is left open.
   *
   * @param properties for the driver; changed here, and not kept
   * @param policy the one for this target
   * @return null on success
   */
  public @Nullable LoginFailure logIn(
      Properties properties,
      Access access,
      Policy policy,
      Network network,
      Runnable onFirstByte,
      long nanos) {

    addDefaults(properties, address);
    TunnelAccess tunnel = access.tunnel();
    Echoes echoes = new Echoes(properties);
    Thread thread = Thread.currentThread();
    ClassLoader context = thread.getContextClassLoader();
    transport.beginExchange(System.nanoTime() + nanos);
    try {
      SocketFactory custom =
          properties.containsKey("socketFactory")
              ? SocketFactoryFactory.getSocketFactory(properties)
              : null;
      transport.beginLogin(
          network,
          new Dialer(address, properties, custom),
          new Transport.Login(policy, tunnel, onFirstByte));
      if (TransportSocketFactory.class.getClassLoader() != PgConnection.class.getClassLoader()) {
        // A driver in a parent class loader can find our classes only through the context loader.
        thread.setContextClassLoader(TransportSocketFactory.class.getClassLoader());
        // Its own loader may hold another copy of Rockpool, which it must not prefer.
        properties.setProperty("classLoaderStrategy", "context-first");
      }
      // We bypass Driver, which would read password files, log the URL and add its own defaults.
      String database = URLEncoder.encode(properties.getProperty("PGDBNAME"), UTF_8);
      String server =
          address.isUnixSocket()
              ? URLEncoder.encode(address.host(), UTF_8) + ":" + address.port()
              : address.toString();
      String url = "jdbc:postgresql://" + server + "/" + database;
      Peer peer =
          new Peer(
              peers,
              share.toString(),
              database + "/" + properties.getProperty("user"),
              properties.getProperty(OwnParameters.ENDPOINT));
      HostSpec[] hosts = {new UntrackedHost(address)};
      DriverConnection loggedIn = Startup.connect(hosts, properties, url, transport, peer);
      if (echoes.areIn(loggedIn.raw.getWarnings())) {
        loggedIn.raw.clearWarnings();
      }
      transport.cancelCheck = new CancelGate(loggedIn);
      driver = loggedIn;
      return null;
    } catch (SQLException | RuntimeException e) {

      return LoginFailure.of(
          address + (tunnel == null ? "" : " via " + tunnel.gateway()), transport, e, echoes);
    } finally {
      thread.setContextClassLoader(context);
      transport.endLogin();
      transport.endExchange();
      if (driver == null) {
        // A server that sent nothing has counted nothing, and one that is late gets no more time.
        long wait = transport.wasHeard && !transport.timedOut ? Transport.EXIT_WAIT_NANOS : 0;
        transport.awaitExit(System.nanoTime() + wait);
      }
    }
  }

  private static void addDefaults(Properties properties, Address address) {
    // This puts the application name in the startup packet, where it outlasts resets.
    properties.putIfAbsent("assumeMinServerVersion", "9.0");
    properties.putIfAbsent("tcpKeepAlive", "true");
    // Our deadline covers the whole login, so pgjdbc's own timeouts could only end it early.
    properties.putIfAbsent("connectTimeout", "0");
    properties.putIfAbsent("gssResponseTimeout", "0");
    properties.putIfAbsent("sslResponseTimeout", "0");
    if (address.isUnixSocket()) {
      // PostgreSQL never encrypts a Unix socket, and libpq ignores these settings there.
      properties.setProperty("sslmode", "disable");
      properties.setProperty("gssEncMode", "disable");
    }
  }

  /** The version of TLS that the login negotiated, or null if it used none. */
  public @Nullable String tlsVersion() {
    return transport.tlsVersion;
  }

  public DriverConnection driver() {
    return requireNonNull(driver);
  }

  public boolean isOpen() {
    return transport.isOpen();
  }

  /**
   * False if the server has sent something unasked, which is usually the error that ends the
   * session.
   */
  public boolean isQuiet() {
    return !transport.peek();
  }

  /** The real time since this object was made, just before its login. */
  public long ageNanos() {
    return System.nanoTime() - createdAt;
  }

  /** Whether a deadline has cut this connection off. */
  public boolean timedOut() {
    return transport.timedOut;
  }

  /**
   * Runs the task, whatever the thread's interrupt flag. The connection is cut off if its reads and
   * writes take longer than {@code nanos} in all, or the server sends more than 1 MiB.
   */
  public <T> T within(long nanos, Task<T> task) throws SQLException {
    // On a virtual thread the flag would close the socket.
    boolean interrupted = Thread.interrupted();
    transport.beginExchange(System.nanoTime() + nanos);
    try {
      return task.run();
    } finally {
      transport.endExchange();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Makes a login that is under way, or about to start, fail at once. */
  public void abortLogin() {
    transport.abort();
  }

  /**
   * Closes them all and waits for their backends to exit, for as long as some server responds at
   * least every 250 ms.
   */
  public static void close(List<PhysicalConnection> connections, CloseMode mode) {
    boolean interrupted = Thread.interrupted();
    try {
      long deadline = hangUpAll(connections, mode);
      for (PhysicalConnection each : connections) {
        each.transport.awaitExit(deadline);
        // Closing TLS waits for a read in progress, and only now is that read sure to end.
        each.closeDriver();
        deadline = System.nanoTime() - deadline < 0 ? Transport.exitDeadline() : deadline;
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns the deadline for the exits. A server that was too slow once gets no more time. */
  private static long hangUpAll(List<PhysicalConnection> connections, CloseMode mode) {
    Set<Address> late = new HashSet<>();
    long waitUntil = System.nanoTime();
    for (PhysicalConnection each : connections) {
      long deadline = late.contains(each.address) ? System.nanoTime() : Transport.exitDeadline();
      each.hangUp(mode, deadline);
      if (System.nanoTime() - deadline < 0) {
        waitUntil = deadline;
      } else {
        late.add(each.address);
      }
    }
    return waitUntil;
  }

  private void hangUp(CloseMode mode, long deadline) {
    DriverConnection connection = driver;
    if (connection == null || !closing.compareAndSet(false, true)) {
      return;
    }
    transport.closeBy(deadline);
    switch (mode) {
      case IDLE -> closeDriver();
      case DEAD -> transport.abort();
      case BUSY -> {
        // The socket stays open for now, because a pooler forgets the cancel key as soon as its
        // client hangs up.
        transport.muted = true;
        cancel(connection);
        transport.abort();
        // The first cancel misses a query that was still on its way to the server.
        cancel(connection);
      }
    }
  }

  private static void cancel(DriverConnection connection) {
    try {
      connection.executor.sendQueryCancel();
    } catch (SQLException | RuntimeException e) {
      // The query then ends when it next writes to the socket.
    }
  }

  private void closeDriver() {
    DriverConnection connection = driver;
    try {
      if (connection != null) {
        connection.raw.close();
      }
    } catch (SQLException | RuntimeException e) {
      // The socket is ours, and is closed whatever the driver thinks.
    }
  }
}
