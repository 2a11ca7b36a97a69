package io.rockpool;

import static io.rockpool.jdbc.Races.race;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rockpool.jdbc.Loan;
import io.rockpool.jdbc.Races.CountingLoan;
import io.rockpool.postgres.Catalog;
import io.rockpool.postgres.Session;
import io.rockpool.postgres.Verdicts;
import io.rockpool.testkit.PostgresServer;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.jdbc.PgConnection;

@Tag("lincheck")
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

  private static final int INTERLEAVINGS = 150;

  /** A transaction with no statement does no I/O, so the model can run on a real session. */
  private static Session session;

  @BeforeAll
  static void logIn() throws SQLException {
    PgConnection raw = (PgConnection) PostgresServer.shared().newTenant().open();
    session = new Session(raw, Session.Mode.AUTO, new Verdicts(), new Catalog());
    // The state that a transaction leaves, so that every run starts alike.
    raw.setAutoCommit(false);
    session.autoCommitChanged();
  }

  @AfterAll
  static void logOut() throws SQLException {
    session.raw().close();
  }

  @Test
  void ofTwoThreadsOnlyOneBegins() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingLender lender = new CountingLender(session);
          Handle handle = new Handle(lender);
          Runnable begin = () -> tolerating("25001", handle::begin);
          race(begin, begin);
          assertEquals(1, lender.lent.get());
        });
  }

  @Test
  void aTransactionRacingCloseEndsItsLoanAndUnpinsOnce() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingLender lender = new CountingLender(session);
          Handle handle = new Handle(lender);
          race(
              () -> {
                tolerating("08003", handle::begin);
                tolerating("08003", handle::rollback);
                handle.close();
              },
              handle::close);
          assertEquals(1, lender.closed.get());
          assertEquals(lender.lent.get(), lender.loans[0].endings());
        });
  }

  private interface Call {
    void run() throws SQLException;
  }

  private static void tolerating(String sqlState, Call call) {
    try {
      call.run();
    } catch (SQLException e) {
      assertEquals(sqlState, e.getSQLState());
    }
  }
}
