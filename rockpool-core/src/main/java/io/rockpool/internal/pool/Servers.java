package io.rockpool.internal.pool;

import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.Share;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The servers in use, and a bounded memory of how logins to others ended. Needs the lock. */
final class Servers {
  private static final int SPARE = 1024;

  private final Map<Share, Server> byShare = new LinkedHashMap<>();

  /** The routes that worked and have gone out of use, oldest first. */
  private final Set<Known> proven = new LinkedHashSet<>();

  private final Limits limits;
  private int pruneAt = SPARE;
  private long gates;

  private record Known(Share share, Route route) {}

  Servers(Limits limits) {
    this.limits = limits;
  }

  LoginGate getOrAdd(Pool pool, Route route, long now) {
    Share share = Share.of(pool.target, route);
    Server server = byShare.get(share);
    if (server == null) {
      if (byShare.size() >= pruneAt) {
        forget(gate -> true, other -> true);
        pruneAt = byShare.size() + SPARE;
      }
      int budget = limits.serverBudget().applyAsInt(share.address());
      server = new Server(share, Math.min(budget, limits.maxConnections()), now);
      byShare.put(share, server);
    }
    LoginGate gate = server.gates.get(route);
    if (gate == null) {
      gate = new LoginGate(server, route, limits.maxConnections(), gates++);
      gate.proven = proven.remove(new Known(share, route));
      server.gates.put(route, gate);
    }
    return gate;
  }

  @Nullable Server find(Pool pool, Route route) {
    return byShare.get(Share.of(pool.target, route));
  }

  boolean failedRecently(Pool pool, Route route, long now) {
    Server server = find(pool, route);
    LoginGate gate = server == null ? null : server.gates.get(route);
    return gate != null && gate.failedRecently(now);
  }

  Collection<Server> all() {
    return byShare.values();
  }

  void review(long now) {
    for (Server server : all()) {
      server.throttle.forgetOld(now);
      server.capacityCheck.review(server, now);
    }
    forget(gate -> !gate.remembersFailure(now), server -> !server.isThrottled());
  }

  /** Forgets the chosen gates and servers, except those in use. */
  private void forget(Predicate<LoginGate> whichGates, Predicate<Server> whichServers) {
    for (Server server : all()) {
      for (LoginGate gate : List.copyOf(server.gates.values())) {
        if (gate.waiting == 0
            && whichGates.test(gate)
            && server.budget.slots.stream().noneMatch(slot -> slot.gate == gate)) {
          server.gates.remove(gate.route);
          if (gate.proven
              && proven.add(new Known(server.share, gate.route))
              && proven.size() > SPARE) {
            proven.remove(proven.iterator().next());
          }
        }
      }
    }
    all().removeIf(server -> server.gates.isEmpty() && whichServers.test(server));
  }
}
