package io.rockpool.internal.session;

import static io.rockpool.internal.sql.Activity.BEYOND_READING;
import static io.rockpool.internal.sql.Activity.CALLED;
import static io.rockpool.internal.sql.Activity.DDL_UNPUBLISHED;
import static io.rockpool.internal.sql.Activity.EXPOSED;
import static io.rockpool.internal.sql.Activity.FAILED;
import static io.rockpool.internal.sql.Activity.HOLDS;
import static io.rockpool.internal.sql.Activity.LASTING;
import static io.rockpool.internal.sql.Activity.NAMED;
import static io.rockpool.internal.sql.Activity.NEEDS_FULL_RESET;
import static io.rockpool.internal.sql.Activity.NOT_FOUND;
import static io.rockpool.internal.sql.Activity.RAN_DDL;
import static io.rockpool.internal.sql.Activity.RAN_OTHER;
import static io.rockpool.internal.sql.Activity.READ_PREPARED;
import static io.rockpool.internal.sql.Activity.READ_SEQUENCE;
import static io.rockpool.internal.sql.Activity.RUINED;
import static io.rockpool.internal.sql.Activity.SET_ATTRIBUTE;
import static io.rockpool.internal.sql.Activity.SET_AUTO_COMMIT;
import static io.rockpool.internal.sql.Activity.SET_CUSTOM;
import static io.rockpool.internal.sql.Activity.SET_PLANNED;
import static io.rockpool.internal.sql.Activity.SET_SESSION;
import static io.rockpool.internal.sql.Activity.STALE;
import static io.rockpool.internal.sql.Activity.WRITE_REFUSED;

import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Activity;
import io.rockpool.internal.sql.Commands;
import io.rockpool.internal.sql.Verdict;
import io.rockpool.internal.survey.Changes;
import io.rockpool.internal.survey.Finding;
import io.rockpool.internal.survey.Namespace;
import java.lang.ref.WeakReference;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/**
 * Watches one borrower after another on one physical connection, and notes in the {@link Activity}
 * what each has done. It also keeps the driver from reusing a statement that may be out of date.
 *
 * <p>The borrower's calls in flight use it. JDBC runs one statement at a time on a connection; if
 * two threads race here all the same, each still sets its own bits.
 */
public final class Tracker {
  /** Errors of the data, the text or the moment, which a fresh connection would have met too. */
  private static final Pattern NOT_STALE =
      Pattern.compile("(2[1235DF]|3[89B]|4[04]|5[3457]|P0)...|42601|42501");

  /** Refers to its text weakly, since that may hold a secret. */
  private static final class Seen extends WeakReference<String> {
    final Verdict verdict;

    Seen(String sql, Verdict verdict) {
      super(sql);
      this.verdict = verdict;
    }
  }

  final Activity activity = new Activity();
  private final DriverConnection driver;
  private final DriverCaches caches;
  private final ReportedSettings reported;
  private final Reset reset;
  private final Knowledge.Watch watch;
  private final Changes changes;

  /** The roles and databases that the latest text would change, and that earlier ones have. */
  private Set<String> changingLogins = Set.of();

  private final Set<String> changedLogins = ConcurrentHashMap.newKeySet(0);

  private boolean altering;
  private boolean hasTemporary;

  /** Spares repeated texts the shared cache. Entries are immutable, so a race only loses one. */
  private final @Nullable Seen[] recent = new Seen[32];

  /** That of the statements in the driver's cache. */
  Namespace namespace;

  /** When the borrow began. */
  long now;

  /** False under {@code NEVER}, where a session is not meant to equal a fresh one. */
  boolean resets = true;

  /** Null unless the session is shared between schemas. */
  @Nullable CatalogFootprint footprint;

  /** The version of the catalog that the driver's caches date from. */
  private long cachedVersion;

  Tracker(
      DriverConnection driver,
      DriverCaches caches,
      ReportedSettings reported,
      Reset reset,
      Knowledge.Watch watch) {
    this.driver = driver;
    this.caches = caches;
    this.reported = reported;
    this.reset = reset;
    this.watch = watch;
    changes = watch.facts.changes;
    namespace = Namespace.of(reset.handover.wanted());
    cachedVersion = changes.version();
  }

