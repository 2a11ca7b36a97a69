package io.rockpool.internal.pool;

import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Target;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One target's connections, handles and waiters. It holds no secret.
 *
 * <p>Everything is written under the lock of {@link Pools}, except where noted. The volatile fields
 * are read without it.
 */
public final class Pool {
  private static final Slot[] NONE = {};
  private static final int HINTS = 16;

  final PoolKey key;
  final Target target;
  final int size;
  final Pins pins = new Pins();
  final Demand demand = new Demand();

  /** Of the type that {@link Pools#profileOf} gives. */
  volatile Object profile;

  /** Copied on write. */
  volatile Slot[] slots = NONE;

  /** Null when nobody waits. */
  volatile @Nullable Waiters waiters;

  /** Whether it has a place in the registry: from its first login until eviction or a drain. */
  volatile boolean admitted;

  /** When it was last used, not counting what its slots know. Written without the lock. */
  volatile long touchedAt;

  /**
   * The index of the slot that a thread had last, so that cores do not fight over the first one.
   * Only a hint, written without the lock.
   */
  private byte @Nullable [] hints;

  /** Callers between {@link Pools#enter} and {@link Pools#leave}. */
  int visitors;

  /** When it last got, opened or passed on a connection. */
  long progressAt;

  /** Its place in the directory's order, while it is admitted. */
  Directory.@Nullable Place place;

  Pool(PoolKey key, Target target, int size, Object profile) {
    this.key = key;
    this.target = target;
    this.size = size;
    this.profile = profile;
  }

  public PoolKey key() {
    return key;
  }

  public Target target() {
    return target;
  }

  public int size() {
    return size;
  }

  public boolean isAdmitted() {
    return admitted;
  }

  public List<Slot> slots() {
    return List.of(slots);
  }

  /** Needs the lock. */
  public int handles() {
    return pins.count();
  }

  /** Needs the lock. */
  public int waiting() {
    Waiters queue = waiters;
    return queue == null ? 0 : queue.size();
  }

  /** A borrow notes the time on its own slot only, so that cores share no write. */
  public long lastUse() {
    long latest = touchedAt;
    for (Slot slot : slots) {
      latest = slot.returnedAt - latest > 0 ? slot.returnedAt : latest;
    }
    return latest;
  }

  /** Borrows an idle connection, without the lock. */
  public @Nullable Slot take(long now) {
    Slot[] all = slots;
    byte[] last = hints;
    if (last == null) {
      return takeFirst(now);
    }
    int thread = (int) Thread.currentThread().getId() & (HINTS - 1);
    int hint = last[thread] & 0xff;
    if (hint < all.length && all[hint].tryBorrow(now)) {
      return all[hint];
    }
    for (int i = 0; i < all.length; i++) {
      if (all[i].tryBorrow(now)) {
        last[thread] = (byte) i;
        return all[i];
      }
    }
    return null;
  }

  @Nullable Slot takeFirst(long now) {
    for (Slot slot : slots) {
      if (slot.tryBorrow(now)) {
        return slot;
      }
    }
    return null;
  }

  /** Sends every thread back to the first slots, so that spare ones can go idle. */
  void resetHints() {
    hints = slots.length > 1 ? new byte[HINTS] : null;
  }

  void add(Slot slot) {
    Slot[] grown = Arrays.copyOf(slots, slots.length + 1);
    grown[grown.length - 1] = slot;
    slots = grown;
    resetHints();
  }

  void remove(Slot slot) {
    touchedAt = lastUse();
    slots =
        slots.length == 1 ? NONE : Arrays.stream(slots).filter(s -> s != slot).toArray(Slot[]::new);
    resetHints();
  }

  /** Connections that are open or on their way. */
  int live() {
    int live = 0;
    for (Slot slot : slots) {
      live += slot.state() < Slot.CLOSING ? 1 : 0;
    }
    return live;
  }

  boolean isLoggingIn() {
    for (Slot slot : slots) {
      if (slot.state() <= Slot.OPENING) {
        return true;
      }
    }
    return false;
  }

  /** Waiters and logins in flight are visitors, and a transaction is a borrowed connection. */
  boolean isActive() {
    for (Slot slot : slots) {
      if (slot.state() == Slot.BORROWED) {
        return true;
      }
    }
    return visitors > 0 || pins.count() > 0;
  }
}
