package io.rockpool.internal.tls;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One block of PEM text. Reading forgives what a form or an environment variable does to line
 * breaks.
 *
 * @param label the words after BEGIN
 * @param body the text between the two marker lines
 */
public record Pem(String label, String body) {
  static final String BEGIN = "-----BEGIN ";

  /** The header of a key that is encrypted in OpenSSL's traditional way: the cipher and its IV. */
  static final Pattern DEK_INFO =
      Pattern.compile("DEK-Info: *+([A-Z0-9-]{1,20}), *+(\\p{XDigit}{16,32})");

  private static final Pattern START = Pattern.compile(BEGIN + "([A-Z0-9 ]{1,40})-----");

  /** Restores escaped line breaks, and makes spaces of quotes and invisible characters. */
  public static String unpasted(String text) {
    return text.replace("\\n", "\n")
        .replace("\\r", "")
        .replaceAll("[\"'`\\p{Pi}\\p{Pf}\\p{Z}\\p{Cf}]", " ");
  }

  /** Returns the blocks in order, and ignores any text around them. */
  static List<Pem> blocks(String what, String written) throws SQLException {
    String text = unpasted(written);
    List<Pem> blocks = new ArrayList<>();
    Matcher start = START.matcher(text);
    for (int from = 0; start.find(from); ) {
      from = text.indexOf("-----END " + start.group(1), start.end());
      if (from < 0) {
        throw invalid(what + " is cut short: a BEGIN line has no END line");
      }
      blocks.add(new Pem(start.group(1), text.substring(start.end(), from)));
    }
    if (blocks.isEmpty()) {
      throw invalid(
          what
              + " is not PEM text: it has no -----BEGIN line. Give the content of the file, not its name");
    }
    return blocks;
  }

  /** Returns the first private key in the text. */
  public static Pem privateKey(String what, String text) throws SQLException {
    return blocks(what, text).stream()
        .filter(block -> block.label.endsWith("PRIVATE KEY"))
        .findFirst()
        .orElseThrow(() -> invalid(what + " has no PRIVATE KEY block; is it the certificate?"));
  }

  /** Returns the content after any header, or throws {@link IllegalArgumentException}. */
  byte[] bytes() {
    Matcher header = DEK_INFO.matcher(body);
    return Base64.getMimeDecoder().decode(body.substring(header.find() ? header.end() : 0));
  }

  /** Returns the block as it was before it was pasted, for readers that forgive nothing. */
  public String text() {
    Matcher header = DEK_INFO.matcher(body);
    String headers = header.find() ? "Proc-Type: 4,ENCRYPTED\n" + header.group() + "\n\n" : "";
    String lines = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes());
    return BEGIN + label + "-----\n" + headers + lines + "\n-----END " + label + "-----\n";
  }

  /** The error for a certificate or key that cannot be used. It never quotes one. */
  static SQLException invalid(String reason) {
    return new SQLNonTransientConnectionException("Invalid certificate or key: " + reason, "22023");
  }

  @Override
  public String toString() {
    return "Pem[" + label + "]";
  }
}
