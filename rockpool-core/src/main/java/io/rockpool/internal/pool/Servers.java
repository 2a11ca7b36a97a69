package io.rockpool.internal.pool;

import io.rockpool.internal.target.Share;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** The servers in use, and a bounded memory of those that failed. Needs the lock. */
final class Servers {
  private static final int SPARE = 1024;

  private final Map<Share, Server> byShare = new LinkedHashMap<>();
  private final Limits limits;
  private int pruneAt = SPARE;

  Servers(Limits limits) {
    this.limits = limits;
  }

  Server getOrAdd(Share share, long now) {
    Server server = byShare.get(share);
    if (server == null) {
      if (byShare.size() >= pruneAt) {
        byShare.values().removeIf(other -> !other.isInUse());
        pruneAt = byShare.size() + SPARE;
      }
      int budget = limits.serverBudget().applyAsInt(share.address());
      server = new Server(share.address(), budget, limits.maxConnections(), now);
      byShare.put(share, server);
    }
    return server;
  }

  boolean failedRecently(Share share, long now) {
    Server server = byShare.get(share);
    return server != null && server.gate.failedRecently(now);
  }

  Collection<Server> all() {
    return byShare.values();
  }

  void review(long now) {
    for (Server server : all()) {
      server.throttle.forgetOld(now);
      server.capacityCheck.review(server, now);
    }
    all().removeIf(s -> !s.isInUse() && !s.isThrottled() && !s.gate.remembersFailure(now));
  }
}
