package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** Builds messages of PostgreSQL's extended query protocol, to be sent in one write. */
final class Frames {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);

  /** Runs one statement, and commits nothing by itself. */
  Frames execute(String sql) {
    // The zeros are empty names, and counts of no parameters, no formats and no row limit.
    return parse("", sql).add('B', "\0\0\0\0\0\0\0\0").add('E', "\0\0\0\0\0");
  }

  Frames parse(String name, String sql) {
    return add('P', name + '\0' + sql + "\0\0\0");
  }

  Frames describe(String name) {
    return add('D', 'S' + name + '\0');
  }

  Frames close(String name) {
    return add('C', 'S' + name + '\0');
  }

  Frames sync() {
    return add('S', "");
  }

  /** Appends messages that the driver has built. */
  Frames raw(byte[] from, int offset, int length) {
    bytes.write(from, offset, length);
    return this;
  }

  void writeTo(OutputStream out) throws IOException {
    bytes.writeTo(out);
  }

  private Frames add(char type, String body) {
    byte[] encoded = body.getBytes(UTF_8);
    bytes.writeBytes(ByteBuffer.allocate(5).put((byte) type).putInt(encoded.length + 4).array());
    bytes.writeBytes(encoded);
    return this;
  }
}
