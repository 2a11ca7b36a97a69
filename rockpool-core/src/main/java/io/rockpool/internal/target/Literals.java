package io.rockpool.internal.target;

/** Puts text into our own SQL, where it must stay text. */
public final class Literals {
  private Literals() {}

  /** A string literal that reads the same whatever {@code standard_conforming_strings} is. */
  public static String quote(String text) {
    // A NUL would end the message early. As an escape, the server refuses it.
    return "E'" + text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\000") + "'";
  }
}
