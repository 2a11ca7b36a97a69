package io.rockpool.internal.target;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A way to a server. Strings on one route meet the same network failures, so a route's failure is
 * held against those strings and no others.
 *
 * @param gateway the tunnel that leads there, if any
 * @param way the parameters that decide how the address is reached
 */
public record Route(Address address, @Nullable Gateway gateway, Map<String, String> way) {
  private static final List<String> PARAMETERS =
      List.of(
          "socketFactory",
          "socketFactoryArg",
          "cloudSqlInstance",
          "alloydbInstanceName",
          "localSocketAddress",
          "sslmode",
          "sslNegotiation",
          "gssEncMode");

  public static Route of(Target target, Address address, Map<String, String> parameters) {
    Map<String, String> way = new HashMap<>();
    for (String name : PARAMETERS) {
      String value = parameters.get(name);
      if (value != null) {
        way.put(name, value);
      }
    }
    return new Route(address, target.gateway(), Map.copyOf(way));
  }

  /** False if the string chose how to dial, so that its failure says nothing about the server. */
  public boolean direct() {
    return !way.containsKey("socketFactory") && !way.containsKey("localSocketAddress");
  }
}
