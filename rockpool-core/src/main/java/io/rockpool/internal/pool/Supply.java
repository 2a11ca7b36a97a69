package io.rockpool.internal.pool;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Slots that serve the same callers: those of a {@link Pool}, or of a {@link SharedLogin}. The
 * policy judges a connection by the demand on its supply. Writing needs the lock.
 */
abstract class Supply {
  static final Slot[] NONE = {};

  final Demand demand = new Demand();

  /** A pool's array is replaced, never changed, so it can be read without the lock. */
  volatile Slot[] slots = NONE;

  /** When it last got, opened or passed on a connection. */
  long progressAt;

  /** Counts the callers that wait for one of these slots. */
  abstract int waiting();

  /** Returns the first of those callers, or null if there is none. */
  abstract @Nullable Request longestWaiter();

  void add(Slot slot) {
    Slot[] grown = Arrays.copyOf(slots, slots.length + 1);
    grown[grown.length - 1] = slot;
    slots = grown;
  }

  void remove(Slot slot) {
    Slot[] all = slots;
    int index = Arrays.asList(all).indexOf(slot);
    Slot[] rest = all.length == 1 ? NONE : Arrays.copyOf(all, all.length - 1);
    System.arraycopy(all, index + 1, rest, index, rest.length - index);
    slots = rest;
  }

  /** Counts the connections that are open or about to be. */
  int live() {
    int live = 0;
    for (Slot slot : slots) {
      live += slot.state() < Slot.CLOSING ? 1 : 0;
    }
    return live;
  }

  /** As {@code live() > 0}, without counting them all. */
  boolean hasLive() {
    for (Slot slot : slots) {
      if (slot.state() < Slot.CLOSING) {
        return true;
      }
    }
    return false;
  }

  boolean isLoggingIn() {
    return Arrays.stream(slots).anyMatch(Slot::isLoggingIn);
  }
}
