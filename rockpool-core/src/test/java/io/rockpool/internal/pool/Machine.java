package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Request.Answer;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Login;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.SessionSettings;
import io.rockpool.internal.target.Target;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Drives the state machine by hand, on a clock that stands still and with no connections. */
final class Machine {
  static final List<Target> TARGETS = IntStream.range(0, 64).mapToObj(Machine::target).toList();
  private static final long HOUR = TimeUnit.HOURS.toNanos(1);

  final Limits limits;
  final Pools<Object, Void> pools;
  private final int poolSize;
  long now;

  Machine(int maxPools, int poolSize, int budget) {
    this(new Limits(maxPools, false, maxPools, budget, host -> budget, HOUR, HOUR), poolSize);
  }

  Machine(Limits limits, int poolSize) {
    this.limits = limits;
    this.poolSize = poolSize;
    this.pools = new Pools<>(limits, () -> now, new Random(1));
  }

  /** Tenants from 32 up are on a second server. */
  private static Target target(int tenant) {
    return target("t" + tenant, "s" + tenant / 32, "d" + tenant);
  }

  static Target target(String user, String host, String database) {
    try {
      return Access.parse("postgres://" + user + "@" + host + "/" + database).target();
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  Request ask(int tenant) {
    return ask(tenant, true);
  }

  Request ask(int tenant, boolean wantsSlot) {
    return ask(new PoolKey(new Login(0, tenant), SessionSettings.NONE), tenant, wantsSlot);
  }

  /** The key of one of the schemas that a tenant's login serves. */
  static PoolKey schema(int tenant, int schema) {
    return new PoolKey(
        new Login(1, tenant), new SessionSettings(Map.of("search_path", "s" + schema)));
  }

  Request ask(PoolKey key, int tenant, boolean wantsSlot) {
    return ask(key, TARGETS.get(tenant), wantsSlot);
  }

  Request ask(PoolKey key, Target target, boolean wantsSlot) {
    Request request = new Request(wantsSlot, now, Long.MAX_VALUE);
    pools.enter(request, key, target, poolSize, "");
    askAgain(request);
    return request;
  }

  void askAgain(Request request) {
    close(pools.ask(request, route(request), true, false));
  }

  static Route route(Request request) {
    return new Route(request.pool().target().hosts().get(0), null, Map.of());
  }

  static Fence fence(int tenant) {
    Predicate<Pool> covers = pool -> pool.target.equals(TARGETS.get(tenant));
    return new Fence(covers, covers);
  }

  /** Does the login if one is due, and leaves. Null if the request got no slot. */
  Slot finish(Request request) {
    if (request.answer() == Answer.OPEN) {
      closeVictim(request);
      close(pools.opened(request));
    }
    close(pools.leave(request));
    return request.answer() == Answer.TAKE ? request.slot() : null;
  }

  void closeVictim(Request request) {
    close(request.victim() == null ? List.of() : List.of(request.victim()));
  }

  Slot borrow(int tenant) {
    return finish(ask(tenant));
  }

  /** Leaves the tenant with a pool and an idle connection. */
  Slot use(int tenant) {
    Slot slot = borrow(tenant);
    release(slot);
    return slot;
  }

  void release(Slot slot) {
    close(pools.release(slot, now));
    if (slot.pool.waiters != null || (slot.login != null && slot.login.hasWaiters)) {
      runScout();
    }
  }

  /** Does what the waiter does that a return has woken without an answer. */
  void runScout() {
    Request scout = pools.locked(state -> state.lending.scout);
    if (scout != null) {
      pools.keepTime(scout);
    }
  }

  void close(List<Slot> slots) {
    if (!slots.isEmpty()) {
      pools.closed(slots);
    }
  }

  void pass(long millis) {
    now += TimeUnit.MILLISECONDS.toNanos(millis);
  }

  List<Server> servers() {
    return pools.locked(state -> List.copyOf(state.servers.all()));
  }

  void audit() {
    Audit.check(pools, limits);
  }
}
