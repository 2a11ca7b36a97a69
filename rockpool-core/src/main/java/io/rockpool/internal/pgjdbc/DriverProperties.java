package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.target.OwnParameters;
import io.rockpool.internal.target.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.postgresql.PGProperty;

/** What pgjdbc reads from its properties, and the names that nothing would read. */
public final class DriverProperties {
  /** The properties that name a class, which gets all the properties and may have its own. */
  private static final Set<String> PLUGINS =
      Set.of(
          "authenticationPluginClassName",
          "socketFactory",
          "sslfactory",
          "sslhostnameverifier",
          "sslpasswordcallback",
          "connectExecutor");

  private static final Set<String> KNOWN =
      Stream.concat(
              Stream.of(PGProperty.values()).map(PGProperty::getName),
              Stream.of("keepalives_idle", "keepalives_interval", "keepalives_count"))
          .collect(Collectors.toUnmodifiableSet());

  /** The Java classes that libraries such as PostGIS's give for their types. */
  static final Map<String, String> REGISTERED_TYPES = registeredTypes();

  private DriverProperties() {}

  /**
   * Reads the files that pgjdbc's {@code Driver} would, where the first on the class path wins. Any
   * other default in them is left out, since it could give every string a password or a key.
   */
  private static Map<String, String> registeredTypes() {
    Map<String, String> types = new HashMap<>();
    String name = PGProperty.class.getPackageName().replace('.', '/') + "/driverconfig.properties";
    try {
      for (URL file : Collections.list(PGProperty.class.getClassLoader().getResources(name))) {
        Properties defaults = new Properties();
        try (InputStream in = file.openStream()) {
          defaults.load(in);
        }
        defaults.stringPropertyNames().stream()
            .filter(key -> key.startsWith("datatype."))
            .forEach(key -> types.putIfAbsent(key, defaults.getProperty(key)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Map.copyOf(types);
  }

  /** Throws if the name is a slip for one of pgjdbc's, or another driver's name for one. */
  public static void checkSpelling(String name) {
    if (!isKnown(name)) {
      String meant = Spelling.driverName(name);
      if (meant != null && KNOWN.contains(meant)) {
        throw unknown(name, "write " + meant);
      }
      String nearest = Spelling.nearest(name, KNOWN);
      if (Spelling.isClose(name, nearest)) {
        throw unknown(name, "write " + nearest);
      }
    }
  }

  /** Throws if a name is not pgjdbc's, unless the login loads a class that could read it. */
  public static void checkRead(Set<String> names, Map<String, String> loginParameters) {
    if (Collections.disjoint(PLUGINS, loginParameters.keySet())) {
      for (String name : names) {
        if (!isKnown(name) && !OwnParameters.includes(name)) {
          throw unknown(name, "a server setting goes in options, as -c name=value");
        }
      }
    }
  }

  private static boolean isKnown(String name) {
    return KNOWN.contains(name) || name.startsWith("datatype.");
  }

  private static IllegalArgumentException unknown(String name, String advice) {
    return new IllegalArgumentException(
        "driverProperty " + name + " is not a property of pgjdbc; " + advice);
  }
}
