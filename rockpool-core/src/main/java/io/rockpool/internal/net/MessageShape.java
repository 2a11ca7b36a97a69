package io.rockpool.internal.net;

import org.jspecify.annotations.Nullable;

/**
 * Checks, a byte at a time, that the fields of one message from the server fill it exactly.
 *
 * <p>pgjdbc reads many messages by their fields and ignores their length. Without this check, a
 * server could hide a huge length in a column, or a second message in the tail of a small one.
 */
final class MessageShape {
  /**
   * One character for each field. A digit is that many bytes, {@code s} a string that ends in zero,
   * {@code l} any more strings and then a zero, {@code v} a value after its length, {@code n} a
   * count of repeats of the remaining fields, {@code a} an authentication code, and {@code *} the
   * rest of the message.
   */
  private String fields;

  private int position;
  private int bytesToSkip;
  private int number;
  private int bytesOfNumber;
  private int repeats;
  private int repeatFrom;

  private MessageShape(String fields) {
    this.fields = fields;
  }

  /** Returns null for a type of message that nothing of ours asks for. */
  static @Nullable MessageShape of(int type) {
    String fields =
        switch (type) {
          case '1', '2', '3', 'I', 'n', 's' -> "";
          case 'A' -> "4ss";
          case 'C' -> "1*";
          case 'D' -> "nv";
          case 'E', 'N' -> "*";
          case 'K' -> "4*";
          case 'R' -> "a";
          case 'S' -> "ss";
          case 'T' -> "ns424242";
          case 'V' -> "v";
          case 'Z' -> "1";
          case 't' -> "n4";
          case 'v' -> "44";
          default -> null;
        };
    return fields == null ? null : new MessageShape(fields);
  }

  /** Takes the next byte, which has {@code left} more after it. Returns whether it fits. */
  boolean accept(int next, int left) {
    if (bytesToSkip > 0) {
      bytesToSkip--;
      return true;
    }
    if (position == fields.length()) {
      if (repeats == 0) {
        return false;
      }
      repeats--;
      position = repeatFrom;
    }
    char field = fields.charAt(position);
    switch (field) {
      case '*' -> {}
      case 's' -> position += next == 0 ? 1 : 0;
      case 'l' -> position += next == 0 ? 1 : -1;
      case 'n', 'v', 'a' -> {
        number = (bytesOfNumber++ == 0 ? 0 : number << 8) | next;
        if (bytesOfNumber == (field == 'n' ? 2 : 4)) {
          bytesOfNumber = 0;
          position++;
          return acceptNumber(field, left);
        }
      }
      default -> {
        bytesToSkip = field - '1';
        position++;
      }
    }
    return true;
  }

  private boolean acceptNumber(char field, int left) {
    if (field == 'v') {
      bytesToSkip = Math.max(0, number);
      return number >= -1 && number <= left;
    } else if (field == 'n') {
      repeats = number;
      repeatFrom = position;
      position = fields.length();
    } else {
      fields +=
          switch (number) {
            case 5 -> "4"; // the salt for MD5
            case 10 -> "sl"; // the SASL mechanisms
            case 8, 11, 12 -> "*"; // a token of GSS or SASL
            default -> "";
          };
    }
    return true;
  }

  /** Whether the message may end here. */
  boolean isComplete() {
    return bytesToSkip == 0
        && repeats == 0
        && (position == fields.length() || fields.charAt(position) == '*');
  }
}
