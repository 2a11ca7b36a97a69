package io.rockpool.internal.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The slots that count against one limit. Needs the lock.
 *
 * <p>A full budget takes a slot only as the successor of one of its own. It then holds both for a
 * moment, but the successor stays RESERVED until the other is gone.
 */
final class Budget {
  final int limit;
  final List<Slot> slots = new ArrayList<>();

  Budget(int limit) {
    this.limit = limit;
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
}
