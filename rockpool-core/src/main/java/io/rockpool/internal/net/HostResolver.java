package io.rockpool.internal.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.rockpool.internal.target.Address;
import io.rockpool.internal.target.Policy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Looks up names under a deadline. The system's resolver has no timeout and ignores interrupts, so
 * each lookup runs on a thread of its own, which the caller can leave behind. Thread-safe.
 */
final class HostResolver {
  /** The most lookups that may be running when one for an unfamiliar name starts. */
  private static final int MOST_LOOKUPS = 256;

  /** Only names that have resolved before may use these, so names that hang cannot block them. */
  private static final int RESERVED_LOOKUPS = 64;

  private static final int BUSY_RETRY_MILLIS = 10;

  private final NameLookup lookup;
  private final ExecutorService threads;

  /** Callers share the lookup of a name, so a name that hangs takes a single thread. */
  @GuardedBy("this")
  private final Map<String, Future<InetAddress[]>> running = new HashMap<>();

  private final Cache<String, Boolean> resolvedBefore =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  HostResolver(NameLookup lookup, ExecutorService threads) {
    this.lookup = lookup;
    this.threads = threads;
  }

  /** Returns the addresses that the policy allows, or throws if there is none. */
  List<InetAddress> resolve(Address address, Policy policy, Transport transport)
      throws IOException, SQLException {
    InetAddress literal = Address.literal(address.host());
    boolean needsLookup = literal == null || address.host().contains("%");
    InetAddress[] found =
        needsLookup ? await(address.host(), transport) : new InetAddress[] {literal};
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

  private InetAddress[] await(String name, Transport transport) throws IOException {
    Future<InetAddress[]> answer = null;
    try {
      while (true) {
        int millis = transport.nextWaitMillis();
        answer = answer == null ? tryStart(name) : answer;
        try {
          if (answer != null) {
            return answer.get(millis, MILLISECONDS);
          }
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

  /** Joins or starts the name's lookup. Returns null if too many others are running. */
  private synchronized @Nullable Future<InetAddress[]> tryStart(String name) {
    int most = MOST_LOOKUPS + (resolvedBefore.getIfPresent(name) == null ? 0 : RESERVED_LOOKUPS);
    return running.size() < most
        ? running.computeIfAbsent(name, key -> threads.submit(() -> lookUp(name)))
        : running.get(name);
  }

  private InetAddress[] lookUp(String name) throws UnknownHostException {
    try {
      InetAddress[] found = lookup.addressesOf(name);
      resolvedBefore.put(name, true);
      return found;
    } finally {
      synchronized (this) {
        running.remove(name);
      }
    }
  }
}
