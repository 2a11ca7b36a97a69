package io.rockpool.jdbc;

import static io.rockpool.jdbc.Races.race;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rockpool.jdbc.Races.CountingLoan;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("lincheck")
class LeaseLincheckTest {
  private static final int INTERLEAVINGS = 500;

  @Test
  void aLoanEndsOnceAndIsNeverGivenBackWithACallInFlight() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingLoan loan = new CountingLoan(null);
          Lease lease = new Lease(loan);
          Leases handle = new Leases();
          handle.add(lease);
          race(
              () -> {
                call(lease, loan);
                lease.close(loan);
              },
              () -> {
                call(lease, loan); // a cancel, say
                lease.abort(loan, Runnable::run);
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
          Leases handle = new Leases();
          CountingLoan[] loans = {
            new CountingLoan(null),
            new CountingLoan(null),
            new CountingLoan(null),
            new CountingLoan(null)
          };
          borrow(handle, loans[0]);
          Lease returned = borrow(handle, loans[1]);
          race(
              () -> {
                returned.close(null);
                borrow(handle, loans[2]);
              },
              () -> borrow(handle, loans[3]),
              () -> assertTrue(handle.close()));
          for (CountingLoan loan : loans) {
            assertEquals(1, loan.givenBack.get());
          }
          assertFalse(handle.close());
        });
  }

  private static void call(Lease lease, CountingLoan loan) {
    if (lease.tryEnter()) {
      assertEquals(0, loan.givenBack.get(), "the call reached the next borrower");
      lease.exit();
    }
  }

  /** What {@link Leases#open} does, without the wrapper, which needs a real connection. */
  private static Lease borrow(Leases handle, Loan loan) {
    Lease lease = new Lease(loan);
    if (!handle.add(lease)) {
      lease.close(null);
    }
    return lease;
  }
}
