package io.rockpool.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.testkit.Zipf;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** HTTP clients that favour a few tenants, visit the rest now and then, and check each answer. */
final class Traffic {
  private static final double SKEW = 1.3;
  private static final int TIMEOUT_MILLIS = 30_000;

  final LongAdder requests = new LongAdder();
  final LongAdder failed = new LongAdder();
  final LongAdder misrouted = new LongAdder();
  final Set<String> served = ConcurrentHashMap.newKeySet();

  private final AtomicReference<String> firstProblem = new AtomicReference<>();
  private final List<Thread> clients = new ArrayList<>();
  private final String address;

  /** Starts the clients, which stop by themselves after {@code options.seconds}. */
  Traffic(String address, List<Tenants.Entry> tenants, Options options) {
    this.address = address;
    // Keeps one socket a client alive. The default is 5 in all.
    System.setProperty("http.maxConnections", String.valueOf(options.clients));
    long end = System.nanoTime() + Duration.ofSeconds(options.seconds).toNanos();
    for (int i = 0; i < options.clients; i++) {
      Zipf ranks = new Zipf(tenants.size(), SKEW, i);
      Runnable client =
          () -> {
            do {
              request(tenants.get(ranks.next()));
              LockSupport.parkNanos(options.pause().toNanos());
            } while (System.nanoTime() - end < 0);
          };
      clients.add(new Thread(client, "client-" + i));
    }
    clients.forEach(Thread::start);
  }

  boolean running() {
    return clients.stream().anyMatch(Thread::isAlive);
  }

  Optional<String> firstProblem() {
    return Optional.ofNullable(firstProblem.get());
  }

  private void request(Tenants.Entry tenant) {
    try {
      URI uri = URI.create(address + Service.TENANTS + tenant.name());
      HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      http.setConnectTimeout(TIMEOUT_MILLIS);
      http.setReadTimeout(TIMEOUT_MILLIS);
      int status = http.getResponseCode();
      try (InputStream body = status == 200 ? http.getInputStream() : http.getErrorStream()) {
        check(tenant, status, new String(body.readAllBytes(), UTF_8));
      }
    } catch (IOException | RuntimeException e) {
      problem(failed, tenant, e.toString());
    }
    requests.increment();
  }

  private void check(Tenants.Entry tenant, int status, String answer) {
    if (status != 200) {
      problem(failed, tenant, "HTTP " + status + ": " + answer.strip());
    } else if (answer.equals(tenant.answer() + "\n")) {
      served.add(tenant.name());
    } else {
      problem(misrouted, tenant, "expected " + tenant.answer() + ", got " + answer.strip());
    }
  }

  private void problem(LongAdder kind, Tenants.Entry tenant, String what) {
    kind.increment();
    firstProblem.compareAndSet(null, "tenant " + tenant.name() + ": " + what);
  }
}
