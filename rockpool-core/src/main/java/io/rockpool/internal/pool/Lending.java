package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rockpool.internal.pool.Counters.Event;
import io.rockpool.internal.pool.Request.Answer;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Hands open connections to waiters: a pool's own, and those that can move to it from another pool
 * of its login. Needs the lock.
 */
final class Lending {
  /** For this long, a waiter can be overtaken by callers that are already running. */
  private static final long PATIENCE = MILLISECONDS.toNanos(10);

  static final long NAP = MILLISECONDS.toNanos(1);

  private final State state;

  /** The waiter that is due to come for the connections left idle in its supply, if any. */
  @Nullable Request scout;

  /** Whether a connection has been left idle since the scout last looked. */
  private boolean leftIdle;

  Lending(State state) {
    this.state = state;
  }

  /** Gives idle connections to the waiters of this pool, and then to those of its login. */
  void serveFromIdle(Pool pool) {
    Slot slot;
    while (pool.waiters != null && (slot = pool.take(state.now)) != null) {
      hand(slot);
    }
    SharedLogin login = pool.login;
    if (login == null || login.slots.length == 0) {
      return;
    }
    // The pools that are passed over hold slots, so there are few of them.
    for (Iterator<Pool> pools = login.waitingPools.iterator(); pools.hasNext(); ) {
      Pool next = pools.next();
      slot = next.take(state.now);
      slot = slot != null ? slot : tryMoveTo(next);
      if (slot != null) {
        hand(slot);
        pools = login.waitingPools.iterator();
      } else if (next.slots.length == 0) {
        return;
      }
    }
  }

  /**
   * Gives a returned slot, which is still BORROWED, to a waiter. Returns false if none wants it.
   */
  boolean tryPass(Slot slot) {
    if (tryLeaveIdle(slot)) {
      return true;
    }
    Pool other = findOtherTaker(slot);
    if (other != null
        && (slot.pool.waiters == null
            || other.longestWait(state.now) > slot.pool.longestWait(state.now))) {
      hand(requireNonNull(tryMove(slot, Slot.BORROWED, other)));
    } else if (slot.pool.waiters == null) {
      return false;
    } else {
      slot.beginUse(state.now);
      hand(slot);
    }
    return true;
  }

  /**
   * A connection that is handed to a parked thread does nothing until that thread runs. So it is
   * left to whoever comes first, a running caller or the scout. One that another pool might close
   * is not.
   */
  private boolean tryLeaveIdle(Slot slot) {
    Request first = slot.supply().longestWaiter();
    if (first == null
        || slot.server.budget.wanted
        || state.total.wanted
        || state.now - first.since >= PATIENCE
        || (scout != null && scout.pool != slot.pool && scout.pool.login != slot.supply())) {
      return false;
    }
    slot.supply().progressAt = state.now;
    slot.move(Slot.BORROWED, Slot.IDLE);
    leftIdle = true;
    if (scout == null) {
      scout = first;
      state.waiters.wake(first);
    }
    return true;
  }

  /**
   * Gives the connections that were left idle to their pool's waiters, if the scout has come or has
   * stopped waiting. Every step ends with this, so no waiter sleeps beside an idle connection.
   *
   * <p>A scout that has been overtaken would likely be so again, and each wake-up costs about as
   * much as a short query. So it stays the scout, and looks again after a {@link #NAP}.
   *
   * @param awake the waiter that takes this step, if any
   */
  void serveLeftIdle(@Nullable Request awake) {
    Request expected = scout;
    if (expected != null && (expected == awake || expected.answer != Answer.WAIT)) {
      int before = state.published.waiting.get();
      serveFromIdle(expected.pool);
      boolean overtaken = leftIdle && state.published.waiting.get() == before;
      scout = overtaken && expected.answer == Answer.WAIT ? expected : null;
      leftIdle = false;
    }
  }

  private @Nullable Pool findOtherTaker(Slot slot) {
    if (slot.login != null) {
      for (Pool pool : slot.login.waitingPools) {
        if (pool != slot.pool && hasRoom(pool) && mayMove(slot, pool)) {
          return pool;
        }
      }
    }
    return null;
  }

  /** Borrows an idle connection of the pool's login for it, or returns null if there is none. */
  @Nullable Slot tryMoveTo(Pool pool) {
    SharedLogin login = pool.login;
    while (login != null && hasRoom(pool)) {
      Slot found = login.findToMove(pool, slot -> slot.pool == pool || mayMove(slot, pool));
      if (found == null) {
        break;
      }
      // The pool's own connection can have been returned just now.
      Slot slot = found.pool == pool ? pool.take(state.now) : tryMove(found, Slot.IDLE, pool);
      if (slot != null) {
        return slot;
      }
    }
    return null;
  }

  private static boolean hasRoom(Pool pool) {
    return pool.admitted && pool.slots.length < pool.size;
  }

  private boolean mayMove(Slot slot, Pool to) {
    return slot.pool.slots.length > 1
        || !(slot.server.budget.isReserved(to) || state.total.isReserved(to));
  }

  private @Nullable Slot tryMove(Slot slot, int from, Pool to) {
    if (!slot.move(from, Slot.CLOSING)) {
      return null;
    }
    Slot moved = slot.movedTo(to, state.now);
    slot.pool.remove(slot);
    state.total.replace(slot, moved);
    slot.server.budget.replace(slot, moved);
    requireNonNull(slot.login).replace(slot, moved, state.now);
    to.add(moved);
    slot.move(Slot.CLOSING, Slot.GONE);
    state.published.counters.count(Event.MOVES);
    if (!slot.pool.admitted) {
      state.directory.removeIfEmpty(slot.pool);
    }
    return moved;
  }

  private void hand(Slot slot) {
    Request request = slot.pool.firstWaiter();
    slot.supply().progressAt = state.now;
    request.slot = slot;
    state.waiters.answer(request, Answer.TAKE, state.now);
  }
}
