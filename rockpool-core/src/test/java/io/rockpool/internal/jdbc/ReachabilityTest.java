package io.rockpool.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.jdbc.PgStatement;

class ReachabilityTest extends OnOneConnection {
  /** Collects garbage until at most so many of the references are left. */
  private static void awaitCollected(List<? extends Reference<?>> references, int left) {
    await()
        .pollDelay(Duration.ZERO)
        .until(
            () -> {
              System.gc();
              return references.stream().filter(r -> !r.refersTo(null)).count() <= left;
            });
  }

  @Test
  void aConnectionLivesAsLongAsWhatCameFromItAndNoLonger() throws SQLException {
    Connection connection = db.getConnection();
    WeakReference<Connection> weak = new WeakReference<>(connection);
    ResultSetMetaData[] held = {firstRow(connection, "select * from pg_am").getMetaData()};
    connection = null;
    System.gc();
    assertThat(weak.refersTo(null)).isFalse();
    assertThat(held[0].getTableName(1)).isEqualTo("pg_am");

    held[0] = null;
    awaitCollected(List.of(weak), 0);
    registries.sweep();
    assertThat(value("select 1")).as("the pool's only slot is free again").isEqualTo(1);
  }

  @Test
  void aHandleKeepsNoBorrowThatIsOver() throws SQLException {
    List<WeakReference<Borrow>> borrows = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      try (Connection connection = db.getConnection()) {
        borrows.add(new WeakReference<>(((BorrowedConnection) connection).borrow));
      }
    }
    awaitCollected(borrows, 2);
    assertThat(value("select 1")).isEqualTo(1);
  }

  @Test
  void aConnectionKeepsFewStatementsThatAreClosed() throws SQLException {
    List<WeakReference<Statement>> closed = new ArrayList<>();
    try (Connection connection = db.getConnection()) {
      Statement previous = connection.createStatement();
      for (int i = 0; i < 100; i++) {
        Statement next = connection.createStatement();
        closed.add(new WeakReference<>(previous.unwrap(PgStatement.class)));
        previous.close(); // out of order
        previous = next;

        ResultSet completes = firstRow(connection, "select 1");
        completes.getStatement().closeOnCompletion();
        for (ResultSet rows : List.of(completes, connection.getMetaData().getTableTypes())) {
          closed.add(new WeakReference<>(rows.getStatement().unwrap(PgStatement.class)));
          rows.close();
        }
      }
      awaitCollected(closed, 10);
      assertThat(previous.isClosed()).isFalse();
    }
  }
}
