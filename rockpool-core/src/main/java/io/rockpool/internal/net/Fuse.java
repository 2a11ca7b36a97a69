package io.rockpool.internal.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketException;

/**
 * Keeps everybody out of a connection's streams once an {@link Error} has passed through one.
 *
 * <p>The JVM can throw a {@code StackOverflowError} just after a {@code ReentrantLock} has been
 * taken, and the lock then stays taken. The JDK's sockets and TLS use such locks, so the next
 * thread to read, write or close would wait for ever, whatever its timeout. Thread-safe.
 */
final class Fuse {
  /** Setting a field needs no stack, so this cannot overflow again. */
  private volatile boolean blown;

  boolean isBlown() {
    return blown;
  }

  InputStream protect(InputStream in) {
    return new BulkInputStream() {
      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        return pass(() -> in.read(into, offset, length));
      }

      @Override
      public int available() throws IOException {
        return pass(in::available);
      }
    };
  }

  /** The result flushes after each write, since an application's socket may buffer. */
  OutputStream protect(OutputStream out) {
    return new BulkOutputStream() {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        pass(
            () -> {
              out.write(bytes, offset, length);
              out.flush();
              return length;
            });
      }
    };
  }

  private interface Call {
    int run() throws IOException;
  }

  private int pass(Call call) throws IOException {
    if (blown) {
      throw new SocketException("Socket closed");
    }
    try {
      return call.run();
    } catch (Error e) {
      blown = true;
      throw e;
    }
  }
}
