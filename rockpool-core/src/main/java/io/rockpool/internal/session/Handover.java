package io.rockpool.internal.session;

import io.rockpool.internal.target.SessionSettings;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What one session owes before its next statement. It owns the package's invariant, and does no
 * I/O.
 *
 * <p>The session's holder aims it and adds debts, with no lock. Whoever takes debts out holds the
 * driver's lock until it has written the statements that pay them.
 */
final class Handover {
  /** The light reset, which ends by giving the session the {@link #applied} settings. */
  static final int LIGHT = 1;

  static final int PLANS = 1 << 1;
  static final int STATEMENTS = 1 << 2;
  static final int FULL = LIGHT | PLANS | STATEMENTS;

  /** The guard against plans that hold the value of a setting which has changed. */
  static final int CHECK_PLANS = 1 << 3;

  /**
   * The guard against names that have come to mean something else: a table or type that a new one
   * hides, or a type that a function has taken from another schema.
   */
  static final int CHECK_NAMES = 1 << 4;

  /** The end of a read-only transaction, which the borrower has not waited for. */
  static final int COMMIT = 1 << 5;

  /** The borrower's isolation level. */
  static final int ISOLATION = 1 << 6;

  private final AtomicInteger owed = new AtomicInteger();
  private final AtomicInteger owedToOthers = new AtomicInteger();
  private volatile SessionSettings wanted;

  /** What the server has, once it has run all that was written. Needs the driver's lock. */
  private SessionSettings applied;

  /** The target whose bytes have gone out since the last reset. Needs the driver's lock. */
  private SessionSettings lastUser;

  Handover(SessionSettings atLogin) {
    wanted = atLogin;
    applied = atLogin;
    lastUser = atLogin;
  }

  SessionSettings wanted() {
    return wanted;
  }

  SessionSettings applied() {
    return applied;
  }

  void aimAt(SessionSettings target) {
    wanted = target;
  }

  void owe(int debts) {
    add(owed, debts);
  }

  /** Adds debts that fall due only when the target changes. */
  void oweToOthers(int debts) {
    add(owedToOthers, debts);
  }

  boolean owes(int debts) {
    return (owed.get() & debts) != 0;
  }

  /** Whether anything must precede the holder's next statement. Only the holder may ask. */
  boolean isInDebt() {
    return owes(~0) || !wanted.equals(applied);
  }

  /** Takes all that must precede the holder's next statement. */
  int takeAll() {
    int debts = take(~0);
    SessionSettings next = wanted;
    if (!next.equals(applied)) {
      debts |= LIGHT | owedToOthers.getAndSet(0);
      debts |= next.differsBeyondPath(applied) ? CHECK_PLANS : 0;
      applied = next;
    }
    return debts;
  }

  /** Takes those of these debts that are owed. It leaves a change of target to its borrower. */
  int take(int debts) {
    return owes(debts) ? owed.getAndUpdate(seen -> seen & ~debts) & debts : 0;
  }

  /** Notes that a reset to the {@link #applied} settings has been written. */
  void wroteReset() {
    lastUser = applied;
  }

  /** The last step before the holder's bytes go out. */
  void assertInvariant() {
    if (!wanted.equals(lastUser) || owes(FULL)) {
      throw new AssertionError("A statement was about to run in a session that was not reset");
    }
  }

  private static void add(AtomicInteger debts, int more) {
    if ((debts.get() & more) != more) {
      debts.accumulateAndGet(more, (seen, added) -> seen | added);
    }
  }
}