  /** Has the driver's caches follow a switch. Only another namespace needs other statements. */
  void enter(Namespace next) {
    if (!next.equals(namespace)) {
      if (watch.facts.isMigrating(now)) {
        caches.forgetStatements();
      } else {
        caches.swapStatements(namespace, next);
      }
      caches.forgetTypes();
      namespace = next;
    }
  }

  /** Notes a text before it is prepared or executed. */
  public void runs(String sql) throws SQLException {
    Verdict verdict = verdictOf(sql);
    long version = changes.version();
    if (version != cachedVersion || version == Changes.CHANGING) {
      cachedVersion = version;
      invalidate();
    }
    if (driver.hasNamedAStatement() || reset.lostStatements) {
      reset.lostStatements = false;
      caches.exclusively(caches::invalidateStatements);
    }
    if (footprint != null) {
      int path = Objects.hashCode(namespace.path());
      footprint.visit(path, verdict.tables(), reset.findings.partitions(), sql);
    }
    // Without standard strings, the server may end a string elsewhere than the classifier did.
    boolean misread = !driver.hasStandardStrings() && sql.indexOf('\\') >= 0;
    int bits = verdict.activity() | (misread ? RAN_OTHER : 0);
    bits |= (bits & NAMED) != 0 && !reset.findings.arePlain(verdict.calls()) ? CALLED : 0;
    if ((bits & (READ_SEQUENCE | READ_PREPARED | SET_CUSTOM | CALLED)) != 0) {
      hideWhatWasKept(bits & ~activity.get());
    }
    Commands commands = verdict.commands();
    if ((bits & (SET_SESSION | HOLDS | RAN_OTHER)) != 0 && !commands.changesSchema) {
      reset.carrier.setsState(sql);
    }
    hasTemporary |= commands.createsTemporary;
    // A borrower that drops a table after it has made a temporary one is taken to drop that.
    if (commands.changesSchema && !(hasTemporary && commands.onlyDropsTables)) {
      bits |= RAN_DDL | DDL_UNPUBLISHED;
      altering |= commands.altersSchema;
      if (altering) {
        changes.begin(driver);
      }
    }
    if ((bits & HOLDS) != 0 && sql.contains("dblink") && !reset.findings.has(Finding.LINKS)) {
      bits |= LASTING; // No survey has told us how to close its sessions.
    }
    if (commands.resetsSettings) {
      reset.watchForResets();
    }
    if (!changingLogins.equals(commands.logins)) {
      changedLogins.addAll(changingLogins);
      changingLogins = commands.logins;
    }
    note(bits | (commands.lasts ? LASTING : 0) | (reported.haveChanged() ? SET_PLANNED : 0));
  }

  /** A borrower that can have made no such state itself must find none, as in a new session. */
  private void hideWhatWasKept(int reads) throws SQLException {
    if (!resets
        || !reset.isEscorting()
        || (activity.get() & BEYOND_READING & ~NAMED) != 0
        || driver.isAborted()) {
      return;
    }
    if ((reads & READ_SEQUENCE) != 0 && reset.findings.has(Finding.CACHED_SEQUENCE)) {
      driver.run("DISCARD SEQUENCES");
    }
    if ((reads & (SET_CUSTOM | CALLED)) != 0
        && reset.findings.has(Finding.FALSELY_IMMUTABLE)
        && !reset.carriesTenant) {
      driver.run("DISCARD PLANS");
    }
    if ((reads & READ_PREPARED) != 0 && !reset.isBehindPooler()) {
      driver.run("DEALLOCATE ALL");
    }
  }

  /** Called when a call that may have executed SQL or ended a transaction is over. */
  public void ran() {
    if (altering) {
      // From now on its locks make others wait, and they parse their statements once it has ended.
      altering = false;
      changes.end(driver);
    }
    if (driver.isInTransaction()) {
      return;
    }
    if (activity.remove(DDL_UNPUBLISHED)) {
      publishDdl();
    }
    if (reset.carrier.mayHaveLeftSettings()) {
      try {
        reset.run();
      } catch (SQLException e) {
        // A pooler gives up the backend of a client that hangs up in the middle of its work.
        driver.abort();
      }
    }
  }

  /** Notes that the driver is about to run SQL of its own, for a large object or a changed row. */
  public void writes() {
    note(CALLED);
  }

