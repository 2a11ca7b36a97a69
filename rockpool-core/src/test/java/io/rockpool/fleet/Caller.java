package io.rockpool.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.fleet.Estate.Target;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** The requests that one of the soak's threads makes. Each checks what it can see by itself. */
final class Caller {
  enum Request {
    READ,
    SLOW_READ,
    LEAVE_STATE,
    WRITE,
    COMMIT,
    ROLL_BACK,
    CLOSE_IN_TRANSACTION,
    COMMIT_ABORTED,
    JDBC_COMMIT,
    JDBC_RAW_BEGIN
  }

  private static final String WHO =
      "select session_user || '/' || current_database() as who,"
          + " coalesce(current_setting('soak.mark', true), '') as mark,"
          + " to_regclass('pg_temp.litter')::text as litter,"
          + " pg_current_xact_id_if_assigned()::text as transaction";

  private final PoolRegistry pools;
  private final Ledger ledger;
  private final AtomicReference<Database> handle = new AtomicReference<>();
  private boolean robbed;

  Caller(PoolRegistry pools, Ledger ledger) {
    this.pools = pools;
    this.ledger = ledger;
  }

  /** Closes the handle that the caller is using, from another thread. False if it has none. */
  boolean rob() {
    Database taken = handle.getAndSet(null);
    if (taken != null) {
      taken.close();
    }
    return taken != null;
  }

  /** Whether that happened to the last request. */
  boolean wasRobbed() {
    return robbed;
  }

  void make(Request request, Target target) throws SQLException {
    robbed = false;
    if (request == Request.JDBC_COMMIT) {
      try (Connection connection = pools.dataSource(target.url()).getConnection()) {
        connection.setAutoCommit(false);
        ledger.commit(insert(connection, target), connection::commit);
      }
    } else if (request == Request.JDBC_RAW_BEGIN) {
      try (Connection connection = pools.routing(target::url).getConnection()) {
        Statement leftOpen = connection.createStatement();
        leftOpen.execute("begin");
        insert(connection, target);
      }
    } else {
      try (Database db = pools.connect(target.url())) {
        handle.set(db);
        try {
          make(request, target, db);
        } finally {
          robbed = handle.getAndSet(null) == null;
        }
      }
    }
  }

  private void make(Request request, Target target, Database db) throws SQLException {
    switch (request) {
      case SLOW_READ -> db.query("select pg_sleep(0.01)");
      case LEAVE_STATE -> db.execute("set soak.mark = 'left'; create temp table litter()");
      case WRITE -> {
        try (Connection connection = db.getConnection()) {
          int row = ledger.newRow();
          ledger.commit(row, () -> insert(connection, target, row));
        }
      }
      case COMMIT -> ledger.commit(beginAndInsert(db, target), db::commit);
      case ROLL_BACK -> {
        beginAndInsert(db, target);
        db.rollback();
      }
      case CLOSE_IN_TRANSACTION -> beginAndInsert(db, target);
      case COMMIT_ABORTED -> {
        beginAndInsert(db, target);
        expect("22012", () -> db.query("select 1 / 0"));
        expect("25P02", db::commit);
      }
      default -> {
        Map<String, Object> seen = db.queryOne(WHO).orElseThrow();
        assertThat(seen.values())
            .as("a fresh session")
            .containsExactly(name(target), "", null, null);
      }
    }
  }

  private int beginAndInsert(Database db, Target target) throws SQLException {
    db.begin();
    int row = ledger.newRow();
    db.execute(Ledger.INSERT, row, name(target));
    return row;
  }

  int insert(Connection connection, Target target) throws SQLException {
    int row = ledger.newRow();
    insert(connection, target, row);
    return row;
  }

  private static void insert(Connection connection, Target target, int row) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(Ledger.INSERT)) {
      statement.setInt(1, row);
      statement.setString(2, name(target));
      statement.executeUpdate();
    }
  }

  private static void expect(String state, Ledger.Commit step) throws SQLException {
    try {
      step.run();
    } catch (SQLException e) {
      if (!state.equals(e.getSQLState())) {
        throw e;
      } else if (e.getNextException() != null) {
        // The connection was lost just after the error, and the driver reports both.
        throw e.getNextException();
      }
      return;
    }
    throw new AssertionError("Succeeded instead of failing with " + state);
  }

  private static String name(Target target) {
    return target.tenant().user() + "/" + target.tenant().database();
  }
}
