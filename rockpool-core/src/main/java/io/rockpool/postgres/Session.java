package io.rockpool.postgres;

import java.sql.SQLException;
import java.util.HashMap;
import org.postgresql.core.TransactionState;
import org.postgresql.jdbc.PgConnection;

/** Tracks what a borrower does to one physical connection, and undoes it on return. */
public final class Session {
  /** When the server's session is reset. */
  public enum Mode {
    AUTO,
    ALWAYS,
    NEVER
  }

  /** What {@link #clean} made of the connection. */
  public enum Outcome {
    KEPT,
    RESET,
    BROKEN,
    DEMOTED
  }

  private final PgConnection raw;
  private final Mode mode;
  private final boolean readOnly;
  private final int holdability;
  private final int networkTimeout;
  private volatile boolean used;

  public Session(PgConnection raw, Mode mode, Verdicts verdicts, Catalog catalog)
      throws SQLException {
    this.raw = raw;
    this.mode = mode;
    readOnly = raw.isReadOnly();
    holdability = raw.getHoldability();
    networkTimeout = raw.getNetworkTimeout();
  }

  public PgConnection raw() {
    return raw;
  }

  /** Called before {@code sql} can reach the server. */
  public void runs(String sql) {
    used = true;
  }

  /** The driver writes rows with SQL of its own. */
  public void writes() {
    used = true;
  }

  /** The driver changes the server's session with SQL of its own. */
  public void taint() {
    used = true;
  }

  /** A driver object is out, so anything may happen. */
  public void exposed() {
    used = true;
  }

  /** A JDBC setter of the connection is called. */
  public void attributesChanged() {
    used = true;
  }

  /** A call of the borrower's failed. */
  public void failed(SQLException e) {
    used = true;
  }

  /** True if the connection can go back as it is. Does no I/O. */
  public boolean isClean() {
    return !used && raw.getTransactionState() == TransactionState.IDLE;
  }

  /** Undoes what the borrower did. The caller bounds the time, and discards on an exception. */
  public Outcome clean(long nowNanos) throws SQLException {
    if (raw.isClosed()) {
      return Outcome.BROKEN;
    }
    if (raw.getTransactionState() != TransactionState.IDLE) {
      raw.execSQLUpdate("ROLLBACK");
    }
    raw.setAutoCommit(true);
    if (mode != Mode.NEVER) {
      raw.execSQLUpdate("DISCARD ALL");
    }
    raw.setReadOnly(readOnly);
    raw.setHoldability(holdability);
    raw.setNetworkTimeout(null, networkTimeout);
    raw.setTypeMap(new HashMap<>());
    raw.getQueryExecutor().getNotifications();
    raw.clearWarnings();
    used = false;
    return mode == Mode.NEVER ? Outcome.KEPT : Outcome.RESET;
  }
}
