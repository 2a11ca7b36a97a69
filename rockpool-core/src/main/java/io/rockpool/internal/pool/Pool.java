package io.rockpool.internal.pool;

import static java.util.Objects.requireNonNull;

import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Target;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One target's connections, handles and waiters. It holds no secret.
 *
 * <p>Everything is written under the lock of {@link Pools}, except where noted. The volatile fields
 * are read without it.
 */
public final class Pool extends Supply {

  private static final int HINTS = 16;

  final PoolKey key;
  final Target target;
  final int size;
  final Pins pins = new Pins();

  /** Null if the target has no session settings, so that no other target has its login. */
  final @Nullable SharedLogin login;

  /** This has the type that {@link Pools#profileOf} gives. */
  volatile Object profile;

  /** The waiters, oldest first, or null if there are none. Only the null check needs no lock. */
  volatile @Nullable ArrayDeque<Request> waiters;

  /**
   * Whether it counts against {@code maxPools}, which it does from its first login until eviction
   * or a drain.
   */
  volatile boolean admitted;

  /** When it was last used, not counting what its slots know. Written without the lock. */
  volatile long touchedAt;

  /**
   * The index of the slot that a thread had last, so that cores do not fight over the first one. It
   * is only a hint, and is written without the lock.
   */
  private byte @Nullable [] hints;

  /** The number of callers between {@link Pools#enter} and {@link Pools#leave}. */
  int requests;

  /** The waiter that stands for this pool in a gate's queue. */
  @Nullable Request queued;

  /** When a waiter was last sent to fetch its password, or null. */
  @Nullable Long preparedAt;

  /** Whether a connection has moved away from it, so that its next move is a second visit. */
  boolean lostAConnection;

  /** Its place in the directory's order, while it is admitted. */
  Directory.@Nullable Place place;

  Pool(PoolKey key, Target target, int size, Object profile, @Nullable SharedLogin login) {
    this.login = login;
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

  /** Whether there are connections that could move to it. */
  public boolean hasSharedConnections() {
    return login != null && login.slots.length > 0;
  }

  public List<Slot> slots() {
    return List.of(slots);
  }

  /** Needs the lock. */
  public int handles() {
    return pins.count();
  }

  /** Needs the lock. */
  @Override
  public int waiting() {
    ArrayDeque<Request> queue = waiters;
    return queue == null ? 0 : queue.size();
  }

  @Override
  @Nullable Request longestWaiter() {
    return waiters == null ? null : firstWaiter();
  }

  Request firstWaiter() {
    return requireNonNull(waiters).getFirst();
  }

  long longestWait(long now) {
    return now - firstWaiter().since;
  }

  boolean isUnused(Limits limits, long now) {
    return !admitted || now - lastUse() >= limits.idleTimeoutNanos();
  }

  /** A borrow notes the time on its own slot only, so that cores do not write to one field. */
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
    int thread = (int) Thread.currentThread().getId() & (HINTS - 1);
    int hint = last == null ? 0 : last[thread] & 0xff;
    if (hint < all.length && all[hint].tryBorrow(now)) {
      return all[hint];
    }
    for (int i = 0; i < all.length; i++) {
      if (all[i].tryBorrow(now)) {
        if (last != null) {
          last[thread] = (byte) i;
        }
        return all[i];
      }
    }
    return null;
  }

  /** Sends every thread back to the first slots, so that spare ones can go idle. */
  void resetHints() {
    hints = slots.length > 1 ? new byte[HINTS] : null;
  }

  @Override
  void add(Slot slot) {
    super.add(slot);
    resetHints();
  }

  @Override
  void remove(Slot slot) {
    touchedAt = lastUse();
    super.remove(slot);
    resetHints();
  }

  /** Where its next connection can come from without a login. */
  Supply supply() {
    return hasSharedConnections() ? requireNonNull(login) : this;
  }

  /** Waiters and logins count as requests, and a transaction as a borrowed connection. */
  boolean isActive() {
    for (Slot slot : slots) {
      if (slot.state() == Slot.BORROWED) {
        return true;
      }
    }
    return requests > 0 || pins.count() > 0;
  }
}
