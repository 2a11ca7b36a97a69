package io.rockpool.ssh;

import io.rockpool.internal.tls.Pem;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The keys that a host may present.
 *
 * @param fingerprints in the form {@code SHA256:base64}, without padding
 * @param types the types of the keys that were given in full
 */
record HostKeys(SortedSet<String> fingerprints, Set<String> types) {
  private static final Pattern FINGERPRINT =
      Pattern.compile("SHA256:[A-Za-z0-9+/]{43}(?![A-Za-z0-9+/])");
  private static final Pattern KEY =
      Pattern.compile(
          "(?<!\\S)(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\\d{3})\\s+((?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)(?![^\\s,;])");

  /** ssh-keyscan writes this comment before each key, so a key may follow it on a joined line. */
  private static final Pattern BANNER = Pattern.compile("# \\S++ SSH-\\d");

  private static final Pattern COMMENT = Pattern.compile("(?<!\\S)#.*");
  private static final Pattern MARKER = Pattern.compile("(?<!\\S)@(revoked|cert-authority)");

  /** Pins no key, so that every host is refused. */
  static final HostKeys NONE = new HostKeys(new TreeSet<>(), Set.of());

  /** Finds all the keys on each line, since pasting may have turned line breaks into spaces. */
  static HostKeys parse(String text) {
    SortedSet<String> fingerprints = new TreeSet<>();
    Set<String> types = new HashSet<>();
    for (String written : Pem.unpasted(text).lines().toList()) {
      String line = COMMENT.matcher(BANNER.matcher(written).replaceAll("")).replaceAll("");
      if (MARKER.matcher(line).find()) {
        throw new IllegalArgumentException(
            "The SSH host key cannot be a @revoked or @cert-authority line; give the host's own key");
      }
      List<String> found = new ArrayList<>();
      FINGERPRINT.matcher(line).results().forEach(match -> found.add(match.group()));
      for (Matcher key = KEY.matcher(line); key.find(); ) {
        types.add(key.group(1));
        found.add(fingerprintOf(Base64.getDecoder().decode(key.group(2))));
      }
      if (found.isEmpty() && !line.isBlank() && !written.strip().startsWith("#")) {
        throw malformed();
      }
      fingerprints.addAll(found);
    }
    if (fingerprints.isEmpty()) {
      throw malformed();
    }
    return new HostKeys(fingerprints, types);
  }

  private static IllegalArgumentException malformed() {
    return new IllegalArgumentException(
        "The SSH host key must be a public key such as 'ssh-ed25519 AAAA...', or a SHA256: fingerprint");
  }

  private static String fingerprintOf(byte[] key) {
    try {
      return "SHA256:"
          + Base64.getEncoder()
              .withoutPadding()
              .encodeToString(MessageDigest.getInstance("SHA-256").digest(key));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java platform must provide SHA-256", e);
    }
  }
}
