package io.rockpool.quarkus.runtime;

import io.rockpool.tenant.Tenants;
import jakarta.inject.Singleton;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import org.jspecify.annotations.Nullable;

/** Gives each JTA transaction one tenant and one connection, which Hibernate and JDBC share. */
@Singleton
public class Transactions {
  /** What a transaction keeps, under this class as its key. */
  private static final class Claim {
    final String tenant;
    @Nullable Enlistment enlistment;

    Claim(String tenant) {
      this.tenant = tenant;
    }
  }

  private final TransactionManager manager;
  private final TransactionSynchronizationRegistry current;

  Transactions(TransactionManager manager, TransactionSynchronizationRegistry current) {
    this.manager = manager;
    this.current = current;
  }

  /**
   * Makes the thread's transaction, if it has one, this tenant's.
   *
   * @throws IllegalStateException if it is another's
   */
  void claim(String tenant) {
    if (isOpen(current.getTransactionStatus())) {
      claimOpen(tenant);
    }
  }

  private Claim claimOpen(String tenant) {
    Claim claim = (Claim) current.getResource(Claim.class);
    if (claim == null) {
      claim = new Claim(tenant);
      current.putResource(Claim.class, claim);
    } else if (!claim.tenant.equals(tenant)) {
      throw new IllegalStateException(
          "This transaction belongs to another tenant. Change tenant outside it, or inside"
              + " QuarkusTransaction.suspendingExisting()");
    }
    return claim;
  }

  /** The transaction's connection, or outside a transaction one of the caller's own. */
  Connection connect(String tenant, Tenants.Call<Connection, SQLException> borrow)
      throws SQLException {
    int status = current.getTransactionStatus();
    if (status == Status.STATUS_NO_TRANSACTION || status == Status.STATUS_COMMITTED) {
      return borrow.call();
    }
    // A transaction that has timed out stays on its thread, whose work must not auto-commit.
    if (!isOpen(status)) {
      throw ended();
    }
    Claim claim = claimOpen(tenant);
    if (claim.enlistment == null) {
      claim.enlistment = enlist(borrow.call());
    }
    return claim.enlistment.newHandle();
  }

  private Enlistment enlist(Connection connection) throws SQLException {
    boolean enlisted = false;
    try {
      connection.setAutoCommit(false);
      Enlistment enlistment = new Enlistment(connection);
      enlisted = manager.getTransaction().enlistResource(enlistment);
      if (!enlisted) {
        throw ended();
      }
      return enlistment;
    } catch (RollbackException | SystemException | IllegalStateException e) {
      throw (SQLException) ended().initCause(e);
    } finally {
      if (!enlisted) {
        connection.close();
      }
    }
  }

  private static boolean isOpen(int status) {
    return status == Status.STATUS_ACTIVE || status == Status.STATUS_MARKED_ROLLBACK;
  }

  private static SQLException ended() {
    return new SQLTransactionRollbackException(
        "The transaction has timed out, or is marked for rollback", "40000");
  }
}
