package io.rockpool.ssh;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/**
 * An SSH channel as a {@link Socket}. No local port is opened, so no other process can use the
 * tunnel. TCP's options go to the inherited socket, which is never connected.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the inherited state is not involved
final class ChannelSocket extends Socket {
  /** Opens the channel that a socket stands for. */
  interface Source {
    Forward connect(InetSocketAddress server, Waiter waiter, long deadline) throws IOException;
  }

  private final Source source;
  private final Waiter waiter = new Waiter();
  private volatile @Nullable Forward forward;
  private volatile int timeoutMillis;

  ChannelSocket(Source source) {
    super(Proxy.NO_PROXY);
    this.source = source;
  }

  @Override
  public void connect(SocketAddress server, int millis) throws IOException {
    forward = source.connect((InetSocketAddress) server, waiter, Waiter.deadline(millis));
    if (waiter.isClosed()) {
      // Another thread closed this socket before it could see the channel.
      close();
      throw new SocketException("Socket closed");
    }
  }

  @Override
  public boolean isConnected() {
    return forward != null;
  }

  @Override
  public void setSoTimeout(int millis) {
    timeoutMillis = millis;
  }

  @Override
  public int getSoTimeout() {
    return timeoutMillis;
  }

  @Override
  public InputStream getInputStream() throws IOException {
    Forward channel = connected();
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        return length == 0 ? 0 : channel.read(into, offset, length, Waiter.deadline(timeoutMillis));
      }

      @Override
      public int available() {
        return channel.available();
      }
    };
  }

  @Override
  public OutputStream getOutputStream() throws IOException {
    Forward channel = connected();
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        channel.write(bytes, offset, length);
      }
    };
  }

  @Override
  public void shutdownOutput() throws IOException {
    connected().shutdownOutput();
  }

  @Override
  public void close() throws IOException {
    waiter.close();
    try {
      Forward channel = forward;
      if (channel != null) {
        channel.release();
      }
    } finally {
      super.close();
    }
  }

  private Forward connected() throws SocketException {
    Forward channel = forward;
    if (channel == null) {
      throw new SocketException("Socket is not connected");
    }
    return channel;
  }
}
