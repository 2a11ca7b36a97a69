package io.rockpool;

import static io.rockpool.jdbc.Races.race;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rockpool.jdbc.Loan;
import io.rockpool.jdbc.Races.CountingLoan;
import io.rockpool.postgres.Catalog;
import io.rockpool.postgres.Session;
import io.rockpool.postgres.Verdicts;
import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;
import org.postgresql.jdbc.PgConnection;

class HandleLincheckTest {
  private static final class CountingLender implements Lender {
    final AtomicInteger lent = new AtomicInteger();
    final AtomicInteger closed = new AtomicInteger();
    final CountingLoan[] loans;

    CountingLender(Session session) {
      loans = new CountingLoan[] {new CountingLoan(session), new CountingLoan(session)};
    }

    @Override
    public Loan borrow() {
      return loans[lent.getAndIncrement()];
    }

    @Override
    public void close() {
      closed.incrementAndGet();
    }
  }

  /** A transaction with no statement does no I/O, so the model can run on a real session. */
  @Test
  void transactionsRacingCloseEndEveryLoanAndUnpinOnce() throws SQLException {
    try (Connection raw = PostgresServer.shared().newTenant().open()) {
      Session session =
          new Session((PgConnection) raw, Session.Mode.AUTO, new Verdicts(), new Catalog());
      // In the state that a transaction leaves, so that every run starts alike.
      raw.setAutoCommit(false);
      session.attributesChanged();
      Lincheck.runConcurrentTest(
          300,
          () -> {
            CountingLender lender = new CountingLender(session);
            Handle handle = new Handle(lender);
            race(
                () -> beginAndRollBack(handle),
                () -> {
                  beginAndRollBack(handle);
                  handle.close();
                },
                handle::close);
            assertEquals(1, lender.closed.get());
            for (int i = 0; i < lender.lent.get(); i++) {
              assertEquals(1, lender.loans[i].endings());
            }
          });
    }
  }

  private static void beginAndRollBack(Handle handle) {
    boolean begun = false;
    try {
      handle.begin();
      begun = true;
      handle.rollback();
    } catch (SQLException e) {
      // Once begun, only a close can take the transaction from its thread.
      assertTrue(e.getSQLState().equals("08003") || (!begun && e.getSQLState().equals("25001")));
    }
  }
}
