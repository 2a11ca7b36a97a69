package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class TransactionsTest extends OnOneConnection {
  private static final String INSERT = "insert into item values (1)";

  private void assertNothingCommittedOrOpen() throws SQLException {
    awaitSessions(0, "state <> 'idle'");
    assertThat(value("select count(*) from item")).isEqualTo(0L);
  }

  @Test
  void workIsInvisibleUntilCommitted() throws SQLException {
    int count =
        db.inTransaction(
            tx -> {
              int inserted = tx.execute(INSERT);
              assertThat(tx.query("select * from item")).hasSize(1);
              assertThat(committedItems()).isZero();
              return inserted;
            });
    assertThat(count).isOne();
    assertThat(committedItems()).isOne();
    assertFails("25P01", db::commit);
    assertFails("25P01", db::rollback);
  }

  @Test
  void anythingThrownRollsBackAndPassesThrough() throws SQLException {
    IOException checked = new IOException();
    assertThatThrownBy(
            () ->
                db.inTransaction(
                    tx -> {
                      tx.execute(INSERT);
                      throw checked;
                    }))
        .isSameAs(checked);
    assertNothingCommittedOrOpen();

    Error error = new StackOverflowError();
    assertThatThrownBy(
            () ->
                db.inTransaction(
                    tx -> {
                      tx.execute(INSERT);
                      SERVER.terminate(tenant); // the rollback cannot succeed
                      throw error;
                    }))
        .isSameAs(error);
    assertNothingCommittedOrOpen();
  }

  @Test
  void committingAnAbortedTransactionIsAnError() throws SQLException {
    assertThatThrownBy(
            () ->
                db.inTransaction(
                    tx -> {
                      tx.execute(INSERT);
                      assertFails("23505", () -> tx.execute(INSERT));
                      assertFails("25P02", () -> tx.query("select 1"));
                      return null;
                    }))
        .hasFieldOrPropertyWithValue("SQLState", "25P02")
        .cause()
        .hasFieldOrPropertyWithValue("SQLState", "23505");
    assertNothingCommittedOrOpen();

    try (Connection connection = db.getConnection()) {
      connection.setAutoCommit(false);
      assertFails("23505", () -> run(connection, INSERT + ";" + INSERT));
      assertFails("25P02", () -> run(connection, "/* as text */ COMMIT"));
      assertFails("25P02", () -> run(connection, "; commit"));
      assertFails("25P02", connection::commit);
      assertFails("23505", () -> run(connection, INSERT + ";" + INSERT));
      assertFails("25P02", () -> connection.setAutoCommit(true));
      run(connection, INSERT);
    }
    assertThat(committedItems()).isOne();
  }

  @Test
  void aCommitPreparedBeforeTheErrorIsRefusedToo() throws SQLException {
    try (Connection connection = db.getConnection()) {
      connection.setAutoCommit(false);
      PreparedStatement prepared = connection.prepareStatement("commit");
      PreparedStatement call = connection.prepareCall("end");
      Statement batch = connection.createStatement();
      prepared.addBatch();
      batch.addBatch("commit");
      assertFails("23505", () -> run(connection, INSERT + ";" + INSERT));

      assertFails("25P02", prepared::execute);
      assertFails("25P02", prepared::executeUpdate);
      assertFails("25P02", prepared::executeBatch);
      assertFails("25P02", call::executeLargeUpdate);
      assertFails("25P02", batch::executeBatch);
      assertFails("25P02", batch::executeLargeBatch);

      batch.clearBatch();
      batch.addBatch("rollback");
      batch.executeBatch();
      run(connection, INSERT);
      prepared.execute();
    }
    assertThat(committedItems()).isOne();
  }

  @Test
  void aFailedCommitEndsTheTransactionAndMayBeFollowedByRollback() throws SQLException {
    db.execute("create table late (id int unique deferrable initially deferred)");
    db.begin();
    db.execute(INSERT + "; insert into late values (1), (1)");
    assertFails("23505", db::commit);
    assertNothingCommittedOrOpen();
    db.rollback();
    assertFails("25P01", db::rollback);
  }

  @Test
  void aTransactionBelongsToOneThreadAndDoesNotNest() throws Exception {
    db.begin();
    db.execute(INSERT);
    assertFails("25001", db::begin);
    assertFails("25001", () -> db.inTransaction(tx -> null));
    inAnotherThread(
            () -> {
              assertFails("25001", () -> db.query("select 1"));
              assertFails("25001", db::getConnection);
              assertFails("25001", db::begin);
              assertFails("25001", db::commit);
              assertFails("25001", db::rollback);
              return null;
            })
        .get();
    db.commit();
    assertThat(inAnotherThread(() -> db.query("select * from item")).get()).hasSize(1);
  }

  @Test
  void aJoinedConnectionCannotEndTheTransactionAndGoesStaleWithIt() throws SQLException {
    db.begin();
    Connection first = db.getConnection();
    Statement statement = first.createStatement();
    statement.execute(INSERT);
    assertThat(first.getAutoCommit()).isFalse();
    assertThat(statement.getConnection()).isSameAs(first);
    assertFails("2D000", first::commit);
    assertFails("2D000", first::rollback);
    assertFails("2D000", () -> first.setAutoCommit(true));
    first.setAutoCommit(false);
    Savepoint savepoint = first.setSavepoint();
    assertFails("23505", () -> statement.execute(INSERT));
    first.rollback(savepoint);
    first.close();
    first.abort(Runnable::run);
    assertThat(statement.isClosed()).isTrue();
    assertFails("08003", first::createStatement);

    Connection second = db.getConnection();
    assertThat(value(second, "select count(*) from item")).isEqualTo(1L);
    assertThat(committedItems()).isZero();
    db.commit();
    assertThat(committedItems()).isOne();
    assertThat(second.isClosed()).isTrue();
    assertFails("08003", second::createStatement);
  }

  @Test
  void abortingAJoinedConnectionFailsTheCommit() throws SQLException {
    db.begin();
    db.execute(INSERT);
    db.getConnection().abort(Runnable::run);
    assertFails("08003", () -> db.execute("insert into item values (2)"));
    assertFails("08003", db::commit);
    assertNothingCommittedOrOpen();
  }

  @Test
  void sqlTextCannotEndTheTransaction() throws SQLException {
    db.begin();
    db.execute(INSERT);
    Connection joined = db.getConnection();
    for (String sql :
        List.of(
            "COMMIT",
            "end",
            "abort",
            "rollback;",
            "rollback work and chain",
            "prepare transaction 'x'",
            " /* a /* b */ */ -- c\n;; Commit",
            "select case when true then ';' end; commit",
            "create function f() returns int begin atomic select 1; end; commit")) {
      assertFails("2D000", () -> db.execute(sql));
      assertFails("2D000", () -> run(joined, sql));
    }
    for (String sql :
        List.of(
            "savepoint a; rollback to a; rollback transaction to savepoint a",
            "select ';commit', $x$;commit$x$, E'\\';commit' as \";commit\" -- ;commit",
            "prepare transaction as select 1",
            "create function f() returns int begin atomic select case when true then 1 end; end")) {
      run(joined, sql);
    }
    assertThat(value("select count(*) from item")).isEqualTo(1L);
    db.rollback();
    assertNothingCommittedOrOpen();
  }

  @Test
  void sqlTextCannotLeaveATransactionOpen() throws SQLException {
    assertFails("0A000", () -> db.execute("begin"));
    assertFails("0A000", () -> db.execute("begin;" + INSERT));
    assertNothingCommittedOrOpen();
    assertThat(db.execute("begin;" + INSERT + "; commit")).isOne();
    assertThat(committedItems()).isOne();
  }

  @Test
  void closingTheHandleRollsBack() throws SQLException {
    assertFails(
        "08003",
        () ->
            db.inTransaction(
                tx -> {
                  tx.execute(INSERT);
                  tx.close();
                  return "not committed";
                }));
    db = pools.connect(tenant.url());
    assertNothingCommittedOrOpen();
  }

  @Test
  void closingTheHandleFromAnotherThreadEndsARunningTransaction() throws SQLException {
    Future<Integer> work =
        inAnotherThread(
            () -> db.inTransaction(tx -> tx.execute(INSERT) + tx.execute("select pg_sleep(600)")));
    awaitSleeping(1);
    db.close();
    assertThatThrownBy(work::get).hasCauseInstanceOf(SQLException.class);
    awaitSleeping(0);
    db = pools.connect(tenant.url());
    assertThat(db.execute(INSERT)).isOne();
  }
}
