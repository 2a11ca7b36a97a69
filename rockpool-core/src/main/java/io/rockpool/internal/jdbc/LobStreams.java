package io.rockpool.internal.jdbc;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.sql.SQLException;

/** Wraps one stream of a large object. Each of its calls can reach the server. */
final class LobStreams extends Dependent {
  private interface Action {
    void run() throws IOException;
  }

  private boolean closed;

  LobStreams(BorrowedConnection connection) {
    super(connection);
  }

  InputStream wrapInputStream(InputStream raw) {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        return get(raw::read);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return get(() -> raw.read(bytes, offset, length));
      }

      @Override
      public boolean markSupported() {
        return raw.markSupported();
      }

      @Override
      public void mark(int limit) {
        raw.mark(limit); // notes a position, locally
      }

      @Override
      public void reset() throws IOException {
        run(raw::reset);
      }

      @Override
      public void close() throws IOException {
        closeSource(raw);
      }
    };
  }

  Reader wrapReader(Reader raw) {
    return new Reader() {
      @Override
      public int read(char[] chars, int offset, int length) throws IOException {
        return get(() -> raw.read(chars, offset, length));
      }

      @Override
      public void close() throws IOException {
        closeSource(raw);
      }
    };
  }

  OutputStream wrapOutputStream(OutputStream raw) {
    return new OutputStream() {
      @Override
      public void write(int b) throws IOException {
        run(() -> raw.write(b));
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        run(() -> raw.write(bytes, offset, length));
      }

      @Override
      public void flush() throws IOException {
        run(raw::flush);
      }

      @Override
      public void close() throws IOException {
        closeOnce(raw);
      }
    };
  }

  Writer wrapWriter(Writer raw) {
    return new Writer() {
      @Override
      public void write(char[] chars, int offset, int length) throws IOException {
        run(() -> raw.write(chars, offset, length));
      }

      @Override
      public void flush() throws IOException {
        run(raw::flush);
      }

      @Override
      public void close() throws IOException {
        closeOnce(raw);
      }
    };
  }

  /**
   * After the return, closing an input does nothing. Closing an output fails, as data may be lost.
   */
  private void closeSource(Closeable raw) throws IOException {
    if (!borrow.isClosed()) {
      closeOnce(raw);
    }
  }

  private void closeOnce(Closeable raw) throws IOException {
    if (!closed) {
      closed = true;
      run(raw::close);
    }
  }

  private void run(Action action) throws IOException {
    get(
        () -> {
          action.run();
          return 0;
        });
  }

  private int get(Call<Integer, IOException> call) throws IOException {
    try {
      return counted(call);
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
