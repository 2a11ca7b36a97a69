package io.rockpool;

import io.rockpool.internal.net.NameLookup;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A resolver for tests, which asks no name server. A name that starts with {@code hangs} blocks
 * until this is closed, one that starts with {@code unknown} fails, and any other is 127.0.0.1.
 */
public final class Names implements NameLookup, AutoCloseable {
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private final AtomicInteger hanging = new AtomicInteger();

  @Override
  public InetAddress[] addressesOf(String name) throws UnknownHostException {
    if (name.startsWith("hangs")) {
      hanging.incrementAndGet();
      // Like the system's resolver, this ignores interrupts.
      closed.join();
    }
    if (name.startsWith("hangs") || name.startsWith("unknown")) {
      throw new UnknownHostException(name);
    }
    return new InetAddress[] {InetAddress.getByAddress(name, new byte[] {127, 0, 0, 1})};
  }

  /** How many lookups have hung. */
  public int hanging() {
    return hanging.get();
  }

  @Override
  public void close() {
    closed.complete(null);
  }
}
