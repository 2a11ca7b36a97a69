package io.rockpool.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * The limits that a server has shown by answering "too many connections". Needs the lock.
 *
 * <p>Each refusal sets a ceiling at what we hold in its scope. Now and then one login may try for
 * more. When that fails too we give a connection back, so that processes which share the limit
 * converge on a share each. A ceiling is forgotten soon after its last refusal.
 */
final class Throttle {
  private static final long MEMORY = SECONDS.toNanos(5);

  private final Budget budget;
  private final Map<Name, Ceiling> ceilings = new HashMap<>();

  Throttle(Budget budget) {
    this.budget = budget;
  }

  boolean isOn() {
    return !ceilings.isEmpty();
  }

  void refused(Scope scope, Pool pool, Random jitter, long now) {
    Ceiling ceiling =
        ceilings.computeIfAbsent(new Name(scope, scope.nameOf(pool.target)), Ceiling::new);
    List<Slot> held =
        budget.slots.stream()
            .filter(slot -> slot.isOpen() && !slot.doomed && ceiling.covers(slot.pool))
            .toList();
    boolean giveBack = ceiling.probing && held.size() > 1;
    if (giveBack) {
      held.get(held.size() - 1).doomed = true;
    }
    ceiling.limit = held.size() - (giveBack ? 1 : 0);
    ceiling.probing = false;
    ceiling.refusedAt = now;
    // Holding none, we retry much sooner than those who hold some, and so get what they give back.
    ceiling.probeEvery = MILLISECONDS.toNanos(20 + jitter.nextInt(60)) * (held.isEmpty() ? 1 : 8);
    ceiling.probeAt = now + ceiling.probeEvery;
  }

  /** The ceilings that a new connection for this pool would break. */
  List<Ceiling> reached(Pool pool, long now) {
    if (!isOn()) {
      return List.of();
    }
    List<Ceiling> reached = over(pool);
    reached.removeIf(ceiling -> held(ceiling) < ceiling.limit || now - ceiling.probeAt >= 0);
    return reached;
  }

  /** Notes a login that replaces no connection under these ceilings as their probe. */
  void granted(Pool pool, List<Ceiling> replacedUnder, long now) {
    if (!isOn()) {
      return;
    }
    for (Ceiling ceiling : over(pool)) {
      if (!replacedUnder.contains(ceiling) && held(ceiling) >= ceiling.limit) {
        ceiling.probing = true;
        ceiling.probeAt = now + ceiling.probeEvery;
      }
    }
  }

  void opened(Pool pool) {
    if (!isOn()) {
      return;
    }
    for (Ceiling ceiling : over(pool)) {
      long open = budget.slots.stream().filter(s -> s.isOpen() && ceiling.covers(s.pool)).count();
      ceiling.limit = Math.max(ceiling.limit, (int) open);
      ceiling.probing = false;
    }
  }

  boolean covers(Pool pool) {
    return isOn() && !over(pool).isEmpty();
  }

  void forgetOld(long now) {
    ceilings.values().removeIf(ceiling -> now - ceiling.refusedAt > MEMORY);
  }

  private List<Ceiling> over(Pool pool) {
    List<Ceiling> found = new ArrayList<>();
    for (Scope scope : Scope.values()) {
      Ceiling ceiling = ceilings.get(new Name(scope, scope.nameOf(pool.target)));
      if (ceiling != null) {
        found.add(ceiling);
      }
    }
    return found;
  }

  private long held(Ceiling ceiling) {
    return budget.slots.stream().filter(slot -> ceiling.covers(slot.pool)).count();
  }

  private record Name(Scope scope, String name) {}

  static final class Ceiling {
    private final Name name;
    private int limit;
    private boolean probing;
    private long probeAt;
    private long probeEvery;
    private long refusedAt;

    private Ceiling(Name name) {
      this.name = name;
    }

    boolean covers(Pool pool) {
      return name.scope.nameOf(pool.target).equals(name.name);
    }
  }
}
