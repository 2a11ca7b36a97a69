package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The BEGIN that pgjdbc puts in front of a transaction's first statement. It is a simple query,
 * which the server parses each time and answers in a packet of its own. The {@link Pipeline} sends
 * it as a statement of ours instead, and answers the driver itself.
 */
@SuppressWarnings("ImmutableEnumChecker") // nothing writes to the arrays
enum Begin {
  PLAIN("BEGIN"),
  READ_ONLY("BEGIN READ ONLY");

  /** CommandComplete, and ReadyForQuery in a transaction. */
  static final byte[] ANSWER = "C\0\0\0\nBEGIN\0Z\0\0\0\5T".getBytes(US_ASCII);

  final String sql;
  private final byte[] message;

  Begin(String sql) {
    this.sql = sql;
    message = ("Q\0\0\0" + (char) (sql.length() + 5) + sql + "\0").getBytes(US_ASCII);
  }

  /** Returns the one that these bytes start with, if something that gets an answer follows it. */
  static @Nullable Begin at(byte[] bytes, int offset, int length) {
    return PLAIN.starts(bytes, offset, length)
        ? PLAIN
        : READ_ONLY.starts(bytes, offset, length) ? READ_ONLY : null;
  }

  private boolean starts(byte[] bytes, int offset, int length) {
    return length > length()
        && Arrays.equals(bytes, offset, offset + length(), message, 0, length());
  }

  int length() {
    return message.length;
  }
}
