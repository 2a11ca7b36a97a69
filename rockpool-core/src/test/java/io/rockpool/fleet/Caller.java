package io.rockpool.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.fleet.Estate.Target;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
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
    JDBC_RAW_BEGIN,
    /**
     * Nothing but a plain read, often enough for the driver to prepare it and the server to plan
     * it.
     */
    WARM_READ,
    RESET_ALL,
    DISCARD_ALL,
    SET_TO_DEFAULT,
    HIDDEN_RESET,
    ERROR_IN_DRIVER,
    READ_AFTER_ROLLBACK,
    CANCELLABLE
  }

  private static final String WHO =
      "select %s as who,"
          + " coalesce(current_setting('soak.mark', true), '') as mark,"
          + " to_regclass('pg_temp.litter')::text as litter,"
          + " pg_current_xact_id_if_assigned()::text as transaction";

  private final PoolRegistry pools;
  private final Ledger ledger;
  private final AtomicReference<Database> handle = new AtomicReference<>();
  private final AtomicReference<Statement> cancellable = new AtomicReference<>();
  private boolean robbed;
  private boolean cancelled;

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

  /**
   * Cancels the caller's statement from another thread. False if it is running none that may be.
   */
  boolean cancel() {
    Statement taken = cancellable.getAndSet(null);
    if (taken == null) {
      return false;
    }
    try {
      taken.cancel();
      return true;
    } catch (SQLException finishedFirst) {
      return false;
    }
  }

  /** Whether that was tried on the last request. */
  boolean wasCancelled() {
    return cancelled;
  }

  void make(Request request, Target target) throws SQLException {
    robbed = false;
    cancelled = false;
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
      case LEAVE_STATE ->
          db.execute(
              "set soak.mark = 'left'; create temp table litter();"
                  + " create temp table stock as select 'litter'::text as tenant");
      case WARM_READ -> {
        try (Connection connection = db.getConnection()) {
          for (int i = 0; i < 7; i++) {
            assertOwn(connection, target);
          }
        }
      }
      case ERROR_IN_DRIVER -> errorInDriver(db);
      case RESET_ALL -> assertOwnAfter(db, target, "reset all");
      case DISCARD_ALL -> assertOwnAfter(db, target, "discard all");
      case SET_TO_DEFAULT ->
          assertOwnAfter(db, target, "set search_path to default", "set app.tenant to default");
      case READ_AFTER_ROLLBACK -> assertOwnAfter(db, target, "begin", "reset all", "rollback");
      case HIDDEN_RESET -> hiddenReset(db, target);
      case CANCELLABLE -> sleepUnlessCancelled(db, target);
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
        Map<String, Object> seen = db.queryOne(WHO.formatted(target.who())).orElseThrow();
        assertThat(seen.values())
            .as("a fresh session")
            .containsExactly(target.name(), "", null, null);
      }
    }
  }

  private static void assertOwnAfter(Database db, Target target, String... statements)
      throws SQLException {
    try (Connection connection = db.getConnection();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
      assertOwn(connection, target);
    }
  }

  /** A reset inside a function may leave the session with no tenant, but never with another. */
  private static void hiddenReset(Database db, Target target) throws SQLException {
    try (Connection connection = db.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("select public.forget()");
      unless(
          "42P01",
          () ->
              assertThat(who(connection, target))
                  .as("the tenant after a hidden reset")
                  .isIn(target.name(), null));
    }
  }

  /** Leaves the driver in the middle of a message, so the connection must never be lent again. */
  private static void errorInDriver(Database db) throws SQLException {
    InputStream failing =
        new InputStream() {
          @Override
          public int read(byte[] buffer, int offset, int length) {
            return read();
          }

          @Override
          public int read() {
            throw new FaultyClock.Injected();
          }
        };
    try (Connection connection = db.getConnection();
        PreparedStatement statement = connection.prepareStatement("select length(?::bytea)")) {
      statement.setBinaryStream(1, failing, 10);
      try {
        statement.execute();
      } catch (FaultyClock.Injected expected) {
        return;
      }
      throw new AssertionError("The driver did not read the stream");
    }
  }

  private void sleepUnlessCancelled(Database db, Target target) throws SQLException {
    try (Connection connection = db.getConnection();
        Statement statement = connection.createStatement()) {
      cancellable.set(statement);
      try {
        statement.execute("select pg_sleep(0.02)");
      } catch (SQLException e) {
        if (cancellable.get() == null && "57014".equals(e.getSQLState()) && !hitReset(e)) {
          throwIfLost(e);
          assertOwn(connection, target);
        }
        throw e;
      } finally {
        cancelled = cancellable.getAndSet(null) == null;
      }
    }
  }

  /** A cancel that lands on the reset in front of a statement ends the connection. */
  private static boolean hitReset(SQLException cancel) {
    SQLException next = cancel.getNextException();
    return next != null && String.valueOf(next.getCause()).contains("could not be prepared");
  }

  private static void assertOwn(Connection connection, Target target) throws SQLException {
    assertThat(who(connection, target)).as("the tenant that answered").isEqualTo(target.name());
  }

  private static String who(Connection connection, Target target) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement("select " + target.who());
        ResultSet row = statement.executeQuery()) {
      row.next();
      return row.getString(1);
    }
  }

  private int beginAndInsert(Database db, Target target) throws SQLException {
    db.begin();
    int row = ledger.newRow();
    db.execute(Ledger.insert(target), row, target.name());
    return row;
  }

  int insert(Connection connection, Target target) throws SQLException {
    int row = ledger.newRow();
    insert(connection, target, row);
    return row;
  }

  private static void insert(Connection connection, Target target, int row) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(Ledger.insert(target))) {
      statement.setInt(1, row);
      statement.setString(2, target.name());
      statement.executeUpdate();
    }
  }

  private static void expect(String state, Ledger.Commit step) throws SQLException {
    unless(
        state,
        () -> {
          step.run();
          throw new AssertionError("Succeeded instead of failing with " + state);
        });
  }

  /** Runs a step that may fail with this state. */
  private static void unless(String state, Ledger.Commit step) throws SQLException {
    try {
      step.run();
    } catch (SQLException e) {
      if (!state.equals(e.getSQLState())) {
        throw e;
      }
      throwIfLost(e);
    }
  }

  /** If the connection was lost just after an error, the driver reports both. */
  private static void throwIfLost(SQLException error) throws SQLException {
    if (error.getNextException() != null) {
      throw error.getNextException();
    }
  }
}
