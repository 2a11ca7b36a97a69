package io.rockpool.internal.target;

import java.util.HashMap;
import java.util.Map;

/**
 * The part of a target that an open session could be switched to.
 *
 * @param values by the names of pgjdbc's parameters
 */
public record SessionSettings(Map<String, String> values) {
  public static final SessionSettings NONE = new SessionSettings(Map.of());

  static boolean includes(String parameter) {
    return parameter.equals("currentSchema") || parameter.equals("ApplicationName");
  }

  static SessionSettings of(Map<String, String> parameters) {
    Map<String, String> values = new HashMap<>(parameters);
    values.keySet().removeIf(name -> !includes(name));
    return values.isEmpty() ? NONE : new SessionSettings(Map.copyOf(values));
  }
}
