package io.rockpool.testkit;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One relayed connection. Only the relay's thread touches it. */
final class Link {
  /** What {@link #flush} returns when time alone will bring nothing to send. */
  static final long NEVER = Long.MAX_VALUE;

  private static final int WINDOW_BYTES = 1 << 20;

  private final End client;
  private final @Nullable End server; // null when stalled
  private boolean answered = true;
  boolean frozen;

  /** Bytes on their way. An empty chunk is the end of the stream. */
  private record Chunk(ByteBuffer bytes, long dueNanos) {}

  Link(Selector selector, SocketChannel client, @Nullable SocketChannel server) throws IOException {
    this.client = new End(selector, client);
    this.server = server == null ? null : new End(selector, server);
  }

  /** Queues what has arrived on one end for the other, and tells if that began a round trip. */
  boolean read(SelectionKey key, ByteBuffer buffer, long dueNanos) {
    boolean fromClient = key == client.key;
    End from = fromClient || server == null ? client : server;
    End to = fromClient ? server : client;
    int count = from.read(buffer.clear());
    if (count == 0 || to == null) {
      return false;
    }
    to.queue(new Chunk(ByteBuffer.allocate(buffer.position()).put(buffer.flip()).flip(), dueNanos));
    if (count < 0) {
      return false;
    }
    boolean began = fromClient && answered;
    answered = !fromClient;
    return began;
  }

  /** Sends what is due, and returns the nanoseconds until more is. */
  long flush(long now, long dripNanos) {
    if (server == null) {
      return NEVER;
    }
    long wait = frozen ? NEVER : Math.min(server.flush(now, 0), client.flush(now, dripNanos));
    client.watch(server);
    server.watch(client);
    return wait;
  }

  boolean clientOpen() {
    return !client.readEnded;
  }

  boolean finished() {
    return server == null ? client.readEnded : client.writeEnded && server.writeEnded;
  }

  void close() throws IOException {
    client.channel.close();
    if (server != null) {
      server.channel.close();
    }
  }

  /** A socket, and what waits to be written to it. */
  private final class End {
    final SocketChannel channel;
    final SelectionKey key;
    final Queue<Chunk> outbox = new ArrayDeque<>();
    int outboxBytes;
    long lastDripNanos = System.nanoTime();
    boolean congested;
    boolean readEnded;
    boolean writeEnded;

    End(Selector selector, SocketChannel channel) throws IOException {
      this.channel = channel;
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
      key = channel.register(selector, SelectionKey.OP_READ, Link.this);
    }

    int read(ByteBuffer buffer) {
      int count;
      try {
        count = channel.read(buffer);
      } catch (IOException reset) {
        count = -1;
      }
      readEnded = count < 0;
      return count;
    }

    void queue(Chunk chunk) {
      if (!writeEnded) {
        outbox.add(chunk);
        outboxBytes += chunk.bytes.remaining();
      }
    }

    long flush(long now, long dripNanos) {
      congested = false;
      for (Chunk chunk = outbox.peek(); chunk != null && !congested; chunk = outbox.peek()) {
        long wait =
            Math.max(chunk.dueNanos - now, dripNanos > 0 ? lastDripNanos + dripNanos - now : 0);
        if (wait > 0) {
          return wait;
        }
        lastDripNanos = now;
        try {
          write(chunk.bytes, dripNanos > 0 ? 1 : chunk.bytes.remaining());
        } catch (IOException peerGone) {
          // The other direction goes on: the peer's last words may still be on their way.
          writeEnded = true;
          outbox.clear();
          outboxBytes = 0;
        }
      }
      return NEVER;
    }

    private void write(ByteBuffer bytes, int length) throws IOException {
      if (bytes.hasRemaining()) {
        int written = channel.write(bytes.slice(bytes.position(), length));
        bytes.position(bytes.position() + written);
        outboxBytes -= written;
        congested = written < length;
      } else {
        channel.shutdownOutput();
        writeEnded = true;
      }
      if (!bytes.hasRemaining()) {
        outbox.remove();
      }
    }

    void watch(End other) {
      boolean reading = !readEnded && other.outboxBytes < WINDOW_BYTES;
      key.interestOps(
          (reading ? SelectionKey.OP_READ : 0)
              | (congested && !frozen ? SelectionKey.OP_WRITE : 0));
    }
  }
}
