package io.rockpool.internal.pool;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The state machine's invariants, which hold whenever its lock is free. */
public final class Audit {
  private final List<String> broken = new ArrayList<>();

  private Audit() {}

  public static void check(Pools<?, ?> pools, Limits limits) {
    Audit audit = new Audit();
    pools.locked(
        state -> {
          Collection<Pool> all = pools.published.pools.values();
          audit.budgets(limits, state.servers.all(), state.total.slots);
          audit.directory(pools, state, limits, all);
          audit.logins(state, all);
          audit.reserve(state.total);
          state.servers.all().forEach(server -> audit.reserve(server.budget));
          audit.waiters(pools, state, all, state.servers.all());
          return audit;
        });
    if (!audit.broken.isEmpty()) {
      throw new AssertionError("Broken invariants: " + audit.broken);
    }
  }

  public static int requests(Pools<?, ?> pools) {
    return pools.locked(state -> state.requests.size());
  }

  private void budgets(Limits limits, Collection<Server> servers, Collection<Slot> slots) {
    require(connections(slots) <= limits.maxConnections(), "maxConnections");
    int onServers = 0;
    for (Server server : servers) {
      require(connections(server.budget.slots) <= server.limit(), "maxConnectionsPerServer");
      onServers += server.budget.slots.size();
    }
    require(onServers == slots.size(), "every slot is on one known server");
    Set<Slot> successors = new HashSet<>();
    slots.forEach(slot -> successors.add(slot.successor));
    for (Slot slot : slots) {
      require(slot.state() != Slot.GONE, "no slot outlives its connection");
      require(slot.server.budget.slots.contains(slot), "a slot counts against its server");
      require(slot.pool.slots().contains(slot), "a slot counts against its pool");
      require(slot.pool.slots.length <= slot.pool.size, "poolSize");
      require(
          (slot.state() == Slot.RESERVED) == successors.contains(slot),
          "exactly the reserved slots wait for a victim");
    }
  }

  private void directory(Pools<?, ?> pools, State state, Limits limits, Collection<Pool> all) {
    Directory directory = state.directory;
    require(limits.overflow() || directory.order.size() <= limits.maxPools(), "maxPools");
    require(
        pools.published.overfull == directory.order.size() > limits.maxPools(), "overfull flag");
    require(
        all.stream().filter(Pool::isAdmitted).count() == directory.order.size(),
        "exactly the admitted pools are in the eviction order");
    for (Pool pool : all) {
      require(!pool.admitted || directory.order.get(pool.place) == pool, "a pool's place");
      require(pool.requests >= pool.waiting(), "a waiter keeps its pool active");
      require(pool.pins.count() >= 0, "no handle is closed twice");
      require(state.total.slots.containsAll(pool.slots()), "a pool's slots count");
    }
    for (Slot slot : state.total.slots) {
      require(
          pools.isClosed() || pools.find(slot.pool.key) == slot.pool,
          "a target has one pool, which has all its connections");
    }
  }

  private void waiters(
      Pools<?, ?> pools, State state, Collection<Pool> all, Collection<Server> servers) {
    int waiting = pools.waiting();
    Request scout = state.lending.scout;
    require(scout == null || scout.answer == Request.Answer.WAIT, "a scout is a waiter");
    require(all.stream().mapToInt(Pool::waiting).sum() == waiting, "waiters by pool");
    require(servers.stream().mapToInt(Server::waiting).sum() == waiting, "waiters by server");
    for (Pool pool : all) {
      Request first = pool.waiting() == 0 ? null : pool.firstWaiter();
      require(pool.queued == first, "a pool's first waiter stands for it");
      require(
          first == null
              || (first.gate().queue.contains(first) && state.waiters.gates.contains(first.gate())),
          "a waiting pool is queued at a known gate");
    }
    require(
        state.waiters.gates.stream().mapToInt(gate -> gate.queue.size()).sum()
            == all.stream().filter(pool -> pool.waiting() > 0).count(),
        "only waiting pools are queued");
  }

  private void reserve(Budget budget) {
    long pools = budget.slots.stream().map(Slot::pool).distinct().count();
    require(budget.extras == budget.slots.size() - pools, "the count of extra connections");
  }

  private void logins(State state, Collection<Pool> all) {
    all.stream()
        .filter(pool -> pool.login != null)
        .collect(groupingBy(pool -> pool.key.login()))
        .forEach(
            (key, pools) -> {
              SharedLogin login = pools.get(0).login;
              require(
                  pools.stream().allMatch(pool -> pool.login == login), "one group for each login");
              require(login.pools == pools.size(), "a login's pools");
              require(
                  login.admittedPools == pools.stream().filter(Pool::isAdmitted).count(),
                  "a login's admitted pools");
              require(
                  login.waitingPools.equals(
                      pools.stream().filter(pool -> pool.waiting() > 0).collect(toSet())),
                  "a login's waiting pools");
              require(
                  login.hasWaiters == !login.waitingPools.isEmpty(), "a login's flag for waiters");
              require(
                  Set.of(login.slots)
                      .equals(
                          pools.stream()
                              .flatMap(pool -> pool.slots().stream())
                              .filter(Slot::isShared)
                              .collect(toSet())),
                  "a shared connection stays among its login's pools");
            });
    for (Slot slot : state.total.slots) {
      require(slot.login == null || slot.login == slot.pool.login, "a slot's login is its pool's");
      require(
          !slot.isLoggingIn() || slot.gate.inFlight.contains(slot), "a login counts at its gate");
    }
  }

  private static long connections(Collection<Slot> slots) {
    return slots.stream().filter(slot -> slot.state() != Slot.RESERVED).count();
  }

  private void require(boolean holds, String invariant) {
    if (!holds) {
      broken.add(invariant);
    }
  }
}
