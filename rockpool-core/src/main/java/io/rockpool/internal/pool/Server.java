package io.rockpool.internal.pool;

import io.rockpool.internal.target.Address;
import java.util.List;

/** What is known of one {@code host:port}. Needs the lock, except for its address and limit. */
public final class Server {
  final Address address;
  final Budget budget;
  final LoginGate gate;
  final Throttle throttle;
  final CapacityCheck capacityCheck;
  int waiting;

  /** When a login here was last allowed. */
  long grantedAt;

  /** About the 90th percentile of the worth of the victims that made room for new pools here. */
  double usualVictimWorth;

  Server(Address address, int limit, int maxConnections, long now) {
    this.address = address;
    this.budget = new Budget(Math.min(limit, maxConnections));
    this.gate = new LoginGate(budget.limit, maxConnections);
    this.throttle = new Throttle(budget);
    this.capacityCheck = new CapacityCheck(now);
    this.grantedAt = now;
  }

  public Address address() {
    return address;
  }

  public int limit() {
    return budget.limit;
  }

  public List<Slot> slots() {
    return List.copyOf(budget.slots);
  }

  public int waiting() {
    return waiting;
  }

  public boolean isReachable() {
    return gate.failure == null;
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

  /** Whether logins are in flight and none has had an answer. */
  public boolean isSilent() {
    return gate.isSilent();
  }

  boolean isInUse() {
    return waiting > 0 || !budget.slots.isEmpty();
  }
}
