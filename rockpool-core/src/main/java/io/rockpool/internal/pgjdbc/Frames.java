package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Builds messages of PostgreSQL's protocol in a buffer that is used again and again. */
final class Frames {
  private static final int USUAL_SIZE = 2048;

  private ByteBuffer bytes = ByteBuffer.allocate(USUAL_SIZE);

  /** Where the length of the message that is being built goes. */
  private int lengthAt;

  /** An empty name is the unnamed statement. The server infers the types of its parameters. */
  Frames parse(byte[] name, String sql) {
    return begin('P').text(name).text(sql.getBytes(UTF_8)).zeros(2).end();
  }

  /** Runs a parsed statement, and commits nothing by itself. */
  Frames execute(byte[] name, List<String> values) {
    // The zeros are the unnamed portal, text as the only format, and no limit on the rows.
    begin('B').zeros(1).text(name).zeros(2).room(2).putShort((short) values.size());
    for (int i = 0; i < values.size(); i++) {
      byte[] encoded = values.get(i).getBytes(UTF_8);
      room(4 + encoded.length).putInt(encoded.length).put(encoded);
    }
    return zeros(2).end().begin('E').zeros(5).end();
  }

  Frames describe(byte[] name) {
    return begin('D').letter('S').text(name).end();
  }

  Frames close(byte[] name) {
    return begin('C').letter('S').text(name).end();
  }

  /** Closes a portal that does not exist, which has no effect but to be answered. */
  Frames mark() {
    return begin('C').letter('P').letter('-').zeros(1).end();
  }

  Frames flush() {
    return begin('H').end();
  }

  Frames sync() {
    return begin('S').end();
  }

  /** An error as a server would send it. */
  Frames error(String sqlState, String message) {
    return begin('E').text(("SERROR\0C" + sqlState + "\0M" + message + "\0").getBytes(UTF_8)).end();
  }

  /** Appends messages that someone else has built. */
  Frames raw(byte[] from, int offset, int length) {
    room(length).put(from, offset, length);
    return this;
  }

  /** Whether the messages from this offset on hold a Sync that is not the last of them. */
  boolean goOnAfterSync(int offset) {
    for (int at = offset; at + 1 + Integer.BYTES < size(); at += 1 + bytes.getInt(at + 1)) {
      if (bytes.get(at) == 'S') {
        return true;
      }
    }
    return false;
  }

  int size() {
    return bytes.position();
  }

  byte[] copyFrom(int offset) {
    return Arrays.copyOfRange(bytes.array(), offset, size());
  }

  void writeTo(OutputStream out, int from, int to) throws IOException {
    out.write(bytes.array(), from, to - from);
  }

  void clear() {
    bytes = bytes.capacity() > 8 * USUAL_SIZE ? ByteBuffer.allocate(USUAL_SIZE) : bytes.clear();
  }

  private Frames begin(char type) {
    lengthAt = letter(type).size();
    room(4).putInt(0);
    return this;
  }

  private Frames end() {
    bytes.putInt(lengthAt, bytes.position() - lengthAt);
    return this;
  }

  private Frames letter(char letter) {
    room(1).put((byte) letter);
    return this;
  }

  private Frames text(byte[] text) {
    return raw(text, 0, text.length).zeros(1);
  }

  private Frames zeros(int count) {
    for (int i = 0; i < count; i++) {
      letter('\0');
    }
    return this;
  }

  private ByteBuffer room(int count) {
    if (bytes.remaining() < count) {
      bytes = ByteBuffer.allocate(2 * bytes.capacity() + count).put(bytes.flip());
    }
    return bytes;
  }
}
