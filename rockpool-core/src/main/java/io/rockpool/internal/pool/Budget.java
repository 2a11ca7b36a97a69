package io.rockpool.internal.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The slots that count against one limit. Needs the lock, except for reading {@link #wanted}.
 *
 * <p>A full budget takes a slot only as the successor of one of its own. It then holds both for a
 * moment, but the successor stays RESERVED until the other is gone.
 */
final class Budget {
  final int limit;
  private final boolean ofOneServer;
  final List<Slot> slots = new ArrayList<>();

  /** Whether some waiter could log in if a connection here turned idle. */
  volatile boolean wanted;

  /** How many of the slots are not their pool's only or first one here. */
  int extras;

  Budget(int limit, boolean ofOneServer) {
    this.ofOneServer = ofOneServer;
    this.limit = limit;
  }

  /** Call this before the slot joins its pool. */
  void add(Slot slot) {
    extras += heldBy(slot.pool) > 0 ? 1 : 0;
    slots.add(slot);
  }

  /** Call this after the slot has left its pool. */
  void remove(Slot slot) {
    extras -= heldBy(slot.pool) > 0 ? 1 : 0;
    slots.remove(slot);
  }

  /** Call this after one slot has left its pool, and before the other joins its own. */
  void replace(Slot old, Slot moved) {
    slots.set(slots.indexOf(old), moved);
    extras += Math.min(1, heldBy(moved.pool)) - Math.min(1, heldBy(old.pool));
  }

  void clear() {
    slots.clear();
    extras = 0;
  }

  /** Retires slots, and returns those that are idle and can close now. */
  List<Slot> retire(Predicate<Slot> which) {
    List<Slot> toClose = new ArrayList<>();
    for (Slot slot : slots) {
      if (which.test(slot)) {
        slot.retired = true;
        slot.claim(Slot.IDLE, toClose);
      }
    }
    return toClose;
  }

  boolean isFull() {
    return slots.size() >= limit;
  }

  /** Whether it is full of one login's connections, some of which can move to any of its pools. */
  boolean isFilledBy(@Nullable SharedLogin login) {
    if (login == null || login.slots.length == 0 || !isFull()) {
      return false;
    }
    for (Slot slot : slots) {
      if (slot.pool.login != login || slot.retired) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether what is left is kept for the first connections of other pools.
   *
   * <p>Any pool may get stuck with all that it holds, idle connections included. So other pools'
   * extra connections count a third more than they are. One pool alone can fill the budget, but
   * many together leave about a quarter of it.
   */
  boolean isReserved(Pool pool) {
    int held = heldBy(pool);
    int others = extras - (held - 1);
    return held > 0 && others > 0 && held + others * 4 / 3 >= limit;
  }

  boolean covers(Slot slot) {
    return !ofOneServer || slot.server.budget == this;
  }

  private int heldBy(Pool pool) {
    int held = 0;
    for (Slot slot : pool.slots) {
      held += covers(slot) ? 1 : 0;
    }
    return held;
  }
}
