package io.rockpool.internal.pool;

import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** One place in the budgets, from before a login until after the exit of the backend. */
public final class Slot {
  /** The slot waits for its victim to close, and has no connection yet. */
  public static final int RESERVED = 0;

  public static final int OPENING = 1;
  public static final int IDLE = 2;
  public static final int BORROWED = 3;
  public static final int CLOSING = 4;
  public static final int GONE = 5;

  private static final AtomicIntegerFieldUpdater<Slot> STATE =
      AtomicIntegerFieldUpdater.newUpdater(Slot.class, "state");

  final Pool pool;
  final Server server;
  final LoginGate gate;

  /** Not null if the connection has neutral settings, and can move between this login's pools. */
  final @Nullable SharedLogin login;

  private volatile int state;

  /** This has the type that {@link Pools#connectionIn} gives. */
  volatile @Nullable Object connection;

  /** Whether to close it instead of lending it again. This is set under the lock, for good. */
  volatile boolean retired;

  // The slot's borrower writes these, and others may read stale values.
  long uses;
  long busyNanos;
  long borrowedAt;
  long returnedAt;

  // These are written under the lock, and fixed once the slot is open.
  long openingSince;
  boolean opened;
  long openedAt;
  long expiresAt;

  // These need the lock.
  @Nullable Slot successor;
  boolean heard;
  long countedUses;
  long countedBusyNanos;

  Slot(Pool pool, LoginGate gate, @Nullable SharedLogin login, int state, long now) {
    this.pool = pool;
    this.server = gate.server;
    this.gate = gate;
    this.login = login;
    this.state = state;
    this.openingSince = now;
    this.returnedAt = now;
  }

  /**
   * Makes the borrowed slot that takes this one's place when its connection moves. A slot never
   * changes its pool, so a borrower that read the old pool's slots cannot get the connection.
   */
  Slot movedTo(Pool other, long now) {
    Slot moved = new Slot(other, gate, login, BORROWED, now);
    moved.connection = connection;
    moved.uses = uses;
    moved.busyNanos = busyNanos;
    moved.countedUses = countedUses;
    moved.countedBusyNanos = countedBusyNanos;
    moved.opened = true;
    moved.openedAt = openedAt;
    moved.expiresAt = expiresAt;
    moved.beginUse(now);
    return moved;
  }

  /** Whether the connection is to log in with neutral settings, so that it can move. */
  public boolean isShared() {
    return login != null;
  }

  /** Whether its login was reported as a success. Only whoever closes the slot may ask. */
  public boolean wasOpened() {
    return opened;
  }

  Supply supply() {
    return login != null ? login : pool;
  }

  boolean isLoggingIn() {
    return state <= OPENING;
  }

  public Pool pool() {
    return pool;
  }

  public Server server() {
    return server;
  }

  public int state() {
    return state;
  }

  public boolean isRetired() {
    return retired;
  }

  public long uses() {
    return uses;
  }

  /** Returns zero for a slot whose borrower has not noted the time yet. */
  public long heldFor(long now) {
    long since = borrowedAt;
    return since - returnedAt < 0 ? 0 : Math.max(0, now - since);
  }

  public long borrowedAt() {
    return borrowedAt;
  }

  public boolean isExpired(long now) {
    return now - expiresAt >= 0;
  }

  boolean move(int from, int to) {
    return state == from && STATE.compareAndSet(this, from, to);
  }

  /** Moves to CLOSING and joins the list, unless it has left the given state. */
  List<Slot> claim(int from, List<Slot> toClose) {
    if (move(from, CLOSING)) {
      toClose.add(this);
    }
    return toClose;
  }

  boolean tryBorrow(long now) {
    if (retired || !move(IDLE, BORROWED)) {
      return false;
    }
    beginUse(now);
    return true;
  }

  void beginUse(long now) {
    uses++;
    borrowedAt = now;
  }

  void endUse(long now) {
    busyNanos += now - borrowedAt;
    returnedAt = now;
  }

  public boolean isOpen() {
    int seen = state;
    return seen == IDLE || seen == BORROWED;
  }
}
