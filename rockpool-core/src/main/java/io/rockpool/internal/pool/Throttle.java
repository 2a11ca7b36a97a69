package io.rockpool.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;

/**
 * The limits that a server has shown by answering "too many connections", or in a {@link
 * CapacityCheck}. Needs the lock.
 *
 * <p>Each refusal sets a ceiling at what we hold in its scope. Now and then one login may try for
 * more. When that fails too we give a connection back. Every process that is being refused gives
 * back at about the same pace, and those that hold few try more often, so connections flow to them.
 * We keep half of the most that we have held, as other clients may never give anything back. A
 * ceiling is forgotten soon after its last refusal.
 */
final class Throttle {
  private static final long MEMORY = SECONDS.toNanos(5);
  private static final long GIVE_BACK_EVERY = MILLISECONDS.toNanos(500);

  /** How many times less often we try when holding many than when holding none. */
  private static final int MOST_SLOWDOWN = 12;

  private final Budget budget;
  private final Map<Name, Ceiling> ceilings = new HashMap<>();

  Throttle(Budget budget) {
    this.budget = budget;
  }

  boolean isOn() {
    return !ceilings.isEmpty();
  }

  void refused(Scope scope, Pool pool, Random jitter, long now) {
    Ceiling ceiling = ceiling(scope, pool, now);
    if (ceiling.probing && now - ceiling.gaveBackAt >= GIVE_BACK_EVERY) {
      giveBack(ceiling, now);
    }
    lower(ceiling, jitter, now);
  }

  /** Gives a connection back. Our next probe regains it, unless another process has taken it. */
  void foundFull(Pool pool, Random jitter, long now) {
    Ceiling ceiling = ceiling(Scope.SERVER, pool, now);
    giveBack(ceiling, now);
    lower(ceiling, jitter, now);
  }

  private Ceiling ceiling(Scope scope, Pool pool, long now) {
    Ceiling ceiling =
        ceilings.computeIfAbsent(Name.of(scope, pool), name -> new Ceiling(name, now));
    ceiling.floor = Math.max(ceiling.floor, kept(ceiling) / 2);
    return ceiling;
  }

  private void lower(Ceiling ceiling, Random jitter, long now) {
    ceiling.limit = kept(ceiling);
    ceiling.probing = false;
    ceiling.refusedAt = now;
    int slowdown = Math.min(MOST_SLOWDOWN, 1 + 2 * ceiling.limit);
    ceiling.probeEvery = MILLISECONDS.toNanos(20 + jitter.nextInt(60)) * slowdown;
    ceiling.probeAt = now + ceiling.probeEvery;
  }

  /**
   * Retires the connection that was borrowed last, because it is the likeliest to be returned soon.
   * An idle one would only be replaced for our own next waiter, and goes soon anyway.
   */
  private void giveBack(Ceiling ceiling, long now) {
    List<Slot> open = under(ceiling).filter(Slot::isOpen).toList();
    // We retire one at a time, or a run of long transactions would cost us every connection.
    if (open.size() > ceiling.floor && open.stream().noneMatch(slot -> slot.retired)) {
      open.stream()
          .filter(slot -> slot.state() == Slot.BORROWED)
          .min(Comparator.comparingLong(slot -> slot.heldFor(now)))
          .ifPresent(slot -> slot.retired = true);
      ceiling.gaveBackAt = now;
    }
  }

  /** The ceilings that a new connection for this pool would break. */
  List<Ceiling> reached(Pool pool, long now) {
    return !isOn()
        ? List.of()
        : over(pool).stream()
            .filter(ceiling -> held(ceiling) >= ceiling.limit && now - ceiling.probeAt < 0)
            .toList();
  }

  /** Notes a login that replaces no connection under these ceilings as their probe. */
  void granted(Pool pool, List<Ceiling> replacedUnder, long now) {

    for (Ceiling ceiling : over(pool)) {
      if (!replacedUnder.contains(ceiling) && held(ceiling) >= ceiling.limit) {
        ceiling.probing = true;
        ceiling.probeAt = now + ceiling.probeEvery;
      }
    }
  }

  void opened(Pool pool) {

    for (Ceiling ceiling : over(pool)) {
      ceiling.limit = Math.max(ceiling.limit, kept(ceiling));
      ceiling.probing = false;
    }
  }

  void forgetOld(long now) {
    ceilings.values().removeIf(ceiling -> now - ceiling.refusedAt > MEMORY);
  }

  /** The ceilings that apply to this pool. */
  List<Ceiling> over(Pool pool) {
    return !isOn()
        ? List.of()
        : Stream.of(Scope.values())
            .map(scope -> ceilings.get(Name.of(scope, pool)))
            .filter(Objects::nonNull)
            .toList();
  }

  private int held(Ceiling ceiling) {
    int held = 0;
    for (Slot slot : budget.slots) {
      held += ceiling.covers(slot.pool) ? 1 : 0;
    }
    return held;
  }

  /** The connections that the server has let in, and that are not on their way out. */
  private int kept(Ceiling ceiling) {
    return (int) under(ceiling).filter(slot -> slot.isOpen() && !slot.retired).count();
  }

  private Stream<Slot> under(Ceiling ceiling) {
    return budget.slots.stream().filter(slot -> ceiling.covers(slot.pool));
  }

  private record Name(Scope scope, String name) {
    static Name of(Scope scope, Pool pool) {
      return new Name(scope, scope.nameOf(pool.target));
    }
  }

  static final class Ceiling {
    private final Name name;
    private int limit;
    private int floor = 1;
    private boolean probing;
    private long probeAt;
    private long probeEvery;
    private long refusedAt;
    private long gaveBackAt;

    private Ceiling(Name name, long now) {
      this.name = name;
      this.gaveBackAt = now;
    }

    boolean coversServer() {
      return name.scope == Scope.SERVER;
    }

    boolean covers(Pool pool) {
      return name.scope.nameOf(pool.target).equals(name.name);
    }
  }
}
