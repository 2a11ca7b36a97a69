package io.rockpool.internal.pgjdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the statements in what the driver writes. It holds the start of each message back until it
 * has told its listener, which can thus put messages in front. Needs the driver's lock.
 */
final class DriverMessages {
  interface Listener {
    /** As for {@link Escort#beforeStatement}. */
    void beforeStatement(String sql, boolean simple);

    void beforeMessage(byte type);
  }

  /** A message in either direction starts with its type and its length. */
  static final int HEADER = 5;

  /** The names in a message come first. Only a text is held whole, and never a value. */
  private static final int MOST_HELD = 1024;

  private final Frames out;
  private final Listener listener;
  private final ByteBuffer usual = ByteBuffer.allocate(MOST_HELD).limit(HEADER);
  private ByteBuffer held = usual;

  /** The texts of the driver's named statements, which it runs without sending them again. */
  private final Map<String, String> texts = new HashMap<>();

  /** What is left of a message whose start has gone on. */
  private long rest;

  private boolean inStatement;

  DriverMessages(Frames out, Listener listener) {
    this.out = out;
    this.listener = listener;
  }

  /** Returns the names of the driver's statements, and forgets them. */
  List<byte[]> takeNames() {
    List<byte[]> names = texts.keySet().stream().map(name -> name.getBytes(UTF_8)).toList();
    texts.clear();
    return names;
  }

  /** Takes the next piece of the stream. */
  void follow(byte[] bytes, int offset, int length) {
    for (int at = offset, end = offset + length; at < end; ) {
      int count = (int) Math.min(rest > 0 ? rest : held.remaining(), end - at);
      if (rest > 0) {
        out.raw(bytes, at, count);
        rest -= count;
      } else if (!held.put(bytes, at, count).hasRemaining()) {
        long size = 1L + held.getInt(1);
        if (size > held.capacity() && (held.get(0) == 'P' || held.get(0) == 'Q')) {
          held = ByteBuffer.allocate((int) size).put(held.flip());
        }
        if (!held.limit((int) Math.min(size, held.capacity())).hasRemaining()) {
          announce(held.get(0));
          out.raw(held.array(), 0, held.limit());
          rest = size - held.limit();
          held = usual.clear().limit(HEADER);
        }
      }
      at += count;
    }
  }

  private void announce(byte type) {
    // Parse, Bind and Close have a name or a letter before the field that matters.
    String sql =
        switch (type) {
          case 'Q' -> textAt(HEADER);
          case 'P' -> textAt(endOfText(HEADER) + 1);
          case 'B' -> texts.getOrDefault(textAt(endOfText(HEADER) + 1), "");
          default -> "";
        };
    if (type == 'P' && held.get(HEADER) != 0) {
      texts.put(textAt(HEADER), sql);
    } else if (type == 'C' && held.get(HEADER) == 'S') {
      texts.remove(textAt(HEADER + 1));
    }
    if (!inStatement && "PBDQF".indexOf(type) >= 0) {
      listener.beforeStatement(sql, type == 'Q' || type == 'F');
    }
    inStatement = type == 'C' ? inStatement : "PBD".indexOf(type) >= 0;
    listener.beforeMessage(type);
  }

  private String textAt(int start) {
    return new String(held.array(), start, endOfText(start) - start, UTF_8);
  }

  private int endOfText(int start) {
    int end = start;
    while (end < held.limit() && held.get(end) != 0) {
      end++;
    }
    return end;
  }
}
