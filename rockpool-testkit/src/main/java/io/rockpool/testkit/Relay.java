package io.rockpool.testkit;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A loopback TCP relay that misbehaves on demand. It has one thread, {@code relay-<port>}, and
 * forwards each side's end of stream separately. A change is in force when its method returns.
 */
public final class Relay implements AutoCloseable {
  private static final long MILLISECOND = 1_000_000;
  private static final long POLL_NANOS = 50_000;

  private final Selector selector = Selector.open();
  private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();
  private final AtomicInteger accepted = new AtomicInteger();
  private final AtomicLong roundTrips = new AtomicLong();
  private final int port;
  private final Thread thread;

  // The rest belongs to the relay's thread. Other threads send it commands.
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(64 * 1024);
  private final Set<Link> links = new HashSet<>();
  private final Set<Link> unflushed = new HashSet<>();
  private ServerSocketChannel listener;
  private int targetPort;
  private boolean stalling;
  private long delayNanos;
  private long dripNanos;
  private boolean closed;

  private Relay(int targetPort) throws IOException {
    this.targetPort = targetPort;
    listener = listen(selector, 0);
    port = listener.socket().getLocalPort();
    thread = new Thread(() -> Unchecked.run(this::run), "relay-" + port);
    thread.setDaemon(true);
    thread.start();
  }

  public static Relay to(PostgresServer server) {
    return to(server.port());
  }

  /** A relay to a port on 127.0.0.1. */
  public static Relay to(int targetPort) {
    return Unchecked.get(() -> new Relay(targetPort));
  }

  public int port() {
    return port;
  }

  /** {@code host:port}. */
  public String address() {
    return Tenant.HOST + ":" + port;
  }

  /** Relays new connections again, after {@link #stall} or {@link #refuse}, on the same port. */
  public void pass() {
    change(() -> acceptNew(false));
  }

  /** Accepts new connections and never answers them. Existing ones go on. */
  public void stall() {
    change(() -> acceptNew(true));
  }

  /** Stops listening, so that new connections are refused. Existing ones go on. */
  public void refuse() {
    change(() -> listener.close());
  }

  /** Holds back all that existing connections send, their ends too. New ones are not affected. */
  public void freeze() {
    change(() -> links.forEach(link -> link.frozen = true));
  }

  /** Delivers what {@link #freeze} held back, and goes on. */
  public void thaw() {
    change(() -> links.forEach(link -> link.frozen = false));
  }

  /** Closes both sides of every existing connection. */
  public void cut() {
    change(this::closeLinks);
  }

  /** Passes the server's bytes on one at a time. Zero turns that off. */
  public void drip(Duration perByte) {
    change(() -> dripNanos = perByte.toNanos());
  }

  /** Delays each direction by this much, so a round trip by twice as much. Zero turns that off. */
  public void delay(Duration oneWay) {
    change(() -> delayNanos = oneWay.toNanos());
  }

  /** Sends new connections to another port on 127.0.0.1. */
  public void retarget(int otherPort) {
    change(() -> targetPort = otherPort);
  }

  /** Connections accepted so far, stalled ones included. */
  public int accepted() {
    return accepted.get();
  }

  /** Connections that are not cut and whose client has not ended its stream, frozen or not. */
  public int open() {
    return ask(() -> (int) links.stream().filter(Link::clientOpen).count());
  }

  /** How often a client has spoken first or after its server, over all connections. */
  public long roundTrips() {
    return roundTrips.get();
  }

  @Override
  public void close() {
    commands.add(() -> closed = true);
    selector.wakeup();
    Unchecked.run(thread::join);
  }

  private void change(Unchecked.Action action) {
    ask(
        () -> {
          action.run();
          unflushed.addAll(links);
          // A closed channel keeps its socket until the next selection.
          return selector.selectNow();
        });
  }

  private <T> T ask(Callable<T> question) {
    if (!thread.isAlive()) {
      throw new IllegalStateException("The relay is closed");
    }
    FutureTask<T> task = new FutureTask<>(question);
    commands.add(task);
    selector.wakeup();
    return Unchecked.get(() -> task.get(30, SECONDS));
  }

  private static ServerSocketChannel listen(Selector selector, int port) throws IOException {
    ServerSocketChannel channel = ServerSocketChannel.open();
    channel.setOption(StandardSocketOptions.SO_REUSEADDR, true);
    channel.bind(loopback(port), 1024).configureBlocking(false);
    channel.register(selector, SelectionKey.OP_ACCEPT);
    return channel;
  }

  @SuppressWarnings("AddressSelection") // a literal is one address
  private static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(Tenant.HOST, port);
  }

  private void acceptNew(boolean stall) throws IOException {
    stalling = stall;
    if (!listener.isOpen()) {
      listener = listen(selector, port);
    }
  }

  private void run() throws IOException {
    try (selector) {
      long waitNanos = Link.NEVER;
      while (!closed) {
        select(waitNanos);
        for (SelectionKey key : selector.selectedKeys()) {
          handle(key);
        }
        selector.selectedKeys().clear();
        for (Runnable command = commands.poll(); command != null; command = commands.poll()) {
          command.run();
        }
        waitNanos = flush();
      }
      listener.close();
      closeLinks();
    }
  }

  // A selector's timeout is in whole milliseconds, so the last one of a delay is polled.
  private void select(long waitNanos) throws IOException {
    if (waitNanos >= MILLISECOND) {
      selector.select(waitNanos == Link.NEVER ? 0 : waitNanos / MILLISECOND);
    } else if (selector.selectNow() == 0) {
      LockSupport.parkNanos(Math.min(waitNanos, POLL_NANOS));
    }
  }

  private void handle(SelectionKey key) throws IOException {
    if (!key.isValid()) {
      return;
    }
    if (key.attachment() instanceof Link link) {
      if (key.isReadable() && link.read(key, buffer, System.nanoTime() + delayNanos)) {
        roundTrips.incrementAndGet();
      }
      unflushed.add(link);
    } else {
      for (SocketChannel client = listener.accept(); client != null; client = listener.accept()) {
        accept(client);
      }
    }
  }

  private void accept(SocketChannel client) throws IOException {
    accepted.incrementAndGet();
    try {
      InetSocketAddress target = loopback(targetPort);
      links.add(new Link(selector, client, stalling ? null : SocketChannel.open(target)));
    } catch (IOException targetDown) {
      client.close();
    }
  }

  private long flush() throws IOException {
    long now = System.nanoTime();
    long soonest = Link.NEVER;
    for (Link link : List.copyOf(unflushed)) {
      long wait = link.flush(now, dripNanos);
      soonest = Math.min(soonest, wait);
      if (wait == Link.NEVER) {
        unflushed.remove(link);
      }
      if (link.finished()) {
        links.remove(link);
        link.close();
      }
    }
    return soonest;
  }

  private void closeLinks() throws IOException {
    for (Link link : links) {
      link.close();
    }
    links.clear();
    unflushed.clear();
  }
}
