package io.rockpool.testkit.mock;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * One message of PostgreSQL's protocol.
 *
 * @param type {@link #STARTUP} for a client's first message, which has none
 * @param body one character for each byte, so that any bytes survive being handled as text
 */
record Message(char type, String body) {
  static final char STARTUP = 0;

  /** A message of strings, each ended by a zero byte. */
  static Message of(char type, String... strings) {
    return new Message(type, String.join("\0", strings) + "\0");
  }

  static Message ofInts(char type, int... values) {
    ByteBuffer bytes = ByteBuffer.allocate(4 * values.length);
    bytes.asIntBuffer().put(values);
    return new Message(type, new String(bytes.array(), ISO_8859_1));
  }

  static Message fatal(String state, String text) {
    return of('E', "SFATAL", "VFATAL", "C" + state, "M" + text, "");
  }

  byte[] bytes() {
    return body.getBytes(ISO_8859_1);
  }

  int intAt(int offset) {
    return ByteBuffer.wrap(bytes()).getInt(offset);
  }

  /** One of the strings with which the body begins. */
  String string(int index) {
    return body.split("\0", index + 2)[index];
  }

  Message withString(int index, String value) {
    String[] parts = body.split("\0", index + 2);
    parts[index] = value;
    return new Message(type, String.join("\0", List.of(parts)));
  }
}
