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
  void aBorrowEndsOnceAndIsNeverReturnedWithACallInFlight() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingConnection connection = new CountingConnection(null);
          Borrow borrow = new Borrow(connection);
          Borrows handle = new Borrows();
          handle.add(borrow);
          race(
              () -> {
                call(borrow, connection);
                borrow.close(connection);
              },
              () -> {
                call(borrow, connection); // a cancel, say
                borrow.abort(connection, Runnable::run);
              },
              handle::close);
          assertEquals(1, connection.endings());
        });
  }

  @Test
  void closingAHandleMissesNoBorrowWhileOthersJoinAndAreUnlinked() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          Borrows handle = new Borrows();
          CountingConnection[] pooled = {
            new CountingConnection(null),
            new CountingConnection(null),
            new CountingConnection(null),
            new CountingConnection(null)
          };
          borrow(handle, pooled[0]);
          Borrow returned = borrow(handle, pooled[1]);
          race(
              () -> {
                returned.close(null);
                borrow(handle, pooled[2]);
              },
              () -> borrow(handle, pooled[3]),
              () -> assertTrue(handle.close()));
          for (CountingConnection connection : pooled) {
            assertEquals(1, connection.returned.get());
          }
          assertFalse(handle.close());
        });
  }

  private static void call(Borrow borrow, CountingConnection connection) {
    if (borrow.tryEnter()) {
      assertEquals(0, connection.returned.get(), "the call reached the next borrower");
      borrow.exit();
    }
  }

  /** What {@link Borrows#open} does, without the wrapper, which needs a real connection. */
  private static Borrow borrow(Borrows handle, PooledConnection connection) {
    Borrow borrow = new Borrow(connection);
    if (!handle.add(borrow)) {
      borrow.close(null);
    }
    return borrow;
  }
}
