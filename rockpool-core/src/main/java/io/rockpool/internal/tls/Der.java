package io.rockpool.internal.tls;

import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;

/**
 * One value in the DER encoding, which is all the ASN.1 that private keys need. Malformed bytes
 * cause a {@link RuntimeException}.
 */
final class Der {
  static final int INTEGER = 0x02;
  static final int OCTET_STRING = 0x04;
  static final int SEQUENCE = 0x30;
  private static final int EXPLICIT = 0xa0;

  final int tag;
  final byte[] content;

  Der(int tag, byte[] content) {
    this.tag = tag;
    this.content = content;
  }

  static Der read(byte[] bytes) {
    return read(ByteBuffer.wrap(bytes));
  }

  private static Der read(ByteBuffer in) {
    int tag = in.get() & 0xff;
    int length = in.get() & 0xff;
    if (length >= 0x80) {
      length = new BigInteger(1, take(in, length - 0x80)).intValueExact();
    }
    return new Der(tag, take(in, length));
  }

  private static byte[] take(ByteBuffer in, int length) {
    byte[] bytes = new byte[Objects.checkIndex(length, in.remaining() + 1)];
    in.get(bytes);
    return bytes;
  }

  static Der sequence(Der... items) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (Der item : items) {
      out.writeBytes(item.encoded());
    }
    return new Der(SEQUENCE, out.toByteArray());
  }

  /** Returns the values inside a sequence. */
  List<Der> items() {
    List<Der> items = new ArrayList<>();
    for (ByteBuffer in = ByteBuffer.wrap(content); in.hasRemaining(); ) {
      items.add(read(in));
    }
    return items;
  }

  /**
   * Adds up the iteration counts of all the encryption in a key or a PKCS#12 file. In each scheme,
   * the count is an integer that follows the salt. PKCS#12 nests its parts as explicit octets.
   */
  long iterations(int depth) {
    long sum = 0;
    int before = 0;
    for (Der item : depth == 0 ? List.<Der>of() : items()) {
      if (item.tag == INTEGER && before == OCTET_STRING) {
        sum += new BigInteger(1, item.content).min(BigInteger.TEN.pow(9)).longValue();
      } else if (item.tag == SEQUENCE
          || item.tag == EXPLICIT
          || (item.tag == OCTET_STRING && tag == EXPLICIT)) {
        sum += item.iterations(depth - 1);
      }
      before = item.tag;
    }
    return sum;
  }

  Der item(int index) {
    return items().get(index);
  }

  /** Returns the content in hexadecimal, which is how object identifiers are compared here. */
  String hex() {
    return HexFormat.of().formatHex(content);
  }

  byte[] encoded() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    int lengthBytes = (Integer.SIZE - Integer.numberOfLeadingZeros(content.length) + 7) / 8;
    if (content.length >= 0x80) {
      out.write(0x80 + lengthBytes);
    }
    for (int i = Math.max(1, lengthBytes) - 1; i >= 0; i--) {
      out.write(content.length >>> (8 * i));
    }
    out.writeBytes(content);
    return out.toByteArray();
  }
}
