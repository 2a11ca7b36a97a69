package io.rockpool.internal.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Policy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Turns a host into the addresses that may be dialled, under a deadline. The system's resolver has
 * no timeout, so it runs on one of a few threads that exist only while they have work.
 */
public final class Resolver implements AutoCloseable {
  private static final int MOST_THREADS = 16;
  private static final int BUSY_RETRY_MILLIS = 2;

  private final Policy policy;
  private final ExecutorService threads;

  /** Callers share the lookup of a name, so a name that hangs takes a single thread. */
  private final Map<String, Future<InetAddress[]>> running = new ConcurrentHashMap<>();

  public Resolver(Policy policy, ThreadFactory factory) {
    this.policy = policy;
    this.threads =
        new ThreadPoolExecutor(0, MOST_THREADS, 1, SECONDS, new SynchronousQueue<>(), factory);
  }

  /** Returns the addresses that the policy allows, or throws if there is none. */
  List<InetAddress> resolve(Address address, Transport transport) throws IOException, SQLException {
    InetAddress literal = Address.literal(address.host());
    boolean needsLookup = literal == null || address.host().contains("%");
    InetAddress[] found =
        needsLookup ? lookUp(address.host(), transport) : new InetAddress[] {literal};
    List<InetAddress> allowed = new ArrayList<>();
    SQLException refusal = null;
    for (InetAddress each : found) {
      try {
        policy.checkDialled(address, each);
        allowed.add(each);
      } catch (SQLException e) {
        refusal = e;
      }
    }
    if (refusal != null && allowed.isEmpty()) {
      throw refusal;
    }
    return allowed;
  }

  /** A trusted socket factory's socket may have no address. */
  void check(Address written, @Nullable InetAddress dialled) throws SQLException {
    if (dialled != null) {
      policy.checkDialled(written, dialled);
    }
  }

  private InetAddress[] lookUp(String name, Transport transport) throws IOException {
    Future<InetAddress[]> lookup = null;
    try {
      while (true) {
        int millis = transport.nextWaitMillis();
        try {
          lookup = lookup == null ? running.computeIfAbsent(name, this::start) : lookup;
          return lookup.get(millis, MILLISECONDS);
        } catch (RejectedExecutionException everyThreadTaken) {
          Thread.sleep(BUSY_RETRY_MILLIS);
        } catch (TimeoutException e) {
          // The next call to nextWaitMillis throws once the time is up.
        }
      }
    } catch (ExecutionException e) {
      throw (IOException) new UnknownHostException("Unknown host").initCause(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SocketException("The name lookup was interrupted");
    }
  }

  private Future<InetAddress[]> start(String name) {
    return threads.submit(
        () -> {
          try {
            return InetAddress.getAllByName(name);
          } finally {
            running.remove(name);
          }
        });
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      threads.awaitTermination(250, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
