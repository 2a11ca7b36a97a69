package io.rockpool.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.fleet.Estate.Target;
import io.rockpool.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.BitSet;

/** What the soak's callers were told about each row, to compare with what the server has. */
final class Ledger {
  static final String TABLE =
      "create table public.ledger(id int, meant text, reached text,"
          + " backend text default session_user || pg_backend_pid());"
          + " grant insert on public.ledger to public";

  // Bits, so that the ledger does not pass for a leak. A row in neither set must be absent.
  private final BitSet acknowledged = new BitSet();
  private final BitSet inDoubt = new BitSet();
  private final BitSet present = new BitSet();
  private int rows;

  /** A step that commits if it returns. */
  interface Commit {
    void run() throws SQLException;
  }

  /**
   * Takes the row's number and the target's name, and records whom the session really belongs to.
   */
  static String insert(Target target) {
    return "insert into public.ledger values (?, ?, " + target.who() + ")";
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

  /** How many backends wrote for several tenants, as only a shared connection can. */
  static long sharedBackends(PostgresServer server, String database) {
    return server.value(
        Long.class,
        database,
        "select count(*) from (select from ledger group by backend having min(meant) <> max(meant)) s");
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
