package io.rockpool.internal.net;

import io.rockpool.ConnectionReport.Step;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a server from filling the heap during an exchange that Rockpool itself starts: a login, a
 * validation or a reset.
 *
 * <p>pgjdbc allocates by the length that a message declares, so counting bytes is not enough. This
 * class sits on the unencrypted streams of one socket and sees each length before pgjdbc does. It
 * holds no bytes back. While a borrower has the connection, it only follows where messages begin.
 *
 * <p>pgjdbc reads and writes from one thread at a time.
 */
final class MessageGuard extends MessageFollower {
  private static final int ENCRYPTION_REQUEST_BYTES = 8;

  // pgjdbc keeps more of a message than its bytes. A notice becomes an exception, with a stack.
  private static final int MESSAGE_COST = 32;
  private static final int NOTICE_COST = 2048;

  private enum Phase {
    /** Nothing is sent yet, or the server has declined to encrypt. */
    OPENING,
    /** The next byte answers a request to encrypt. */
    NEGOTIATING,
    MESSAGES,
    /** pgjdbc decrypts GSS above the socket, so we can only count bytes. */
    ENCRYPTED
  }

  final InputStream input;
  final OutputStream output;
  private final Transport transport;
  private Phase phase = Phase.OPENING;
  private boolean sawMessage;

  /** Whether the bytes that are being inspected belong to an exchange of ours. */
  private boolean limited;

  /** The shape of the message that is arriving, or null if that is a borrower's. */
  private @Nullable MessageShape shape;

  MessageGuard(Transport transport, InputStream in, OutputStream out) {
    this.transport = transport;
    input =
        new BulkInputStream() {
          @Override
          public int read(byte[] into, int offset, int length) throws IOException {
            int count = in.read(into, offset, phase == Phase.NEGOTIATING ? 1 : length);
            if (count > 0) {
              inspect(into, offset, offset + count);
            }
            return count;
          }

          @Override
          public int available() throws IOException {
            return in.available();
          }
        };
    output =
        transport.outputFilter.apply(
            new BulkOutputStream() {
              @Override
              public void write(byte[] bytes, int offset, int length) throws IOException {
                if (phase == Phase.OPENING && length == ENCRYPTION_REQUEST_BYTES) {
                  phase = Phase.NEGOTIATING;
                } else if (phase == Phase.OPENING && length > 0) {
                  phase = Phase.MESSAGES;
                  transport.step = Step.DATABASE;
                }
                out.write(bytes, offset, length);
              }

              @Override
              public void flush() throws IOException {
                out.flush();
              }
            });
  }

  private void inspect(byte[] bytes, int from, int to) throws IOException {
    limited = transport.limited;
    if (phase == Phase.NEGOTIATING) {
      // An SSH server's greeting starts with S too, but PostgreSQL then waits for our handshake.
      require(bytes[from] == 'S' ? input.available() == 0 : "NGE".indexOf(bytes[from]) >= 0);
      transport.step = Step.TLS;
      phase = bytes[from] == 'G' ? Phase.ENCRYPTED : Phase.OPENING;
    } else if (phase != Phase.ENCRYPTED) {
      follow(bytes, from, to);
    }
    if (limited) {
      transport.allowance -= to - from;
      if (transport.allowance < leftOfBody()) {
        throw violation("it sent more than 1 MiB");
      }
    }
  }

  @Override
  protected boolean begin(int type, int bodyLength) throws IOException {
    require(bodyLength >= 0);
    shape = limited ? MessageShape.of(type) : null;
    if (limited) {
      require(shape != null);
      transport.allowance -= type == 'N' || type == 'E' ? NOTICE_COST : MESSAGE_COST;
    }
    return limited;
  }

  @Override
  protected void body(int value, int left) throws IOException {
    require(shape != null && shape.accept(value, left));
  }

  @Override
  protected void end() throws IOException {
    require(shape == null || shape.isComplete());
    sawMessage = true;
  }

  private void require(boolean wellFormed) throws ProtocolException {
    if (!wellFormed) {
      // What fails before its first message is probably another kind of server.
      transport.step = sawMessage ? transport.step : Step.TCP;
      throw violation("it does not speak PostgreSQL's protocol");
    }
  }

  private ProtocolException violation(String what) {
    transport.sever();
    return new ProtocolException(what);
  }
}
