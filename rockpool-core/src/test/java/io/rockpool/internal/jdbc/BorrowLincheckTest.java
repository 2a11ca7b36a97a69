package io.rockpool.internal.jdbc;

import static io.rockpool.internal.jdbc.Races.race;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rockpool.internal.jdbc.Races.CountingConnection;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("lincheck")
class BorrowLincheckTest {
  private static final int INTERLEAVINGS = 500;

  @Test
  void aLoanEndsOnceAndIsNeverGivenBackWithACallInFlight() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingConnection loan = new CountingConnection(null);
          Borrow borrow = new Borrow(loan);
          Borrows handle = new Borrows();
          handle.add(borrow);
          race(
              () -> {
                call(borrow, loan);
                borrow.close(loan);
              },
              () -> {
                call(borrow, loan); // a cancel, say
                borrow.abort(loan, Runnable::run);
              },
              handle::close);
          assertEquals(1, loan.endings());
        });
  }

  @Test
  void closingAHandleMissesNoLeaseWhileOthersJoinAndAreUnlinked() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          Borrows handle = new Borrows();
          CountingConnection[] loans = {
            new CountingConnection(null),
            new CountingConnection(null),
            new CountingConnection(null),
            new CountingConnection(null)
          };
          borrow(handle, loans[0]);
          Borrow returned = borrow(handle, loans[1]);
          race(
              () -> {
                returned.close(null);
                borrow(handle, loans[2]);
              },
              () -> borrow(handle, loans[3]),
              () -> assertTrue(handle.close()));
          for (CountingConnection loan : loans) {
            assertEquals(1, loan.givenBack.get());
          }
          assertFalse(handle.close());
        });
  }

  private static void call(Borrow borrow, CountingConnection loan) {
    if (borrow.tryEnter()) {
      assertEquals(0, loan.givenBack.get(), "the call reached the next borrower");
      borrow.exit();
    }
  }

  /** What {@link Borrows#open} does, without the wrapper, which needs a real connection. */
  private static Borrow borrow(Borrows handle, PooledConnection loan) {
    Borrow borrow = new Borrow(loan);
    if (!handle.add(borrow)) {
      borrow.close(null);
    }
    return borrow;
  }
}
