package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.pgjdbc.DriverCheck.read;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.ResultCursor;
import org.postgresql.core.ResultHandlerBase;
import org.postgresql.core.TransactionState;
import org.postgresql.core.Tuple;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.PgConnection;

/**
 * pgjdbc's side of a physical connection: the state that JDBC hides, and a way to run our own SQL.
 */
public final class DriverConnection {
  private static final Field CONNECTION_LOCK = DriverCheck.field(PgConnection.class, "lock");
  private static final Field EXECUTOR_LOCK = DriverCheck.field(QueryExecutorBase.class, "lock");
  private static final Field AUTO_COMMIT = DriverCheck.field(PgConnection.class, "autoCommit");
  private static final Field COPY = DriverCheck.field(QueryExecutorImpl.class, "lockedFor");

  private static final Field READ_ONLY_MODE =
      DriverCheck.field(PgConnection.class, "readOnlyBehavior");

  final PgConnection raw;
  final QueryExecutor executor;
  private final ReentrantLock connectionLock;
  final ReentrantLock executorLock;

  private final SideChannel side = new SideChannel(this);

  private long roundTrips;

  public DriverConnection(Connection connection) {
    raw = (PgConnection) connection;
    executor = raw.getQueryExecutor();
    connectionLock = (ReentrantLock) read(CONNECTION_LOCK, raw);
    executorLock = (ReentrantLock) read(EXECUTOR_LOCK, executor);
  }

  public Connection jdbc() {
    return raw;
  }

  public boolean isClosed() {
    return executor.isClosed();
  }

  /** Cuts the socket, with no wait. */
  public void abort() {
    executor.abort();
  }

  public boolean isInTransaction() {
    return executor.getTransactionState() != TransactionState.IDLE;
  }

  /** Whether an error has aborted the open transaction. */
  public boolean isAborted() {
    return executor.getTransactionState() == TransactionState.FAILED;
  }

  public boolean hasStandardStrings() {
    return executor.getStandardConformingStrings();
  }

  /** The settings that the server reports unasked. The driver updates the entries in place. */
  public Map<String, String> reportedSettings() {
    return executor.getParameterStatuses();
  }

  public int serverVersion() {
    return executor.getServerVersionNum();
  }

  /** The process id that the login gave us. A pooler makes one up. */
  public int backendPid() {
    return executor.getBackendPID();
  }

  public String database() {
    return executor.getDatabase();
  }

  /**
   * Sends the statements in one round trip, and returns the first column of the last result. They
   * bypass JDBC, so there is no implicit BEGIN, no query timer, and no named statement.
   */
  public List<String> run(String statements) throws SQLException {
    List<String> column = new ArrayList<>();
    roundTrips++;
    executor.execute(
        executor.createQuery(statements, false, true).query,
        null,
        new ResultHandlerBase() {
          @Override
          public void handleWarning(SQLWarning ignored) {}

          @Override
          public void handleResultRows(
              Query query,
              org.postgresql.core.Field[] fields,
              List<Tuple> rows,
              @Nullable ResultCursor cursor) {
            column.clear();
            for (Tuple row : rows) {
              byte[] value = row.get(0);
              column.add(value == null ? "" : new String(value, UTF_8));
            }
          }
        },
        0,
        0,
        QueryExecutor.QUERY_ONESHOT | QueryExecutor.QUERY_SUPPRESS_BEGIN);
    return column;
  }

  /** How often {@link #run} has waited for the server. */
  public long roundTrips() {
    return roundTrips;
  }

  public SideChannel side() {
    return side;
  }

  /** Whether the answer to something of ours is still unread. Any thread may ask. */
  public boolean isAwaitingOwnAnswers() {
    return side.isAwaiting();
  }

  /** Reads the answers to what was sent ahead. False if the server has sent more than those. */
  public boolean awaitOwnAnswers() throws SQLException {
    return side.await();
  }

  /** The driver learns of a new name only with the server's next answer. */
  public void assumeApplicationName(String name) {
    ((QueryExecutorImpl) executor).setApplicationName(name);
  }

  /** Whether the driver has made the session read-only with a SET, which a reset would undo. */
  public boolean isReadOnlyBySetting() throws SQLException {
    return raw.isReadOnly() && read(READ_ONLY_MODE, raw).toString().equals("always");
  }

  /** Ends the open transaction, if there is one, whoever began it. */
  public void rollBack() throws SQLException {
    if (isInTransaction()) {
      run("ROLLBACK");
    }
  }

  /** Forgets the notifications and warnings that have arrived. */
  public void dropMessages() throws SQLException {
    executor.getNotifications();
    raw.clearWarnings();
  }

  /**
   * Takes the driver's locks, so that no call of this thread waits for them until {@link #unlock}.
   * Fails at once if another thread is inside the driver or a COPY is unfinished.
   */
  public boolean tryLock() {
    if (connectionLock.tryLock()) {
      if (executorLock.tryLock()) {
        if (read(COPY, executor) == null) {
          return true;
        }
        executorLock.unlock();
      }
      connectionLock.unlock();
    }
    return false;
  }

  public void unlock() {
    executorLock.unlock();
    connectionLock.unlock();
  }

  /** Whether a BEGIN may be on its way. The field is read because the getter throws once closed. */
  boolean mayBeBeginning() {
    return !isInTransaction() && !(boolean) read(AUTO_COMMIT, raw);
  }

  /** Whether some thread is sending a statement or reading its answer. */
  boolean isInCall() {
    return executorLock.isLocked();
  }
}
