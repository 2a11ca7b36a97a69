package io.rockpool.internal.tls;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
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
record Pem(String label, String body) {
  static final String BEGIN = "-----BEGIN ";

  private static final Pattern START = Pattern.compile(BEGIN + "([A-Z0-9 ]{1,40})-----");

  /** Returns the blocks in order, and ignores any text around them. */
  static List<Pem> blocks(String what, String written) throws SQLException {
    String text = written.replace("\\n", "\n").replace("\\r", "");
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

  /** Reads every certificate in the text. The result is never empty. */
  static List<X509Certificate> certificates(String what, String text) throws SQLException {
    List<X509Certificate> found = new ArrayList<>();
    for (Pem block : blocks(what, text)) {
      if (block.label.endsWith("CERTIFICATE")) {
        try {
          InputStream der = new ByteArrayInputStream(decode(block.body));
          found.add(
              (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(der));
        } catch (CertificateException | IllegalArgumentException e) {
          throw invalid(
              what + " is damaged: certificate " + (found.size() + 1) + " in it cannot be read");
        }
      }
    }
    if (found.isEmpty()) {
      throw invalid(what + " has no BEGIN CERTIFICATE block; is it a key or a signing request?");
    }
    return found;
  }

  static byte[] decode(String base64) {
    return Base64.getMimeDecoder().decode(base64);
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
