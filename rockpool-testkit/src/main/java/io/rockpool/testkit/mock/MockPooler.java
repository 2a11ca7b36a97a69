package io.rockpool.testkit.mock;

import io.rockpool.testkit.Tenant;
import io.rockpool.testkit.mock.Imitation.Habit;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A loopback pooler that behaves as an {@link Imitation} says. It asks for no password and has
 * none, so its server must trust the login. When it pools, it starts with {@link #BACKENDS}
 * backends, and opens another instead of making a client wait.
 */
public final class MockPooler implements AutoCloseable {
  /** More than one, so that the backend can change between two transactions. */
  public static final int BACKENDS = 3;

  private static final int CANCEL_REQUEST = 80877102;
  private static final Set<Integer> ENCRYPTION_REQUESTS = Set.of(80877103, 80877104);

  private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool(MockPooler::daemon);
  private final Set<Wire> wires = ConcurrentHashMap.newKeySet();
  private final Map<Integer, Client> bySecret = new ConcurrentHashMap<>();
  private final AtomicInteger logins = new AtomicInteger();
  private final Imitation imitation;
  private final int serverPort;
  private volatile boolean pooling;

  /** Free backends by the parameters that their clients have in common. Its own lock guards it. */
  private final Map<Map<String, String>, Deque<Backend>> free = new HashMap<>();

  interface Task {
    void run() throws IOException;
  }

  /** Starts it in front of a port on 127.0.0.1. */
  public MockPooler(int serverPort, Imitation imitation) throws IOException {
    this.serverPort = serverPort;
    this.imitation = imitation;
    pooling = imitation.poolsTransactions();
    inBackground(this::accept);
  }

  /** The login through the pooler. */
  public Tenant front(Tenant login) {
    return login.withPort(listener.getLocalPort());
  }

  /** From now on each client gives up its backend at the end of a transaction, as it then is. */
  public void startPooling() {
    pooling = true;
  }

  private void accept() throws IOException {
    while (true) {
      Wire wire = new Wire(listener.accept());
      wires.add(wire);
      inBackground(() -> serve(wire));
    }
  }

  private void serve(Wire wire) throws IOException {
    int secret = logins.incrementAndGet();
    try {
      Message packet = wire.read(Message.STARTUP);
      while (ENCRYPTION_REQUESTS.contains(packet.intAt(0))) {
        wire.declineEncryption();
        packet = wire.read(Message.STARTUP);
      }
      if (packet.intAt(0) != CANCEL_REQUEST) {
        Client client = new Client(this, imitation, wire, Login.of(packet, imitation));
        bySecret.put(secret, client);
        client.serve(secret);
      } else {
        Client cancelled = bySecret.get(packet.intAt(8));
        if (cancelled != null) {
          cancelled.cancel();
        }
      }
    } catch (Refusal refusal) {
      wire.send(refusal.error);
    } finally {
      wire.close();
      wires.remove(wire);
      bySecret.remove(secret);
    }
  }

  boolean isPooling() {
    return pooling;
  }

  int processId(Backend backend, int loginNumber) {
    if (imitation.has(Habit.REAL_PROCESS_ID)) {
      return backend.pid();
    }
    return imitation.has(Habit.COUNTS_PROCESS_IDS)
        ? loginNumber
        : ThreadLocalRandom.current().nextInt();
  }

  Backend take(Login login) throws IOException {
    if (!pooling) {
      return open(login.forwarded());
    }
    synchronized (free) {
      Deque<Backend> backends = pool(login);
      if (backends.isEmpty()) {
        return open(common(login));
      }
      return imitation.has(Habit.PREFERS_ONE_BACKEND)
          ? backends.removeLast()
          : backends.removeFirst();
    }
  }

  void free(Login login, Backend backend) throws IOException {
    synchronized (free) {
      pool(login).addLast(backend);
    }
  }

  private Deque<Backend> pool(Login login) throws IOException {
    Deque<Backend> backends = free.get(common(login));
    if (backends == null) {
      backends = new ArrayDeque<>();
      while (backends.size() < BACKENDS) {
        backends.add(open(common(login)));
      }
      free.put(common(login), backends);
    }
    return backends;
  }

  /** A pooler that began late mixes backends that had different logins. */
  private Map<String, String> common(Login login) {
    return imitation.poolsTransactions() ? login.forwarded() : login.identity();
  }

  private Backend open(Map<String, String> parameters) throws IOException {
    Backend backend = new Backend(serverPort, parameters, imitation);
    wires.add(backend.wire);
    return backend;
  }

  /** Runs a task that ends when one of its sockets does. */
  void inBackground(Task task) {
    threads.execute(
        () -> {
          try {
            task.run();
          } catch (IOException ended) {
            // The peers see their sockets close, which is all that a real pooler would tell them.
          }
        });
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "mock-pooler");
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    wires.forEach(Wire::close);
    threads.shutdown();
  }
}
