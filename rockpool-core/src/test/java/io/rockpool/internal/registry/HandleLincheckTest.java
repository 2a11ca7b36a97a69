package io.rockpool.internal.registry;

import static io.rockpool.internal.jdbc.Races.race;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rockpool.internal.jdbc.PooledConnection;
import io.rockpool.internal.jdbc.Races.CountingConnection;
import io.rockpool.internal.net.Network;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.session.Knowledge;
import io.rockpool.internal.session.Session;
import io.rockpool.internal.target.Access;
import io.rockpool.internal.target.Fingerprinter;
import io.rockpool.internal.target.PoolKey;
import io.rockpool.internal.target.Share;
import io.rockpool.testkit.PostgresServer;
import java.net.InetAddress;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.jdbc.PgConnection;

@Tag("lincheck")
class HandleLincheckTest {
  private static final class CountingPool implements PinnedPool {
    final AtomicInteger lent = new AtomicInteger();
    final AtomicInteger closed = new AtomicInteger();
    final CountingConnection[] connections;

    CountingPool(Session session) {
      connections =
          new CountingConnection[] {
            new CountingConnection(session), new CountingConnection(session)
          };
    }

    @Override
    public PooledConnection borrow() {
      return connections[lent.getAndIncrement()];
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
    Access access = Access.parse("postgres://any@host/db");
    PoolKey key = new Fingerprinter().key(access);
    Share server = new Share(access.target().hosts().get(0), null, "", "");
    Knowledge knowledge = new Knowledge(new Network(InetAddress::getAllByName, Thread::new), 1);
    session =
        new Session(
            new DriverConnection(raw),
            knowledge.new Watch(server, access.target(), key.login()),
            new Session.Origin(key.settings(), false, Map.of(), false),
            0);
    // The state that a transaction leaves, so that every run starts alike.
    raw.setAutoCommit(false);
    session.tracker().autoCommitChanged();
  }

  @AfterAll
  static void logOut() throws SQLException {
    session.driver().jdbc().close();
  }

  @Test
  void ofTwoThreadsOnlyOneBegins() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingPool pinnedPool = new CountingPool(session);
          Handle handle = new Handle(pinnedPool);
          Runnable begin = () -> tolerating("25001", handle::begin);
          race(begin, begin);
          assertEquals(1, pinnedPool.lent.get());
        });
  }

  @Test
  void aTransactionRacingCloseEndsItsBorrowAndUnpinsOnce() {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          CountingPool pinnedPool = new CountingPool(session);
          Handle handle = new Handle(pinnedPool);
          race(
              () -> {
                tolerating("08003", handle::begin);
                tolerating("08003", handle::rollback);
                handle.close();
              },
              handle::close);
          assertEquals(1, pinnedPool.closed.get());
          assertEquals(pinnedPool.lent.get(), pinnedPool.connections[0].endings());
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
