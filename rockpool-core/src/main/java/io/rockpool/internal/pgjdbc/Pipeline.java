package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.BulkOutputStream;
import io.rockpool.internal.net.ForwardingSocket;
import io.rockpool.internal.pgjdbc.OwnAnswers.Due;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.net.Socket;
import java.net.SocketException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/**
 * Runs our own statements without a round trip of their own. It stands between the driver and its
 * socket, above TLS, so nothing of the driver's can reach the server without passing it.
 *
 * <p>A borrower's statement is sent before we know that ours worked. It can still never run after a
 * failure: there is no Sync between them, and after an error the server skips every message up to
 * the next Sync. For the same reason the exchange can be sent again, behind other statements of
 * ours. An exchange that goes on after a Sync of the driver's waits for our answer instead. A reset
 * that is sent ahead has a Sync, so its answer is read before anything else is sent.
 *
 * <p>Like the driver's own streams, this needs the driver's lock.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the real socket does its own locking
final class Pipeline extends ForwardingSocket implements DriverMessages.Listener {
  /** An exchange that is longer waits for our answer instead of being kept for a second try. */
  private static final int MOST_KEPT = 64 * 1024;

  final OwnAnswers answers;
  private final OutputStream out;
  private final Frames frames = new Frames();
  private final OwnWriter own;

  /** This is weak, or pgjdbc's cleaner would keep a forgotten connection through its socket. */
  private final WeakReference<Escort> escort;

  private @Nullable DriverMessages messages;
  private boolean awaitsBeforeWriting;

  // These describe the latest exchange.
  private boolean writing;
  private boolean follows;
  private @Nullable Begin begin;

  /** The thread that sends a cancel reads this too. */
  private volatile boolean begun;

  /** Where the driver's messages start in {@link #frames}, or -1 if there can be no second try. */
  private int driversFrom = -1;

  Pipeline(Socket socket, Escort escort) throws IOException {
    super(socket);
    this.escort = new WeakReference<>(escort);
    answers = new OwnAnswers(socket.getInputStream(), this::recover);
    own = new OwnWriter(frames, answers);
    out = socket.getOutputStream();
  }

  /**
   * Sends statements now, if the caller adds any, and reads no answer.
   *
   * @param awaited whether the driver's next message has to wait for the answer
   */
  void sendAhead(Consumer<OwnStatements> statements, boolean awaited) throws IOException {
    if (!writing && !answers.isAwaiting()) {
      clear();
      statements.accept(own.start(false));
      if (own.hasWritten()) {
        answers.expect(Due.OWN_READY);
        awaitsBeforeWriting = awaited;
        frames.sync().writeTo(out, 0, frames.size());
        out.flush();
      }
    }
  }

  private void clear() {
    answers.startExchange();
    frames.clear();
    driversFrom = -1;
  }

  private void write(byte[] bytes, int offset, int length) throws IOException {
    if (!writing) {
      int taken = start(bytes, offset, length);
      offset += taken;
      length -= taken;
    }
    if (follows && messages != null) {
      messages.follow(bytes, offset, length);
    } else if (frames.size() > 0) {
      frames.raw(bytes, offset, length);
    } else {
      out.write(bytes, offset, length);
    }
    if (frames.size() > MOST_KEPT) {
      spill();
    }
  }

  /** Starts an exchange, and returns how many of its first bytes have been dealt with. */
  private int start(byte[] bytes, int offset, int length) throws IOException {
    byte firstType = bytes[offset];
    // A pooler gives up its server connection if its client leaves with a reset in flight.
    if (awaitsBeforeWriting || firstType == 'X') {
      answers.await();
      awaitsBeforeWriting = false;
    }
    writing = true;
    // The data of a COPY continues an exchange, and Terminate starts none.
    if ("dcfX".indexOf(firstType) >= 0 || !escort().isEscorting()) {
      frames.clear();
      driversFrom = -1;
      follows = false;
      return 0;
    }
    clear();
    answers.driverAwaitsReady = firstType == 'Q';
    follows = escort().beforeExchange(own.start(false));
    Begin found = Begin.at(bytes, offset, length);
    begin = found;
    begun = found != null;
    if (found != null) {
      own.add(found.sql());
      found.answer(answers);
    }
    own.end();
    driversFrom = own.hasWritten() ? frames.size() : -1;
    // What the driver closes while we do not follow it would otherwise be remembered for good.
    messages = !follows ? null : messages != null ? messages : new DriverMessages(frames, this);
    if (found == null) {
      return 0;
    } else if (follows) {
      beforeStatement(found.sql(), false);
    }
    write(bytes, offset, found.closing());
    return found.length();
  }

  /**
   * Whether an exchange is being written that cannot run outside the transaction that it begins.
   */
  boolean hasBegun() {
    return begun;
  }

  /** Sends what has been kept: ours first, and the rest only once ours has worked. */
  private void spill() throws IOException {
    byte[] drivers = frames.copyFrom(Math.max(0, driversFrom));
    if (driversFrom >= 0) {
      frames.writeTo(out, 0, driversFrom);
      frames.clear();
      driversFrom = 0;
      frames.flush().writeTo(out, 0, frames.size());
      out.flush();
      answers.await();
    }
    frames.clear();
    driversFrom = -1;
    out.write(drivers);
  }

  private void flush() throws IOException {
    if (writing && driversFrom >= 0 && frames.goOnAfterSync(driversFrom)) {
      spill();
    } else if (writing && frames.size() > 0) {
      frames.writeTo(out, 0, frames.size());
    }
    writing = false;
    begun = false;
    out.flush();
  }

  @Override
  public void beforeStatement(String sql, boolean simple) {
    escort().beforeStatement(sql, simple, own.start(true));
    own.end();
  }

  @Override
  public void beforeMessage(byte type) {
    if (type == 'S') {
      if (escort().beforeSync(own.start(true)) && messages != null) {
        messages.takeNames().forEach(own::close);
      }
      own.end();
    }
    if (type == 'C') {
      answers.expect(Due.DRIVERS_CLOSE);
    } else if (type == 'S' || type == 'Q' || type == 'F') {
      answers.expect(Due.DRIVERS_READY);
    }
  }

  /** The Sync ends the server's skipping, also where the driver has sent none. */
  private boolean recover(ServerErrorMessage error, Due due) throws IOException {
    if (due == Due.OWN_END && driversFrom >= 0 && !answers.isAmongDrivers()) {
      byte[] drivers = frames.copyFrom(driversFrom);
      frames.clear();
      frames.sync();
      driversFrom = -1;
      if (escort().retry(String.valueOf(error.getSQLState()), own.startAgain())) {
        Begin again = begin;
        if (again != null) {
          own.add(again.sql());
        }
        frames.mark().raw(drivers, 0, drivers.length).writeTo(out, 0, frames.size());
        out.flush();
        return true;
      }
    }
    escort().failed(String.valueOf(error.getMessage()));
    return false;
  }

  private Escort escort() {
    Escort current = escort.get();
    if (current == null) {
      throw new IllegalStateException("The connection's pool is gone");
    }
    return current;
  }

  @Override
  public InputStream getInputStream() {
    return answers;
  }

  @Override
  public OutputStream getOutputStream() {
    return new BulkOutputStream() {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        if (length > 0) {
          Pipeline.this.write(bytes, offset, length);
        }
      }

      @Override
      public void flush() throws IOException {
        Pipeline.this.flush();
      }

      @Override
      public void close() throws IOException {
        out.close();
      }
    };
  }

  @Override
  public void setSoTimeout(int millis) throws SocketException {
    socket.setSoTimeout(millis);
  }

  @Override
  public int getSoTimeout() throws SocketException {
    return socket.getSoTimeout();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  @Override
  public boolean isClosed() {
    return socket.isClosed();
  }
}
