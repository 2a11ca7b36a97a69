package io.rockpool.pool;

import io.rockpool.target.Address;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** The servers in use, and a bounded memory of those that failed. Needs the lock. */
final class Servers {
  private static final int SPARE = 1024;

  private final Map<Address, Server> byAddress = new LinkedHashMap<>();
  private final Limits limits;
  private int pruneAt = SPARE;

  Servers(Limits limits) {
    this.limits = limits;
  }

  Server get(Address address, long now) {
    Server server = byAddress.get(address);
    if (server == null) {
      if (byAddress.size() >= pruneAt) {
        byAddress.values().removeIf(other -> !other.isInUse());
        pruneAt = byAddress.size() + SPARE;
      }
      int budget = limits.serverBudget().applyAsInt(address);
      server = new Server(address, budget, limits.maxConnections(), now);
      byAddress.put(address, server);
    }
    return server;
  }

  boolean isDoubtful(Address address, long now) {
    Server server = byAddress.get(address);
    return server != null && server.gate.isDoubtful(now);
  }

  Collection<Server> all() {
    return byAddress.values();
  }

  void forgetOld(long now) {
    all().forEach(server -> server.throttle.forgetOld(now));
    all().removeIf(s -> !s.isInUse() && !s.isThrottled() && !s.gate.remembersFailure(now));
  }
}
