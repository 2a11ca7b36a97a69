package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.pgjdbc.DriverMessages.HEADER;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rockpool.internal.net.BulkInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.postgresql.util.ServerErrorMessage;

/**
 * The server's stream as the driver sees it: without the answers to what the {@link Pipeline} sent.
 * The server answers in order, so a queue of the messages that are due tells whose each answer is.
 * Reports of changed settings and notifications pass through. Needs the driver's lock.
 */
final class OwnAnswers extends BulkInputStream {
  /** A message that is due, and with it the owner of all that comes before it. */
  enum Due {
    /** The CloseComplete that ends statements of ours which travel with the driver's. */
    OWN_END,
    /** The ReadyForQuery that ends statements of ours which were sent ahead. */
    OWN_READY,
    /** The CloseComplete after which answers are ours. An error of the driver's cancels it. */
    OWN_START,
    DRIVERS_CLOSE,
    DRIVERS_READY
  }

  /** Deals with an error in a statement of ours. */
  interface Recovery {
    /** Returns whether the statements have been sent again, so that their answer is still due. */
    boolean recover(ServerErrorMessage error, Due due) throws IOException;
  }

  private static final int MOST_BYTES = 256 * 1024;

  private final InputStream in;
  private final Recovery recovery;
  private final ArrayDeque<Due> due = new ArrayDeque<>(4);

  /** Read from the server, and not yet dropped or given to the driver. */
  private ByteBuffer unread = ByteBuffer.allocate(8192).limit(0);

  /** Whole messages that the driver gets before any other. */
  private ByteBuffer forDriver = ByteBuffer.allocate(0);

  /** How much of a message of the driver's has still to pass. */
  private long passing;

  private int bytesOfAnswer;
  private boolean amongDrivers;
  private boolean failed;

  /** In a COPY the driver reports only this, and not the error that it has read before. */
  private String failure = "The session could not be prepared, so the statement did not run";

  /** Whether an UNLISTEN of ours is on its way, so that notifications are an earlier borrower's. */
  boolean dropsNotifications;

  /**
   * Whether the driver has yet to read the answer to a simple query. It reads that to the RELEASE
   * of its own savepoint only after it has sent the next statement.
   */
  boolean driverAwaitsReady;

  /** Whether the next answer is ours. The thread that sends a cancel reads this too. */
  private volatile boolean awaiting;

  OwnAnswers(InputStream in, Recovery recovery) {
    this.in = in;
    this.recovery = recovery;
  }

  void expect(Due message) {
    due.add(message);
    noteHead();
  }

  /** Drops what is no longer due: the server ignores a Sync during a COPY, and never answers it. */
  void startExchange() {
    while (!driverAwaitsReady && due.peek() == Due.DRIVERS_READY) {
      due.remove();
    }
    if (driverAwaitsReady && !due.contains(Due.DRIVERS_READY)) {
      expect(Due.DRIVERS_READY);
    }
  }

  private void noteHead() {
    awaiting = due.peek() == Due.OWN_END || due.peek() == Due.OWN_READY;
  }

  boolean isAwaiting() {
    return awaiting;
  }

  /** Whether the answer that is being read belongs to statements in the middle of an exchange. */
  boolean isAmongDrivers() {
    return amongDrivers;
  }

  /** Whether the server has sent more than our answers, as it does when it ends the session. */
  boolean hasMore() {
    return unread.hasRemaining();
  }

  /** Reads the answers of ours that come next, and throws if one was an error. */
  void await() throws IOException {
    while (awaiting && !failed) {
      takeMessage();
    }
    checkNotFailed();
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    while (!forDriver.hasRemaining() && passing == 0 && !failed) {
      if (!due.isEmpty()) {
        takeMessage();
      } else if (tryFill(HEADER)) {
        passArrived();
      } else {
        return -1;
      }
    }
    if (forDriver.hasRemaining()) {
      return copy(forDriver, into, offset, length);
    }
    checkNotFailed();
    int most = (int) Math.min(length, passing);
    boolean buffered = hasMore() || (passing < unread.capacity() && tryFill(1));
    int count = buffered ? copy(unread, into, offset, most) : in.read(into, offset, most);
    passing -= Math.max(0, count);
    return count;
  }

