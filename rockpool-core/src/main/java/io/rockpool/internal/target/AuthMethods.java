package io.rockpool.internal.target;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads {@code requireAuth}, the list of the methods with which a server may ask us to log in. */
final class AuthMethods {
  private static final List<String> ALL =
      List.of("none", "password", "md5", "gss", "sspi", "scram-sha-256");

  private AuthMethods() {}

  /** The methods that the list allows. Empty if it is malformed. */
  static List<String> allowedBy(String list) {
    boolean negated = list.strip().startsWith("!");
    Set<String> named = new HashSet<>();
    for (String entry : list.split(",", -1)) {
      String method = entry.strip().replaceFirst("^!", "");
      if (entry.contains("!") != negated || !ALL.contains(method) || !named.add(method)) {
        return List.of();
      }
    }
    return ALL.stream().filter(method -> named.contains(method) != negated).toList();
  }
}
