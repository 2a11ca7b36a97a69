package io.rockpool.ssh;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashSet;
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
          "(?:^|\\s)(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\\d{3})\\s+((?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)(?:\\s|$)");

  static HostKeys parse(String text) {
    SortedSet<String> fingerprints = new TreeSet<>();
    Set<String> types = new HashSet<>();
    for (String line :
        text.lines()
            .map(String::strip)
            .filter(each -> !each.isEmpty() && !each.startsWith("#"))
            .toList()) {
      Matcher key = KEY.matcher(line);
      Matcher fingerprint = FINGERPRINT.matcher(line);
      if (line.startsWith("@")) {
        throw new IllegalArgumentException(
            "hostKey cannot be a @revoked or @cert-authority line; give the host's own key");
      } else if (key.find()) {
        types.add(key.group(1));
        fingerprints.add(fingerprintOf(Base64.getDecoder().decode(key.group(2))));
      } else if (fingerprint.find()) {
        fingerprints.add(fingerprint.group());
      } else {
        throw malformed();
      }
    }
    if (fingerprints.isEmpty()) {
      throw malformed();
    }
    return new HostKeys(fingerprints, types);
  }

  private static IllegalArgumentException malformed() {
    return new IllegalArgumentException(
        "hostKey must be a public key such as 'ssh-ed25519 AAAA...', or a SHA256: fingerprint");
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
