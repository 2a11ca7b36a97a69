package io.rockpool.internal.pgjdbc;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.net.ForwardingSocket;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs our own statements without a round trip of their own. It stands between the driver and its
 * socket, above TLS, so nothing of the driver's can reach the server without passing it.
 *
 * <p>A borrower's statement may be sent before we know that ours worked. It can still never run
 * after a failure, because after an error the server skips every message up to the next Sync:
 *
 * <ul>
 *   <li>Statements that travel with the driver's have no Sync between them and the driver's.
 *   <li>Statements that are sent ahead have a Sync, so they end by preparing a <em>marker</em>, an
 *       empty named statement. The driver's next write starts by describing the marker, which is an
 *       error unless all that came before it worked.
 * </ul>
 *
 * <p>Ours commit by themselves, so that no rollback of the borrower's undoes them. The exception is
 * a prefix that {@link Prefix#mayJoin joins} a lone query, which spares the server two statements.
 * Nothing more is sent until that query's answer is in, and after an error the prefix goes again.
 *
 * <p>The driver reads an answer before it writes past a Sync, and {@link OwnAnswers} then fails it.
 * Like the driver's own streams, this needs the driver's lock, except for {@link #prefix}.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the real socket does its own locking
final class Pipeline extends ForwardingSocket {
  private static final byte[] TERMINATE = {'X', 0, 0, 0, 4};

  /** There is one statement for each schema that the session has been switched to. */
  private static final int MOST_PREPARED = 512;

  final OwnAnswers answers;
  private final OutputStream out;

  /** The names of our prepared statements by their SQL, the least recently used first. */
  private final Map<String, String> prepared = new LinkedHashMap<>(16, 0.75f, true);

  private long names;

  /** The marker that the server has or will have, until we close it. */
  private @Nullable String marker;

  /**
   * What goes just before the driver's next message. Whoever takes it out must send it or replace
   * it. One that is set while its predecessor is being sent ahead is newer, so it must stay behind.
   */
  final AtomicReference<@Nullable Prefix> prefix = new AtomicReference<>();

  Pipeline(Socket socket) throws IOException {
    super(socket);
    answers = new OwnAnswers(socket.getInputStream());
    out = socket.getOutputStream();
  }

  /**
   * Sends the statements now, and reads no answer.
   *
   * @param marked false if the caller will await the answer before anything else is sent, which it
   *     must behind a pooler, where the next write may reach another backend than the marker's
   */
  void sendAhead(List<OwnStatement> statements, boolean marked) throws IOException {
    checkNotJoined();
    Frames frames = start(null);
    add(frames, statements);
    if (marked) {
      marker = "rockpool_" + ++names;
      frames.parse(marker, "");
    }
    answers.expect(OwnAnswers.READY);
    frames.sync().writeTo(out);
    out.flush();
  }

  /** To be called when the server drops its prepared statements other than through this. */
  void forgetPrepared() {
    prepared.clear();
  }

  boolean hasUnsent() {
    return prefix.get() != null || marker != null;
  }

  private void checkNotJoined() throws SocketException {
    if (answers.joined != null) {
      throw new SocketException(
          "The last statement's answer was not read, so this one did not run");
    }
  }

  /** Takes what is to go before these messages of the driver's. */
  private @Nullable List<OwnStatement> takePrefix(byte[] bytes, int offset, int length)
      throws IOException {
    Prefix taken = prefix.getAndSet(null);
    if (taken == null) {
      return null;
    }
    // An earlier answer may report the last tenant's settings, and only a commit would correct
    // that.
    if (!answers.isDrained()
        || !taken.mayJoin().getAsBoolean()
        || !JoinedTransaction.fits(bytes, offset, length)) {
      return taken.statements();
    }
    answers.joined = new JoinedTransaction(() -> prefix.set(taken));
    return taken.withoutTransaction();
  }

  /** What must come before any other message, ending with the given statements. */
  private Frames start(@Nullable List<OwnStatement> statements) {
    Frames frames = new Frames();
    if (statements != null || marker != null) {
      if (marker != null && answers.isAwaiting()) {
        frames.describe(marker);
      }
      add(frames, Objects.requireNonNullElse(statements, List.of()));
      while (prepared.size() > MOST_PREPARED) {
        close(frames, requireNonNull(prepared.remove(prepared.keySet().iterator().next())));
      }
      // Its answer marks the end of ours, so it is sent even if there is nothing to close.
      close(frames, marker == null ? "" : marker);
      marker = null;
    }
    return frames;
  }

  private void close(Frames frames, String name) {
    frames.close(name);
    answers.expect(OwnAnswers.CLOSED);
  }

  private void add(Frames frames, List<OwnStatement> statements) {
    for (OwnStatement statement : statements) {
      String name = prepared.get(statement.sql());
      if (name == null) {
        name = statement.reused() ? "rockpool_" + ++names : "";
        frames.parse(name, statement.sql());
        if (statement.reused()) {
          prepared.put(statement.sql(), name);
        }
      }
      frames.execute(name, statement.values());
      if (statement.dropsStatements()) {
        prepared.clear();
      }
    }
  }

  @Override
  public InputStream getInputStream() {
    return answers;
  }

  @Override
  public OutputStream getOutputStream() {
    return new FilterOutputStream(out) {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        if (Arrays.equals(bytes, offset, offset + length, TERMINATE, 0, TERMINATE.length)) {
          // A pooler gives up its server connection if its client leaves with a reset in flight.
          answers.await();
          out.write(bytes, offset, length);
        } else if (length > 0) {
          checkNotJoined();
          if (hasUnsent()) {
            start(takePrefix(bytes, offset, length)).raw(bytes, offset, length).writeTo(out);
          } else {
            out.write(bytes, offset, length);
          }
        }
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
