package io.rockpool.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.BitSet;

/** What the soak's callers were told about each row, to compare with what the server has. */
final class Ledger {
  static final String TABLE =
      "create table public.ledger(id int, meant text,"
          + " reached text default session_user || '/' || current_database());"
          + " grant insert on public.ledger to public";
  static final String INSERT = "insert into public.ledger(id, meant) values (?, ?)";

  // Bits, so that the ledger does not pass for a leak. A row in neither set must be absent.
  private final BitSet acknowledged = new BitSet();
  private final BitSet inDoubt = new BitSet();
  private final BitSet present = new BitSet();
  private int rows;

  /** A step that commits if it returns. */
  interface Commit {
    void run() throws SQLException;
  }

  synchronized int newRow() {
    return rows++;
  }

  /** If the step throws, the commit may still have reached the server. */
  void commit(int row, Commit step) throws SQLException {
    synchronized (this) {
      inDoubt.set(row);
    }
    step.run();
    synchronized (this) {
      inDoubt.clear(row);
      acknowledged.set(row);
    }
  }

  /** Reads a database's rows. Call it once for each, when nothing more can be written there. */
  synchronized void collect(PostgresServer server, String database) throws SQLException {
    try (Connection admin = server.admin(database);
        Statement statement = admin.createStatement();
        ResultSet row = statement.executeQuery("select id, meant, reached from public.ledger")) {
      while (row.next()) {
        assertThat(row.getString(3)).as("the tenant written to").isEqualTo(row.getString(2));
        assertThat(present.get(row.getInt(1))).as("a row written twice").isFalse();
        present.set(row.getInt(1));
      }
    }
  }

  synchronized void verify() {
    assertThat(acknowledged.cardinality()).as("acknowledged commits").isPositive();
    assertThat(rolledBack()).as("rows rolled back").isPositive();
    assertThat(acknowledged.stream().filter(row -> !present.get(row)))
        .as("acknowledged commits that are missing")
        .isEmpty();
    assertThat(present.stream().filter(row -> !acknowledged.get(row) && !inDoubt.get(row)))
        .as("rows that nobody committed")
        .isEmpty();
  }

  private int rolledBack() {
    return rows - acknowledged.cardinality() - inDoubt.cardinality();
  }

  @Override
  public synchronized String toString() {
    return "%d commits acknowledged, %d in doubt, %d rows rolled back"
        .formatted(acknowledged.cardinality(), inDoubt.cardinality(), rolledBack());
  }
}
