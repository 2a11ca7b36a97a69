package io.rockpool.internal.pool;

import io.rockpool.internal.pool.Throttle.Ceiling;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What stands between a pool and a login: a victim must be found that {@link #fits}.
 *
 * @param budget the narrowest budget that the victim must come from
 * @param ceilings the server's own limits that the victim must be under
 * @param extraOnly whether the pool has met a reserve, so that it may not take another's only
 *     connection
 */
record Need(Budget budget, List<Ceiling> ceilings, boolean extraOnly) {
  /** Returns null if the pool can log in without a victim. */
  static @Nullable Need of(Pool pool, Server server, Budget total, long now) {
    List<Ceiling> ceilings = server.throttle.reached(pool, now);
    boolean reservedHere = server.budget.isReserved(pool);
    boolean reserved = reservedHere || total.isReserved(pool);
    if (server.budget.isFull() || reservedHere || !ceilings.isEmpty()) {
      return new Need(server.budget, ceilings, reserved);
    }
    return total.isFull() || reserved ? new Need(total, ceilings, reserved) : null;
  }

  boolean fits(Slot slot) {
    return budget.covers(slot)
        && (!extraOnly || slot.pool.live() > 1)
        && (ceilings.isEmpty() || ceilings.stream().allMatch(ceiling -> ceiling.covers(slot.pool)));
  }
}
