package io.rockpool.quarkus.runtime;

import java.sql.Connection;
import java.sql.SQLException;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection's part in a JTA transaction. It commits in one phase, which the manager asks only of
 * a sole resource. Its end closes the connection, and so rolls back whatever is not committed. That
 * also works from the manager's timeout thread, while a statement is running.
 */
final class Enlistment implements XAResource {
  private static final Logger log = LoggerFactory.getLogger(Enlistment.class);

  private final Connection connection;

  Enlistment(Connection connection) {
    this.connection = connection;
  }

  Connection newHandle() {
    return EnlistedHandle.on(connection);
  }

  @Override
  public void commit(Xid xid, boolean onePhase) throws XAException {
    try {
      connection.commit();
      restoreAutoCommit();
    } catch (SQLException e) {
      // When the connection breaks, the server may have committed before it did.
      String state = String.valueOf(e.getSQLState());
      boolean inDoubt = state.startsWith("08") || state.startsWith("57P");
      throw failure(inDoubt ? XAException.XA_HEURHAZ : XAException.XA_RBROLLBACK, e);
    } finally {
      release();
    }
  }

  /** Being asked to prepare means that there is a second resource, so both roll back. */
  @Override
  public int prepare(Xid xid) throws XAException {
    release();
    throw failure(
        XAException.XA_RBPROTO,
        new SQLException(
            "A tenant's connection cannot share its transaction with a second resource, because"
                + " the two could not commit as one. Give the other a transaction of its own",
            "25000"));
  }

  @Override
  public void rollback(Xid xid) {
    release();
  }

  /** This spares the pool a slower clean-up. The commit has succeeded, whatever happens here. */
  private void restoreAutoCommit() {
    try {
      connection.setAutoCommit(true);
    } catch (SQLException e) {
      log.debug("Could not restore auto-commit", e);
    }
  }

  private void release() {
    try {
      connection.close();
    } catch (SQLException e) {
      log.warn("Could not return a connection after its transaction", e);
    }
  }

  private static XAException failure(int code, SQLException cause) {
    XAException failure = new XAException(cause.getMessage());
    failure.errorCode = code;
    failure.initCause(cause);
    return failure;
  }

  @Override
  public boolean isSameRM(XAResource other) {
    return equals(other);
  }

  @Override
  public void start(Xid xid, int flags) {}

  @Override
  public void end(Xid xid, int flags) {}

  @Override
  public void forget(Xid xid) {}

  @Override
  public Xid[] recover(int flag) {
    return new Xid[0];
  }

  @Override
  public int getTransactionTimeout() {
    return 0;
  }

  @Override
  public boolean setTransactionTimeout(int seconds) {
    return false;
  }
}
