package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;

/** Builds messages of PostgreSQL's extended query protocol, to be sent in one write. */
final class Frames {
  private ByteBuffer bytes = ByteBuffer.allocate(768);

  /** Where the length of the message that is being built goes. */
  private int lengthAt;

  /** An empty name is the unnamed statement. The server infers the types of its parameters. */
  Frames parse(String name, String sql) {
    return begin('P').text(name).text(sql).zeros(2).end();
  }

  /** Runs a parsed statement, and commits nothing by itself. */
  Frames execute(String name, List<String> values) {
    // The zeros are the unnamed portal, text as the only format, and no limit on the rows.
    begin('B').zeros(1).text(name).zeros(2).room(2).putShort((short) values.size());
    for (String value : values) {
      byte[] encoded = value.getBytes(UTF_8);
      room(4 + encoded.length).putInt(encoded.length).put(encoded);
    }
    return zeros(2).end().begin('E').zeros(5).end();
  }

  Frames describe(String name) {
    return begin('D').text("S" + name).end();
  }

  Frames close(String name) {
    return begin('C').text("S" + name).end();
  }

  Frames sync() {
    return begin('S').end();
  }

  /** Appends messages that the driver has built. */
  Frames raw(byte[] from, int offset, int length) {
    room(length).put(from, offset, length);
    return this;
  }

  void writeTo(OutputStream out) throws IOException {
    out.write(bytes.array(), 0, bytes.position());
  }

  private Frames begin(char type) {
    lengthAt = room(1).put((byte) type).position();
    return zeros(4);
  }

  private Frames end() {
    bytes.putInt(lengthAt, bytes.position() - lengthAt);
    return this;
  }

  private Frames text(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    return raw(encoded, 0, encoded.length).zeros(1);
  }

  private Frames zeros(int count) {
    room(count).position(bytes.position() + count);
    return this;
  }

  private ByteBuffer room(int count) {
    if (bytes.remaining() < count) {
      bytes = ByteBuffer.allocate(2 * bytes.capacity() + count).put(bytes.flip());
    }
    return bytes;
  }
}