  /** Notes {@code setSchema}, which for null returns the path to its value at login. */
  public void setsSchema() {
    note(SET_PLANNED | SET_SESSION);
    reset.carrier.setsState(null);
    reset.watchForResets();
  }

  /** Notes that the driver is about to set an attribute on the server, other than the schema. */
  public void setsOnServer() {
    note(SET_ATTRIBUTE | SET_SESSION);
    reset.carrier.setsState("");
  }

  /**
   * An updatable result writes to the columns that the driver has cached, so those must be current.
   */
  public void opensResults(int concurrency) {
    if (concurrency == ResultSet.CONCUR_UPDATABLE) {
      invalidate();
    }
  }

  void exposed() throws SQLException {
    note(EXPOSED);
    reset.watchForResets();
    if (reset.isEscorting() && !driver.isInTransaction() && reset.handover.isInDebt()) {
      reset.run(); // The driver's own objects must know the session's true state.
    }
    reset.carrier.setsState(null);
  }

  /** This is apart from the other setters because every transaction calls it. */
  public void autoCommitChanged() {
    note(SET_AUTO_COMMIT);
  }

  /** Notes a call of another JDBC setter of the connection. */
  public void attributesChanged() {
    note(SET_ATTRIBUTE);
  }

  /** Notes that one of the borrower's calls failed. */
  public void failed(SQLException e, boolean fromServer) {
    String state = String.valueOf(e.getSQLState());
    reset.carrier.failed();
    if (state.startsWith("42")) {
      changingLogins = Set.of(); // The server has refused it.
    }
    boolean notFound = (state.startsWith("42") && !state.equals("42601")) || state.startsWith("3F");
    // An internal error is mostly a type that a compiled function still knows, and that is gone.
    if (state.startsWith("08") || state.startsWith("57P") || state.equals("XX000")) {
      note(RUINED);
    } else if (!fromServer || NOT_STALE.matcher(state).matches()) {
      note(FAILED | (state.equals("25006") ? WRITE_REFUSED : 0) | (notFound ? NOT_FOUND : 0));
    } else {
      // A change from outside may have outdated any statement, so none is used again as it is.
      invalidate();
      note(FAILED | STALE | (notFound ? NOT_FOUND : 0));
      explain(e, state);
    }
  }

  /** Lets the other sessions gain from what an error shows about the database or the peer. */
  private void explain(SQLException e, String state) {
    SQLException cause = e.getNextException() != null ? e.getNextException() : e;
    if (cause instanceof PSQLException own
        && own.getServerErrorMessage() != null
        && "RevalidateCachedQuery".equals(own.getServerErrorMessage().getRoutine())) {
      watch.facts.sawMigration(now);
      changes.end(driver);
    } else if ((state.equals("42P05") || state.equals("26000"))
        && String.valueOf(cause.getMessage()).contains("S_")
        && (activity.get() & (CALLED | RAN_OTHER | EXPOSED)) == 0
        && !reset.lostStatements) {
      driver.peer().suspectPooler();
    }
  }

  /** Ends a borrow, and returns its activity. */
  int end() {
    int did = activity.get();
    if ((did & RAN_DDL) != 0) {
      // Whatever was not committed by now never will be.
      publishDdl();
      changingLogins = Set.of();
      changedLogins.clear();
    }
    altering = false;
    hasTemporary = false;
    activity.clear();
    return did;
  }

  private void publishDdl() {
    changedLogins.addAll(changingLogins);
    changedLogins.forEach(name -> watch.changedLogin(name, driver));
    changes.end(driver);
  }

  /**
   * An inherited statement was prepared under the target's own settings. Once those are in doubt it
   * must be prepared again, as it would be on a fresh connection.
   */
  void note(int bits) {
    int before = activity.get();
    activity.add(bits);
    if (resets && (bits & NEEDS_FULL_RESET & ~before) != 0) {
      invalidate();
    }
  }

  private void invalidate() {
    caches.exclusively(
        () -> {
          caches.invalidateStatements();
          caches.forgetTypes();
        });
  }

  private Verdict verdictOf(String sql) {
    int index = sql.length() & (recent.length - 1); // Hashing would cost a new text a whole pass.
    Seen seen = recent[index];
    if (seen == null || !sql.equals(seen.get())) {
      seen = new Seen(sql, watch.knowledge().verdicts.of(sql));
      recent[index] = seen;
    }
    return seen.verdict;
  }
}
