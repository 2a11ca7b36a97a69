package io.rockpool.internal.pgjdbc;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The server's stream as the driver sees it: without the answers to what the {@link Pipeline} sent.
 * Those come first, since the server answers in order. Reports of changed settings pass through.
 */
final class OwnAnswers extends InputStream {
  /** ReadyForQuery, which ends statements that were sent ahead. */
  static final byte READY = 'Z';

  /** CloseComplete, which ends statements that travelled with the driver's. */
  static final byte CLOSED = '3';

  private static final int HEADER = 5;
  private static final int LONGEST_MESSAGE = 8192;
  private static final int MOST_BYTES = 256 * 1024;

  private final InputStream in;

  /** The type of the last message of each answer that is still to come, oldest first. */
  private final ArrayDeque<Byte> awaited = new ArrayDeque<>(4);

  /** Read from the server, and not yet dropped or given to the driver. */
  private ByteBuffer unread = ByteBuffer.allocate(512).limit(0);

  private ByteArrayOutputStream forDriver = new ByteArrayOutputStream(0);
  private int bytesOfAnswer;
  private boolean failed;

  /** The transaction that a prefix has joined, which reads along with the driver until it ends. */
  @Nullable JoinedTransaction joined;

  /** Mirrors whether {@link #awaited} has anything, for the thread that sends a cancel. */
  private volatile boolean awaiting;

  OwnAnswers(InputStream in) {
    this.in = in;
  }

  void expect(byte lastMessage) {
    awaited.add(lastMessage);
    awaiting = true;
  }

  boolean isAwaiting() {
    return awaiting;
  }

  /** Whether the server has sent more than our answers, as it does when it ends the session. */
  boolean hasMore() {
    return unread.hasRemaining();
  }

  /** Whether nothing from earlier exchanges is still to come, or to be given to the driver. */
  boolean isDrained() {
    return !awaiting && forDriver.size() == 0 && !unread.hasRemaining();
  }

  /** Reads all of our answers, and throws if one was an error. */
  void await() throws IOException {
    consume();
    checkNotFailed();
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    int count = readForDriver(into, offset, length);
    if (joined != null && count > 0) {
      joined.follow(into, offset, offset + count);
      joined = joined.isOver() ? null : joined;
    }
    return count;
  }

  private int readForDriver(byte[] into, int offset, int length) throws IOException {
    consume();
    if (forDriver.size() > 0) {
      forDriver.write(unread.array(), unread.position(), unread.remaining());
      unread = ByteBuffer.wrap(forDriver.toByteArray());
      forDriver = new ByteArrayOutputStream(0);
    }
    if (unread.hasRemaining()) {
      int count = Math.min(length, unread.remaining());
      unread.get(into, offset, count);
      return count;
    }
    checkNotFailed();
    return in.read(into, offset, length);
  }

  @Override
  public int available() throws IOException {
    return awaiting ? 0 : forDriver.size() + unread.remaining() + in.available();
  }

  /** A read timeout leaves this at the start of a message, so the driver may try again. */
  private void consume() throws IOException {
    while (awaiting && !failed) {
      fill(HEADER);
      long size = 1L + unread.getInt(unread.position() + 1);
      if (size < HEADER || size > LONGEST_MESSAGE || bytesOfAnswer + size > MOST_BYTES) {
        throw new SocketException("The server's answer to a reset or a switch is too long");
      }
      fill((int) size);
      accept(unread.get(unread.position()), (int) size);
    }
  }

  private void accept(byte type, int size) {
    byte last = awaited.getFirst();
    // The error of a switch is the borrower's to see. That of a reset may quote the one before.
    if (type == 'S' || (type == 'E' && last == CLOSED)) {
      forDriver.write(unread.array(), unread.position(), size);
    }
    failed = type == 'E';
    unread.position(failed ? unread.limit() : unread.position() + size);
    bytesOfAnswer += size;
    if (type == last) {
      awaited.removeFirst();
      awaiting = !awaited.isEmpty();
      bytesOfAnswer = 0;
    }
  }

  private void fill(int size) throws IOException {
    while (unread.remaining() < size) {
      int room = Math.max(size, 512);
      unread =
          unread.capacity() < room
              ? ByteBuffer.allocate(room).put(unread).flip()
              : unread.compact().flip();
      int count = in.read(unread.array(), unread.limit(), unread.capacity() - unread.limit());
      if (count < 0) {
        throw new EOFException();
      }
      unread.limit(unread.limit() + count);
    }
  }

  private void checkNotFailed() throws SocketException {
    if (failed) {
      throw new SocketException("The session could not be prepared, so the statement did not run");
    }
  }
}
