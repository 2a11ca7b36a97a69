package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.net.MessageFollower;
import java.io.IOException;
import java.net.SocketException;

/**
 * The implicit transaction that a {@link Prefix} shares with one statement of the driver's. It
 * reads along with the driver to learn how that transaction ends, because an error undoes the
 * prefix too.
 */
final class JoinedTransaction extends MessageFollower {
  private static final int ERROR = 'E';
  private static final int NO_TRANSACTION = 'I';

  private final Runnable ifUndone;
  private boolean over;

  JoinedTransaction(Runnable ifUndone) {
    this.ifUndone = ifUndone;
  }

  /** Whether the driver's messages execute just one statement, and end with their only Sync. */
  static boolean fits(byte[] bytes, int offset, int length) throws IOException {
    var messages =
        new MessageFollower() {
          int executes;
          boolean synced;
          boolean unexpected;

          @Override
          protected boolean begin(int type, int bodyLength) {
            // The others are Parse, Bind, Describe and Close.
            unexpected |= synced || "ESPBDC".indexOf(type) < 0;
            executes += type == 'E' ? 1 : 0;
            synced = type == 'S';
            return false;
          }
        };
    messages.follow(bytes, offset, offset + length);
    return messages.executes == 1
        && messages.synced
        && !messages.unexpected
        && messages.isBetweenMessages();
  }

  /** Whether the server has said that the transaction has ended. */
  boolean isOver() {
    return over;
  }

  @Override
  protected boolean begin(int type, int bodyLength) {
    if (type == ERROR && !over) {
      ifUndone.run();
    }
    return type == OwnAnswers.READY && !over;
  }

  /** The one byte of ReadyForQuery is the state of the transaction. */
  @Override
  protected void body(int value, int left) throws SocketException {
    if (value != NO_TRANSACTION) {
      throw new SocketException("The session was switched in a transaction that did not end");
    }
    over = true;
  }
}
