package io.rockpool.internal.target;

import java.util.HexFormat;

/** The handling of characters that the grammars and the labels share. */
public final class Text {
  private Text() {}

  /**
   * The length in UTF-8, or -1 if the text cannot reach a server intact: NUL ends a field of the
   * startup message, and half a surrogate pair is sent as a question mark.
   */
  static int wireLength(String text) {
    int bytes = 0;
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      if (c == 0 || (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE)) {
        return -1;
      }
      bytes += c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
      i += Character.charCount(c);
    }
    return bytes;
  }

  /** Control and formatting characters, and every kind of space but the plain one. */
  static boolean isInvisible(int c) {
    if (c < 0x7f) {
      return c < ' ';
    }
    return Character.isISOControl(c)
        || Character.isSpaceChar(c)
        || Character.getType(c) == Character.FORMAT;
  }

  /** Removes the backslashes that make the next character literal. */
  static String unescaped(String text) {
    return text.replaceAll("(?s)\\\\(.)", "$1");
  }

  /** Returns the name as an SQL identifier, in quotes unless it reads the same without. */
  static String identifier(String name) {
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (!((c >= 'a' && c <= 'z') || c == '_' || (i > 0 && isDigit(c)))) {
        return '"' + name.replace("\"", "\"\"") + '"';
      }
    }
    return name;
  }

  static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }

  static boolean isLetterOrDigit(int c) {
    return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  }

  /** The value of up to five ASCII digits, or -1 for anything else. */
  static int smallNumber(String text) {
    boolean small = !text.isEmpty() && text.length() <= 5 && text.chars().allMatch(Text::isDigit);
    return small ? Integer.parseInt(text) : -1;
  }

  /** The index of {@code c} at or after {@code from}, or the length of the text. */
  static int indexOrEnd(String text, char c, int from) {
    int index = text.indexOf(c, from);
    return index < 0 ? text.length() : index;
  }

  /** The text with invisible characters spelled out, so that it cannot forge a log line. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (isInvisible(c)) {
        out.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        out.append(c);
      }
    }
    return out.toString();
  }
}