  /**
   * Lets the messages pass that have begun to arrive, up to one after which the driver may stop
   * reading. It would otherwise hold a part of a notification when answers of ours come next.
   */
  private void passArrived() throws IOException {
    byte type;
    do {
      type = unread.get(unread.position() + (int) passing);
      passing += sizeAt((int) passing);
    } while (type != 'Z' && type != 'A' && passing + HEADER <= unread.remaining());
    driverAwaitsReady &= type != 'Z';
  }

  private long sizeAt(int offset) throws IOException {
    long size = 1L + unread.getInt(unread.position() + offset + 1);
    if (size < HEADER) {
      throw new SocketException("The server's message has an impossible length");
    }
    return size;
  }

  private static int copy(ByteBuffer from, byte[] into, int offset, int most) {
    int count = Math.min(most, from.remaining());
    from.get(into, offset, count);
    return count;
  }

  @Override
  public int available() throws IOException {
    return awaiting ? 0 : forDriver.remaining() + unread.remaining() + in.available();
  }

  /** A read timeout leaves this at the start of a message, so the driver may try again. */
  private void takeMessage() throws IOException {
    fill(HEADER);
    byte type = unread.get(unread.position());
    long size = sizeAt(0);
    Due next = due.element();
    boolean ours = awaiting || (type == '3' && next == Due.OWN_START);
    if (ours && bytesOfAnswer + size > MOST_BYTES) {
      throw new SocketException("The server's answer to a reset is too long");
    } else if (ours) {
      fill((int) size);
      accept(type, (int) size, next);
    } else {
      passing = size;
      if (type == '3' && next == Due.DRIVERS_CLOSE) {
        due.remove();
      } else if (type == 'Z') {
        driverAwaitsReady = false;
        // After an error the server has skipped whatever else was due before this.
        while (!due.isEmpty() && due.remove() != Due.DRIVERS_READY) {}
      }
      noteHead();
    }
  }

  private void accept(byte type, int size, Due next) throws IOException {
    int start = unread.position();
    unread.position(start + size);
    bytesOfAnswer += type == 'A' ? 0 : size; // A listener may have any number waiting.
    if (type == 'S' || (type == 'A' && !dropsNotifications)) {
      giveToDriver(unread.array(), start, size);
    } else if (type == 'E') {
      var error =
          new ServerErrorMessage(new String(unread.array(), start + HEADER, size - HEADER, UTF_8));
      failed = !recovery.recover(error, next);
      // The error of a reset that went ahead may quote the borrower before.
      if (failed && next == Due.OWN_END) {
        report(error, start, size);
      }
    } else if (type == (next == Due.OWN_READY ? 'Z' : '3')) {
      amongDrivers = due.remove() == Due.OWN_START;
      noteHead();
      bytesOfAnswer = 0;
      dropsNotifications &= awaiting;
    }
  }

  /** SQL can raise an error only by a failing cast, whose words are taken off ours here. */
  private void report(ServerErrorMessage error, int start, int size) {
    String message = String.valueOf(error.getMessage());
    int own = message.indexOf(Escort.OWN_ERROR);
    if (own < 0) {
      giveToDriver(unread.array(), start, size);
    } else {
      String text = message.substring(own, Math.max(own, message.lastIndexOf('.')));
      failure = text;
      byte[] bytes = new Frames().error("08006", text).copyFrom(0);
      giveToDriver(bytes, 0, bytes.length);
    }
  }

  /** Has the driver read these whole messages next. */
  void giveToDriver(byte[] bytes, int offset, int length) {
    ByteBuffer more = ByteBuffer.allocate(forDriver.remaining() + length);
    forDriver = more.put(forDriver).put(bytes, offset, length).flip();
  }

  private void fill(int size) throws IOException {
    if (!tryFill(size)) {
      throw new EOFException();
    }
  }

  /** Returns false at the end of the stream. */
  private boolean tryFill(int size) throws IOException {
    while (unread.remaining() < size) {
      unread =
          unread.capacity() < size
              ? ByteBuffer.allocate(size).put(unread).flip()
              : unread.compact().flip();
      int count = in.read(unread.array(), unread.limit(), unread.capacity() - unread.limit());
      if (count < 0) {
        return false;
      }
      unread.limit(unread.limit() + count);
    }
    return true;
  }

  private void checkNotFailed() throws SocketException {
    if (failed) {
      throw new SocketException(failure);
    }
  }
}
