package io.rockpool.internal.target;

import java.util.Map;

/**
 * A way to a server. It decides whose failure shows that a server is down.
 *
 * @param direct false if the string chose how to dial, so that a failure may be its alone
 */
public record Route(Address address, boolean direct) {
  public static Route of(Address address, Map<String, String> parameters) {
    return new Route(
        address,
        !parameters.containsKey("socketFactory") && !parameters.containsKey("localSocketAddress"));
  }
}
