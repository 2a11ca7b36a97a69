package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.Network;
import io.rockpool.internal.net.Transport;
import io.rockpool.internal.target.OwnParameters;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.HostSpec;

/**
 * A pgjdbc connection whose sockets and query timers come from a {@link Transport}.
 *
 * <p>pgjdbc runs all query timeouts in the JVM on one thread, and sends each cancel from it. A host
 * that froze during a cancel would hold up the timeouts of every other.
 */
final class TransportConnection extends PgConnection {
  /** Null while the superclass's constructor runs, which may execute a statement. */
  private final @Nullable Network network;

  /** pgjdbc starts and stops a statement's timer on the thread that executes the statement. */
  private final Map<Thread, Future<?>> timers = new ConcurrentHashMap<>(2);

  /** Whether the application has set {@code statementTimeout}. */
  final boolean limitsStatements;

  private TransportConnection(HostSpec[] hosts, Properties properties, String url, Network network)
      throws SQLException {
    super(hosts, properties, url);
    this.network = network;
    limitsStatements = properties.containsKey(OwnParameters.STATEMENT_TIMEOUT);
  }

  /** Logs in, and leaves the properties unchanged. */
  static PgConnection open(HostSpec[] hosts, Properties given, String url, Transport transport)
      throws SQLException {
    Properties properties = new Properties();
    properties.putAll(given);
    TransportSocketFactory.install(properties, transport);
    TransportTlsFactory.install(properties);
    return new TransportConnection(hosts, properties, url, transport.network());
  }

  @Override
  public void addTimerTask(TimerTask task, long millis) {
    // During the login, its own deadline applies instead.
    if (network != null) {
      Thread caller = Thread.currentThread();
      Runnable timeOut =
          () -> {
            timers.remove(caller);
            task.run();
          };
      timers.put(caller, network.schedule(timeOut, millis));
    }
  }

  @Override
  public void purgeTimerTasks() {
    Future<?> timer = network == null ? null : timers.remove(Thread.currentThread());
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
