package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Changes parameters in the startup packet as pgjdbc writes it, and passes all else on untouched.
 *
 * <p>pgjdbc always sends a {@code TimeZone} and a {@code DateStyle}, and they beat both {@code
 * options} and {@code ALTER DATABASE}. A later {@code SET} would not do, because {@code RESET ALL}
 * goes back to what the packet said.
 */
final class StartupPacket extends OutputStream {
  /** A message before the login starts with its length and a code, of four bytes each. */
  private static final int HEADER = 8;

  private static final int PROTOCOL_MAJOR = 3;

  private final OutputStream out;
  private final Map<String, String> changes;
  private final Runnable onChanged;

  /** What has been written since the last flush, or null once the packet has gone by. */
  private @Nullable ByteArrayOutputStream held = new ByteArrayOutputStream();

  /** An empty value in {@code changes} removes that parameter. */
  StartupPacket(OutputStream out, Map<String, String> changes, Runnable onChanged) {
    this.out = out;
    this.changes = changes;
    this.onChanged = onChanged;
  }

  @Override
  public void write(int b) throws IOException {
    (held == null ? out : held).write(b);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    (held == null ? out : held).write(bytes, offset, length);
  }

  @Override
  public void flush() throws IOException {
    if (held != null && held.size() > 0) {
      byte[] bytes = held.toByteArray();
      ByteBuffer message = ByteBuffer.wrap(bytes);
      // A request for encryption is a header alone, and the packet may still follow it.
      held = message.limit() == HEADER ? new ByteArrayOutputStream() : null;
      boolean isStartup =
          message.limit() > HEADER
              && message.getInt(0) == message.limit()
              && message.getShort(4) == PROTOCOL_MAJOR;
      out.write(isStartup ? changed(bytes) : bytes);
    }
    out.flush();
  }

  private byte[] changed(byte[] packet) {
    // The body is names and values with a NUL after each, and one more NUL at the end.
    String[] fields = new String(packet, HEADER, packet.length - HEADER, UTF_8).split("\0", -1);
    StringBuilder text = new StringBuilder();
    for (int i = 0; !fields[i].isEmpty(); i += 2) {
      String change = changes.get(fields[i]);
      if (change == null || !change.isEmpty()) {
        text.append(fields[i])
            .append('\0')
            .append(change == null ? fields[i + 1] : change)
            .append('\0');
      }
    }
    byte[] body = text.append('\0').toString().getBytes(UTF_8);
    onChanged.run();
    return ByteBuffer.allocate(HEADER + body.length)
        .putInt(HEADER + body.length)
        .put(packet, Integer.BYTES, Integer.BYTES)
        .put(body)
        .array();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
