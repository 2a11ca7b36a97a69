package io.rockpool.internal.session;

import static io.rockpool.internal.jdbc.Races.race;
import static io.rockpool.internal.session.Handover.CHECK_PLANS;
import static io.rockpool.internal.session.Handover.COMMIT;
import static io.rockpool.internal.session.Handover.FULL;
import static io.rockpool.internal.session.Handover.LIGHT;
import static io.rockpool.internal.session.Handover.PLANS;
import static io.rockpool.internal.session.Handover.STATEMENTS;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.internal.target.SessionSettings;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Checks the real {@link Handover} against a model of the server. The parties call it in the order
 * and under the locks that {@link Reset}, {@link Session} and {@link Transactions} do.
 */
@Tag("lincheck")
class HandoverLincheckTest {
  private static final int INTERLEAVINGS = Integer.getInteger("rockpool.interleavings", 300);
  private static final SessionSettings A = SessionSettings.NONE.with(Map.of("app.tenant", "a"));
  private static final SessionSettings B = SessionSettings.NONE.with(Map.of("app.tenant", "b"));

  @Test
  void aStatementMeetsItsOwnSettingsAndNoLeftoversWhateverTheHousekeeperSends() {
    Lincheck.runConcurrentTest(INTERLEAVINGS, () -> withTheHousekeeper(new Parties(true)));
  }

  @Test
  void aCommitThatNobodyWaitsForEndsItsOwnTransactionOnceAndLosesNoReset() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          Parties session = new Parties(true);
          session.borrow(A, LIGHT);
          session.commitEarly();
          race(
              () -> {
                session.handover.owe(LIGHT);
                session.borrow(A, 0);
                session.commitEarly();
                session.borrow(B, 0);
              },
              () -> session.sendAhead(COMMIT));
        });
  }

  @Test
  void whatATargetKeepsUnderNeverReachesNoOther() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          Parties session = new Parties(true);
          session.borrow(A, FULL);
          session.handover.oweToOthers(FULL);
          race(
              () -> {
                session.borrow(B, LIGHT);
                session.commitEarly();
                session.handover.oweToOthers(LIGHT);
                session.borrow(A, 0);
              },
              () -> session.sendAhead(COMMIT | FULL));
        });
  }

  @Test
  void theCheckFindsAHousekeeperThatTakesADebtOutsideTheLock() {
    assertThatThrownBy(
            () ->
                Lincheck.runConcurrentTest(
                    INTERLEAVINGS, () -> withTheHousekeeper(new Parties(false))))
        .hasStackTraceContaining("met leftovers");
  }

  private static void withTheHousekeeper(Parties session) {
    session.borrow(A, FULL);
    race(
        () -> {
          session.handover.owe(FULL);
          session.borrow(A, LIGHT);
          session.commitEarly();
          session.handover.owe(LIGHT);
          session.borrow(B, 0);
          session.commitEarly();
          session.borrow(A, 0);
        },
        () -> session.sendAhead(COMMIT | FULL));
  }

  /** The server, which runs whatever is written in that order. */
  private static final class Wire {
    SessionSettings settings = A;

    /** The parts of a reset that it takes to clear what borrowers have left. */
    int leftovers;

    /** The target that has run the last statement, unless plans were dropped or guarded since. */
    SessionSettings plansOf;

    boolean inTransaction;
    boolean borrowerHasCommitted;

    void commit() {
      check(inTransaction && borrowerHasCommitted, "A COMMIT came twice, or too early");
      inTransaction = false;
    }

    void reset(int parts, SessionSettings next) {
      check(!inTransaction, "A reset ran inside a borrower's transaction");
      leftovers &= ~(LIGHT | (parts & (PLANS | STATEMENTS)));
      plansOf = (parts & (PLANS | CHECK_PLANS)) != 0 ? null : plansOf;
      settings = next;
    }

    void firstStatement(SessionSettings target, int leaves) {
      check(target.equals(settings), "A statement ran with another target's settings");
      check(leftovers == 0, "A statement met leftovers");
      check(plansOf == null || plansOf.equals(target), "A statement met another target's plans");
      check(!inTransaction, "A statement ran in the last borrower's transaction");
      leftovers = leaves;
      plansOf = target;
      inTransaction = leaves != FULL;
      borrowerHasCommitted = false;
    }

    private static void check(boolean holds, String otherwise) {
      if (!holds) {
        throw new AssertionError(otherwise);
      }
    }
  }

  /**
   * The pool's hand-over orders a borrower, its returner and the next borrower, so one thread plays
   * them all. A returner only adds debts.
   */
  private static final class Parties {
    final Handover handover = new Handover(A);
    private final Wire wire = new Wire();
    private final ReentrantLock driverLock = new ReentrantLock();
    private final boolean takesUnderLock;

    Parties(boolean takesUnderLock) {
      this.takesUnderLock = takesUnderLock;
    }

    /** Runs a statement, which opens a read-only transaction unless it needs the full reset. */
    void borrow(SessionSettings target, int leaves) {
      handover.aimAt(target);
      driverLock.lock();
      try {
        pay(handover.takeAll());
        wire.firstStatement(target, leaves);
        handover.assertInvariant();
      } finally {
        driverLock.unlock();
      }
    }

    void commitEarly() {
      driverLock.lock();
      try {
        if (wire.inTransaction) {
          wire.borrowerHasCommitted = true;
          handover.owe(COMMIT);
        }
      } finally {
        driverLock.unlock();
      }
    }

    /** What the housekeeper and the commit timer do. */
    void sendAhead(int debts) {
      int takenEarly = takesUnderLock ? 0 : handover.take(debts & ~COMMIT);
      if ((takenEarly != 0 || handover.owes(debts)) && driverLock.tryLock()) {
        try {
          pay(takenEarly | handover.take(debts));
        } finally {
          driverLock.unlock();
        }
      }
    }

    private void pay(int debts) {
      if ((debts & COMMIT) != 0) {
        wire.commit();
      }
      if ((debts & ~COMMIT) != 0) {
        wire.reset(debts, handover.applied());
        handover.wroteReset();
      }
    }
  }
}
