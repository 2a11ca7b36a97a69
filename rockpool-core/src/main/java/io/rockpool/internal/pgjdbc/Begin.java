package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.pgjdbc.DriverMessages.HEADER;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The BEGIN that pgjdbc puts in front of a transaction's first statement. It is a simple query,
 * which the server parses each time and answers in a packet of its own. The {@link Pipeline} sends
 * it as a statement of ours instead, and answers the driver itself. It does the same for the Sync
 * that pgjdbc puts between messages that close statements and the BEGIN.
 *
 * @param closing the length of those Close messages, which must still be sent
 * @param length that of all these messages
 */
record Begin(String sql, int closing, int length) {
  private static final String[] TEXTS = {"BEGIN", "BEGIN READ ONLY"};
  private static final byte[][] MESSAGES =
      Arrays.stream(TEXTS)
          .map(sql -> ("Q\0\0\0" + (char) (sql.length() + 5) + sql + "\0").getBytes(US_ASCII))
          .toArray(byte[][]::new);

  /** ReadyForQuery for the Sync, then CommandComplete and ReadyForQuery in a transaction. */
  private static final byte[] ANSWERS = "Z\0\0\0\5IC\0\0\0\nBEGIN\0Z\0\0\0\5T".getBytes(US_ASCII);

  /** Returns the one that these bytes start with, if something that gets an answer follows it. */
  static @Nullable Begin at(byte[] bytes, int offset, int length) {
    int end = offset + length;
    int closed = offset;
    while (closed + HEADER < end && bytes[closed] == 'C') {
      closed += 1 + ByteBuffer.wrap(bytes).getInt(closed + 1);
    }
    if (closed > offset && (closed >= end || bytes[closed] != 'S')) {
      return null;
    }
    int start = closed > offset ? closed + HEADER : offset;
    for (int i = 0; i < TEXTS.length; i++) {
      int next = start + MESSAGES[i].length;
      if (next < end && Arrays.equals(bytes, start, next, MESSAGES[i], 0, MESSAGES[i].length)) {
        return new Begin(TEXTS[i], closed - offset, next - offset);
      }
    }
    return null;
  }

  void answer(OwnAnswers answers) {
    int from = closing > 0 ? 0 : HEADER + 1;
    answers.giveToDriver(ANSWERS, from, ANSWERS.length - from);
  }
}
