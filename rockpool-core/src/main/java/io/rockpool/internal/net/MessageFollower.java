package io.rockpool.internal.net;

import java.io.IOException;

/**
 * Finds the messages of PostgreSQL's protocol in a stream that passes by in pieces of any size. It
 * holds no bytes back. Not thread-safe.
 */
public abstract class MessageFollower {
  private static final int HEADER_BYTES = 5;
  private static final int LENGTH_BYTES = 4;

  // These describe the message that is passing.
  private int headerBytes;
  private int type;
  private int left;
  private boolean readsBody;

  /**
   * Returns whether to see the message's {@link #body}.
   *
   * @param bodyLength negative if the message declares an impossible length
   */
  protected abstract boolean begin(int type, int bodyLength) throws IOException;

  /** Gets one byte of a body, and the number that are still to come. */
  protected void body(int value, int left) throws IOException {}

  protected void end() throws IOException {}

  /** Takes the next piece of the stream. */
  public final void follow(byte[] bytes, int from, int to) throws IOException {
    for (int i = from; i < to; ) {
      if (headerBytes == 0) {
        type = bytes[i++];
        headerBytes = 1;
      } else if (headerBytes < HEADER_BYTES) {
        left = left << 8 | (bytes[i++] & 0xff);
        if (++headerBytes == HEADER_BYTES) {
          int bodyLength = left < LENGTH_BYTES ? -1 : left - LENGTH_BYTES;
          left = Math.max(0, bodyLength);
          readsBody = begin(type, bodyLength);
        }
      } else if (readsBody) {
        body(bytes[i++] & 0xff, --left);
      } else {
        int skipped = Math.min(left, to - i);
        i += skipped;
        left -= skipped;
      }
      if (headerBytes == HEADER_BYTES && left == 0) {
        headerBytes = 0;
        end();
      }
    }
  }

  /** How much of a body is still to come, by what its header declared. */
  final int leftOfBody() {
    return headerBytes == HEADER_BYTES ? left : 0;
  }

  public final boolean isBetweenMessages() {
    return headerBytes == 0;
  }
}
