package io.rockpool.internal.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/**
 * A Unix domain socket as a {@link Socket}, which the JDK offers only as a channel.
 *
 * <p>The channel does not block, because a blocking one has no timeout and is closed by an
 * interrupt. TCP's options go to the inherited socket, which is never connected.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the inherited state is not involved
final class UnixSocket extends Socket {
  /** How soon a blocked write notices that another thread has closed the socket. */
  private static final int CLOSE_CHECK_MILLIS = 50;

  private final SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
  private final Selector readable = Selector.open();

  /** A channel cannot count its unread bytes, so {@code available} reads one into this buffer. */
  @GuardedBy("itself")
  private final ByteBuffer peeked = ByteBuffer.allocate(1);

  private volatile int timeoutMillis;

  UnixSocket() throws IOException {
    super(Proxy.NO_PROXY);
  }

  @Override
  public void connect(SocketAddress address, int millis) throws IOException {
    channel.configureBlocking(false);
    if (!channel.connect(address)) {
      try (Selector connected = Selector.open()) {
        channel.register(connected, SelectionKey.OP_CONNECT);
        await(connected, millis);
      }
      if (!channel.finishConnect()) {
        throw new SocketTimeoutException("Connect timed out");
      }
    }
    channel.register(readable, SelectionKey.OP_READ);
  }

  @Override
  public boolean isConnected() {
    return channel.isConnected();
  }

  @Override
  public void setSoTimeout(int millis) {
    timeoutMillis = millis;
  }

  @Override
  public InputStream getInputStream() {
    return new BulkInputStream() {
      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        int millis = timeoutMillis;
        long deadline = System.nanoTime() + MILLISECONDS.toNanos(millis);
        int count;
        while ((count = poll(ByteBuffer.wrap(into, offset, length))) == 0 && length > 0) {
          int left = millis == 0 ? 0 : Transport.millisUntil(deadline);
          if (millis > 0 && left == 0) {
            throw new SocketTimeoutException("Read timed out");
          }
          await(readable, left);
        }
        return count;
      }

      @Override
      public int available() throws IOException {
        synchronized (peeked) {
          if (channel.read(peeked) > 0) {
            // A reader that is about to wait would never hear of the byte that was taken.
            readable.wakeup();
          }
          return peeked.position();
        }
      }
    };
  }

  private int poll(ByteBuffer into) throws IOException {
    synchronized (peeked) {
      if (peeked.position() == 0 || !into.hasRemaining()) {
        return channel.read(into);
      }
      into.put(peeked.flip());
      peeked.clear();
      return 1;
    }
  }

  @Override
  public OutputStream getOutputStream() {
    return new BulkOutputStream() {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer rest = ByteBuffer.wrap(bytes, offset, length);
        channel.write(rest);
        if (rest.hasRemaining()) {
          try (Selector selector = Selector.open()) {
            channel.register(selector, SelectionKey.OP_WRITE);
            while (rest.hasRemaining()) {
              await(selector, CLOSE_CHECK_MILLIS);
              channel.write(rest);
            }
          }
        }
      }
    };
  }

  /** Waits whatever the interrupt flag, as a TCP socket does. Zero means no limit. */
  private static void await(Selector selector, int millis) throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      selector.select(key -> {}, millis);
    } catch (ClosedSelectorException e) {
      throw new SocketException("Socket closed");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public void shutdownOutput() throws IOException {
    channel.shutdownOutput();
  }

  @Override
  public void close() throws IOException {
    try (channel;
        readable) {
      super.close();
    }
  }
}
