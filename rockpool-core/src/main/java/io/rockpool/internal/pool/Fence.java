package io.rockpool.internal.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Keeps work away from some pools while they are drained. Each drain has its own. */
public final class Fence {
  final Predicate<Pool> covers;
  private final Predicate<Pool> sameDatabase;

  /** The slots that were behind it when it was raised, and are not gone yet. Needs the lock. */
  final List<Slot> slots = new ArrayList<>();

  /**
   * Both tests run under the lock.
   *
   * @param sameDatabase the pools on the drained database, whose evicted neighbours may have left
   *     shared connections behind
   */
  public Fence(Predicate<Pool> covers, Predicate<Pool> sameDatabase) {
    this.covers = covers;
    this.sameDatabase = sameDatabase;
  }

  boolean retires(Slot slot) {
    return covers.test(slot.pool)
        || (!slot.pool.admitted && slot.isOpen() && sameDatabase.test(slot.pool));
  }
}
