package io.rockpool.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.target.Address;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.SocketFactoryFactory;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.HostSpec;

/**
 * One physical connection, from login to the exit of its backend. Nothing here waits without a
 * deadline. Its holder calls it; {@link #close} may come from any thread, and more than once.
 */
public final class Backend {
  private static final long EXIT_WAIT = MILLISECONDS.toNanos(250);

  private final Address address;
  final Line line;
  private final long createdAt = System.nanoTime();
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile @Nullable PgConnection raw;

  /** How much the server may still be doing for a connection that we close. */
  public enum Goodbye {
    /** Nothing: it is waiting for us. */
    IDLE,
    /** It is gone or not answering, so we send nothing. */
    DEAD,
    /** Perhaps a query, which would outlive the socket unless cancelled. */
    BUSY
  }

  /** Work on the connection that must not hang. */
  public interface Task<T> {
    T run() throws SQLException;
  }

  public Backend(Address address) {
    this.address = address;
    this.line = new Line(address);
  }

  /**
   * Logs in on the calling thread. After a failure nothing is left open.
   *
   * @param properties for the driver; changed here, and not kept
   * @return null on success
   */
  public @Nullable LoginFailure logIn(
      Properties properties,
      @Nullable String keyPassword,
      Resolver resolver,
      Runnable onFirstByte,
      long nanos) {
    // Puts the application name in the startup packet, which saves a round trip and outlasts
    // resets.
    properties.putIfAbsent("assumeMinServerVersion", "9.0");
    properties.putIfAbsent("tcpKeepAlive", "true");
    Runnable wipe = KeyPassword.install(properties, keyPassword);
    Thread thread = Thread.currentThread();
    ClassLoader context = thread.getContextClassLoader();
    line.setDeadline(System.nanoTime() + nanos);
    try {
      line.beginLogin(
          SocketFactoryFactory.getSocketFactory(properties),
          properties.getProperty("localSocketAddress"),
          resolver,
          onFirstByte);
      Sockets.install(properties, line);
      if (Sockets.class.getClassLoader() != PgConnection.class.getClassLoader()) {
        // A driver in a parent loader finds our classes through this one only.
        thread.setContextClassLoader(Sockets.class.getClassLoader());
        // And must not take another copy of them that lies beside it.
        properties.setProperty("classLoaderStrategy", "context-first");
      }
      // Not through Driver, which reads password files, logs its URL and keeps other defaults.
      String database = URLEncoder.encode(properties.getProperty("PGDBNAME"), UTF_8);
      String url = "jdbc:postgresql://" + address + "/" + database;
      var connection = new PgConnection(new HostSpec[] {new Endpoint(address)}, properties, url);
      line.cancelGate = new CancelGate(connection);
      raw = connection;
      return null;
    } catch (SQLException | RuntimeException e) {
      return LoginFailure.of(address, line, e);
    } finally {
      thread.setContextClassLoader(context);
      wipe.run();
      line.endLogin();
      line.clearDeadline();
      if (raw == null) {
        // A server that sent nothing has counted nothing, and one that is late gets no more time.
        long wait = line.wasHeard && !line.timedOut ? EXIT_WAIT : 0;
        line.awaitExit(System.nanoTime() + wait);
      }
    }
  }

  public PgConnection raw() {
    return requireNonNull(raw);
  }

  public boolean isOpen() {
    return line.isOpen();
  }

  /** False if the server has sent something unasked, which is usually its farewell. */
  public boolean isQuiet() {
    return !line.hasInput();
  }

  /** The real time since its login was allowed. */
  public long ageNanos() {
    return System.nanoTime() - createdAt;
  }

  /** Whether a deadline has cut this connection off. */
  public boolean timedOut() {
    return line.timedOut;
  }

  /** Runs the task with reads cut off after {@code nanos}, whatever the thread's interrupt flag. */
  public <T> T within(long nanos, Task<T> task) throws SQLException {
    // On a virtual thread the flag would close the socket.
    boolean interrupted = Thread.interrupted();
    line.setDeadline(System.nanoTime() + nanos);
    try {
      return task.run();
    } finally {
      line.clearDeadline();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Makes a login that is under way, or about to start, fail at once. */
  public void abortLogin() {
    line.abort();
  }

  /**
   * Closes them all and waits for their backends to exit, for as long as some server responds at
   * least every 250 ms.
   */
  public static void close(List<Backend> backends, Goodbye goodbye) {
    boolean interrupted = Thread.interrupted();
    try {
      long deadline = hangUpAll(backends, goodbye);
      for (Backend backend : backends) {
        backend.line.awaitExit(deadline);
        // Not sooner: closing TLS waits for a read in progress, which only now is sure to end.
        backend.closeDriver();
        deadline = extended(deadline);
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns until when to wait. A server too slow to take a cancel costs the others nothing. */
  private static long hangUpAll(List<Backend> backends, Goodbye goodbye) {
    Set<Address> late = new HashSet<>();
    long waitUntil = System.nanoTime();
    for (Backend backend : backends) {
      long deadline = late.contains(backend.address) ? System.nanoTime() : exitDeadline();
      backend.hangUp(goodbye, deadline);
      if (System.nanoTime() - deadline < 0) {
        waitUntil = deadline;
      } else {
        late.add(backend.address);
      }
    }
    return waitUntil;
  }

  static long exitDeadline() {
    return System.nanoTime() + EXIT_WAIT;
  }

  private static long extended(long deadline) {
    return System.nanoTime() - deadline < 0 ? exitDeadline() : deadline;
  }

  private void hangUp(Goodbye goodbye, long deadline) {
    PgConnection connection = raw;
    if (connection == null || !closing.compareAndSet(false, true)) {
      return;
    }
    line.closeBy(deadline);
    if (goodbye == Goodbye.IDLE) {
      closeDriver();
      return;
    }
    if (goodbye == Goodbye.BUSY) {
      // Not cut yet: a pooler forgets the cancel key as soon as its client hangs up.
      line.mute();
      cancel(connection);
    }
    line.abort();
    if (goodbye == Goodbye.BUSY) {
      // For a query that was still on its way to the server.
      cancel(connection);
    }
  }

  private static void cancel(PgConnection connection) {
    try {
      connection.getQueryExecutor().sendQueryCancel();
    } catch (SQLException | RuntimeException e) {
      // The query then ends when it next writes to the socket.
    }
  }

  private void closeDriver() {
    PgConnection connection = raw;
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException | RuntimeException e) {
      // The socket is ours, and is closed whatever the driver thinks.
    }
  }
}
