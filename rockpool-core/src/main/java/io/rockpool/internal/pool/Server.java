package io.rockpool.internal.pool;

import io.rockpool.internal.target.Route;
import io.rockpool.internal.target.Share;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What is known of one server. Needs the lock, except for its name and limit. */
public final class Server {
  final Share share;
  final Budget budget;
  final Map<Route, LoginGate> gates = new LinkedHashMap<>(2);
  final Throttle throttle;
  final CapacityCheck capacityCheck;

  /** When a login here was last allowed. */
  long grantedAt;

  /** About the 90th percentile of the worth of the victims that made room for new pools here. */
  double usualVictimWorth;

  Server(Share share, int limit, long now) {
    this.share = share;
    this.budget = new Budget(limit, true);
    this.throttle = new Throttle(budget);
    this.capacityCheck = new CapacityCheck(now);
    this.grantedAt = now;
  }

  public Share share() {
    return share;
  }

  public int limit() {
    return budget.limit;
  }

  public List<Slot> slots() {
    return List.copyOf(budget.slots);
  }

  public int waiting() {
    return gates.values().stream().mapToInt(gate -> gate.waiting).sum();
  }

  /**
   * False if a route has failed and no other has answered since. A string's own socket factory
   * counts only if it chooses the server.
   */
  public boolean isReachable() {
    return gates.values().stream()
        .filter(
            gate -> gate.failure != null && (gate.route.direct() || !share.instance().isEmpty()))
        .allMatch(
            failed -> gates.values().stream().anyMatch(gate -> gate.heardAfter(failed.failedAt)));
  }

  /** If true, the caller is to ask the server and report {@link Pools#surveyed}. Needs no lock. */
  public boolean tryStartSurvey() {
    return capacityCheck.tryStart();
  }

  public boolean isThrottled() {
    return throttle.isOn();
  }

  public boolean throttles(Pool pool) {
    return !throttle.over(pool).isEmpty();
  }
}
