package io.rockpool.internal.pgjdbc;

import static io.rockpool.internal.pgjdbc.DriverCheck.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.rockpool.internal.target.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.ResultCursor;
import org.postgresql.core.ResultHandlerBase;
import org.postgresql.core.TransactionState;
import org.postgresql.core.Tuple;
import org.postgresql.core.v3.QueryExecutorImpl;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.jdbc.PreferQueryMode;

/**
 * pgjdbc's side of a physical connection: the state that JDBC hides, and a way to run our own SQL.
 */
public final class DriverConnection {
  public static final String READ_ONLY = "default_transaction_read_only";

  private static final Field CONNECTION_LOCK = DriverCheck.field(PgConnection.class, "lock");
  private static final Field EXECUTOR_LOCK = DriverCheck.field(QueryExecutorBase.class, "lock");
  private static final Field AUTO_COMMIT = DriverCheck.field(PgConnection.class, "autoCommit");
  private static final Field COPY = DriverCheck.field(QueryExecutorImpl.class, "lockedFor");

  private static final Field NEXT_NAME = DriverCheck.field(QueryExecutorImpl.class, "nextUniqueID");
  private static final Field READ_ONLY_MODE =
      DriverCheck.field(PgConnection.class, "readOnlyBehavior");

  final PgConnection raw;
  final QueryExecutor executor;
  private final ReentrantLock connectionLock;
  final ReentrantLock executorLock;

  private final SideChannel side = new SideChannel(this);

  private final Peer peer;
  private long roundTrips;
  private boolean prepares = true;
  private long lastName;
  Map<String, String> carried = Map.of();

  /** For a connection that Rockpool has not made, and that is known to be direct. */
  public DriverConnection(Connection connection) {
    this(connection, new Peer(new Peer.Memory(), "", "", "direct"));
  }

  DriverConnection(Connection connection, Peer peer) {
    this.peer = peer;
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

  public Peer peer() {
    return peer;
  }

  /** The settings that the string asks for and the login did not give the session. */
  public Map<String, String> carried() {
    return carried;
  }

  /** Whether statements of ours can go between any two of the driver's. */
  public boolean canCarry() {
    return side.isAvailable()
        && peer.kind() != Peer.Kind.BALANCER
        && raw.getPreferQueryMode().compareTo(PreferQueryMode.EXTENDED) >= 0;
  }

  /**
   * Throws the server's error if it would reject one of these values. Custom settings are left out,
   * since they take any value and must be in no statement's text.
   */
  public void tryOut(Map<String, String> settings) throws SQLException {
    String calls = setLocally(settings);
    if (!calls.isEmpty()) {
      run(calls);
    }
  }

  /** A statement, with its semicolon, that gives the rest of a text all but the custom settings. */
  public static String setLocally(Map<String, String> settings) {
    StringJoiner calls = new StringJoiner(", ", "SELECT ", ";").setEmptyValue("");
    settings.forEach(
        (name, value) -> {
          if (!name.contains(".") || !SessionSettings.includes(name)) {
            calls.add(
                "pg_catalog.set_config(%s, %s, true)"
                    .formatted(Literals.quote(name), Literals.quote(value)));
          }
        });
    return calls.toString();
  }

  /** As {@link #rows}, but returns only the first column. */
  public List<String> run(String statements) throws SQLException {
    return rows(statements).stream().map(row -> row.get(0)).toList();
  }

  /**
   * As {@link #run}, and fails unless the answer that the driver has read is the one to these.
   * After a cancelled COPY it can be one answer behind for good, and would give each to the next
   * caller.
   *
   * @param statements each ended by a semicolon
   */
  public void runInStep(String statements) throws SQLException {
    String echo = Integer.toString(ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE));
    // pg_stat_activity goes on showing the last text.
    String last = "SELECT " + echo + " /* Rockpool has reset this session */";
    if (!run(statements + last).equals(List.of(echo))) {
      throw new SQLNonTransientConnectionException("The driver is out of step.", "08006");
    }
  }

  /**
   * Sends the statements in one round trip, and returns the last result, with empty texts for
   * nulls. They bypass JDBC, so there is no implicit BEGIN, no query timer, and no named statement.
   */
  public List<List<String>> rows(String statements) throws SQLException {
    return execute(statements, 0);
  }

  List<List<String>> runSimple(String statement) throws SQLException {
    return execute(statement, QueryExecutor.QUERY_EXECUTE_AS_SIMPLE);
  }

  private List<List<String>> execute(String statements, int flags) throws SQLException {
    List<List<String>> result = new ArrayList<>();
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
            result.clear();
            for (Tuple row : rows) {
              result.add(
                  IntStream.range(0, fields.length)
                      .mapToObj(i -> new String(requireNonNullElse(row.get(i), new byte[0]), UTF_8))
                      .toList());
            }
          }
        },
        0,
        0,
        QueryExecutor.QUERY_ONESHOT | QueryExecutor.QUERY_SUPPRESS_BEGIN | flags);
    return result;
  }

  /** How often {@link #run} has waited for the server. */
  public long roundTrips() {
    return roundTrips;
  }

  public SideChannel side() {
    return side;
  }

  /**
   * Whether the driver has begun a transaction as read-only, and no error has aborted it. Under
   * {@code autosave=always} it may also hold a RELEASE back, which has to reach that transaction.
   */
  public boolean isInReadOnlyTransaction() throws SQLException {
    return executor.getTransactionState() == TransactionState.OPEN
        && raw.hintReadOnly()
        && raw.getAutosave() != AutoSave.ALWAYS
        && !raw.getAutoCommit();
  }

  /** Tells the driver that its transaction is over. The caller must end it on the server. */
  public void assumeCommitted() {
    ((QueryExecutorBase) executor).setTransactionState(TransactionState.IDLE);
  }

  /**
   * From now on the driver parses each statement as it runs it. It still names those that it only
   * describes, or reads in portions, so its names start where no other client's do.
   */
  public void stopPreparing() {
    prepares = false;
    raw.setPrepareThreshold(0);
    lastName = ThreadLocalRandom.current().nextLong(1L << 62);
    DriverCheck.write(NEXT_NAME, executor, lastName);
  }

  public boolean prepares() {
    return prepares;
  }

  /** Whether the driver has named a statement since the last call, though it was told not to. */
  public boolean hasNamedAStatement() {
    long before = lastName;
    lastName = prepares ? before : (long) read(NEXT_NAME, executor);
    return lastName != before;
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
      if (executorLock.tryLock() || side.tryLockDriver()) {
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
    return !isInTransaction() && !(boolean) read(AUTO_COMMIT, raw) && !side.hasBegun();
  }

  /** Whether some thread is sending a statement or reading its answer. */
  boolean isInCall() {
    return executorLock.isLocked();
  }
}
