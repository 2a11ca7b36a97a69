package io.rockpool.internal.session;

import static io.rockpool.internal.session.Activity.DDL_UNPUBLISHED;
import static io.rockpool.internal.session.Activity.EXPOSED;
import static io.rockpool.internal.session.Activity.FAILED;
import static io.rockpool.internal.session.Activity.LASTING;
import static io.rockpool.internal.session.Activity.LEFT_STATE;
import static io.rockpool.internal.session.Activity.NEEDS_FULL_RESET;
import static io.rockpool.internal.session.Activity.NOT_FOUND;
import static io.rockpool.internal.session.Activity.RAN;
import static io.rockpool.internal.session.Activity.RAN_COMMAND;
import static io.rockpool.internal.session.Activity.RAN_DDL;
import static io.rockpool.internal.session.Activity.RAN_SET;
import static io.rockpool.internal.session.Activity.RISKY_NAME;
import static io.rockpool.internal.session.Activity.RUINED;
import static io.rockpool.internal.session.Activity.SETTINGS_LOST;
import static io.rockpool.internal.session.Activity.SET_ATTRIBUTE;
import static io.rockpool.internal.session.Activity.SET_AUTO_COMMIT;
import static io.rockpool.internal.session.Activity.STALE;
import static io.rockpool.internal.session.Activity.TAINTED;
import static io.rockpool.internal.session.Activity.UNKNOWN_NAME;
import static io.rockpool.internal.session.Activity.UNPROVEN;
import static io.rockpool.internal.session.Activity.WRITE_REFUSED;
import static io.rockpool.internal.session.Activity.WROTE;

import io.rockpool.internal.pgjdbc.DriverCaches;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.sql.Literals;
import io.rockpool.internal.target.SessionSettings;
import java.lang.ref.WeakReference;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Watches one borrower after another on one physical connection, and notes in the {@link Activity}
 * what each has done. It also keeps the driver from reusing a statement that may be out of date.
 *
 * <p>The borrower's calls in flight use it. JDBC runs one statement at a time on a connection; if
 * two threads race here all the same, each still sets its own bits.
 */
public final class Tracker {
  /** Errors of the data or of the moment: constraints, rollbacks, locks, cancels and RAISE. */
  private static final Pattern NOT_STALE = Pattern.compile("(2[135D]|40|5[3457]|P0)...|22012");

  /** Refers to its text weakly, since that may hold a secret. */
  private static final class Seen extends WeakReference<String> {
    final Verdict verdict;

    Seen(String sql, Verdict verdict) {
      super(sql);
      this.verdict = verdict;
    }
  }

  /** What a prepared statement depends on: its namespace, and the {@link Proof#meaning} there. */
  private record Basis(Namespace namespace, long meaning) {
    static Basis of(Namespace namespace) {
      Proof latest = namespace.proof;
      return new Basis(namespace, latest == null ? 0 : latest.meaning());
    }
  }

  final Activity activity = new Activity();
  private final DriverConnection driver;
  private final DriverCaches caches;
  private final Knowledge knowledge;
  private final Prover prover;
  private final Set<String> changedLogins = ConcurrentHashMap.newKeySet(0);

  /** Spares repeated texts the shared cache. Entries are immutable, so a race only loses one. */
  private final @Nullable Seen[] recent = new Seen[32];

  /** The texts that {@link #provenBy} has found plain, so that each is checked once. */
  private final @Nullable Verdict[] proven = new Verdict[32];

  private @Nullable Proof provenBy;

  /** The first proof that this borrow relied on. */
  @Nullable Proof reliedOn;

  /** That of the statements in the driver's cache. */
  private Basis basis;

  long borrowedAt;

  /** False under {@code NEVER}, where a session is not meant to equal a fresh one. */
  boolean resets = true;

  /** Whether the driver may have statements that an earlier borrower prepared. */
  boolean hasInheritedStatements;

  /** The target's settings if the session is shared, and else null. */
  @Nullable SessionSettings switchedTo;

  /** Null unless the session is shared between schemas. */
  @Nullable CatalogFootprint footprint;

  /** The schema version that the driver's caches date from. */
  private long cachedVersion;

  Tracker(
      DriverConnection driver,
      DriverCaches caches,
      Knowledge knowledge,
      Prover prover,
      Namespace namespace) {
    this.prover = prover;
    this.driver = driver;
    this.caches = caches;
    this.knowledge = knowledge;
    basis = Basis.of(namespace);
    cachedVersion = knowledge.changes.readVersion(driver);
  }

  Namespace namespace() {
    return basis.namespace();
  }

  /**
   * Has the driver's caches follow a switch. Statements that outlive a borrow use plain names only,
   * so no custom setting is in their plans, and only another namespace needs others.
   */
  void enter(Namespace next) {
    if (next != basis.namespace()) {
      Basis last = basis;
      basis = Basis.of(next);
      caches.swapStatements(last, basis);
      caches.forgetTypes();
    }
  }

  /** Notes a text before it is prepared or executed, and returns the text to give to the driver. */
  public String runs(String sql) {
    Verdict verdict = verdictOf(sql);
    long version = knowledge.changes.readVersion(driver);
    if (version != cachedVersion || version == SchemaChanges.CHANGING) {
      cachedVersion = version;
      invalidate(true);
    }
    if (footprint != null && switchedTo != null) {
      footprint.visit(
          Objects.hashCode(switchedTo.values().get(SessionSettings.SEARCH_PATH)),
          verdict.names(),
          sql);
    }
    // Without standard strings, the server may end a string elsewhere than the classifier did.
    boolean misread = !driver.hasStandardStrings() && sql.indexOf('\\') >= 0;
    note(
        switch (misread ? Effect.STATE : verdict.effect()) {
          case NONE -> RAN | (verdict.onlyQueries() ? 0 : RAN_COMMAND) | prove(verdict, version);
          case WRITE -> WROTE | prove(verdict, version);
          case SETTING -> RAN_SET;
          case STATE -> LEFT_STATE;
        });
    return noteCommands(verdict.commands(), sql);
  }

  /** Whether the borrower has prepared or run queries over plain names, and done nothing else. */
  boolean hasOnlyPlainQueries() {
    return activity.get() == RAN;
  }

  private String noteCommands(Commands commands, String sql) {
    if (commands.changesSchema) {
      changedLogins.addAll(commands.logins);
      knowledge.changes.begin(driver);
      note(RAN_DDL | DDL_UNPUBLISHED | LEFT_STATE);
    }
    if (commands.lasts) {
      note(LASTING);
    }
    SessionSettings own = switchedTo;
    if (!commands.resetsSettings || own == null) {
      return sql;
    }
    note(SETTINGS_LOST | LEFT_STATE);
    String restore =
        "DO " + Literals.quote("BEGIN PERFORM " + Assignments.whereNeutral(own) + "; END");
    return Commands.afterResets(sql, driver.hasStandardStrings(), restore);
  }

  /**
   * Called when a call that may have executed SQL or ended a transaction is over.
   *
   * @throws SQLException if the session has lost its target's settings, and must not be used
   */
  public void ran() throws SQLException {
    if ((activity.get() & (DDL_UNPUBLISHED | SETTINGS_LOST)) == 0) {
      return;
    }
    if (!driver.isInTransaction() && activity.remove(DDL_UNPUBLISHED)) {
      publishDdl();
    }
    SessionSettings own = switchedTo;
    if (own != null && !driver.isAborted() && activity.remove(SETTINGS_LOST)) {
      driver.run("SELECT " + Assignments.whereNeutral(own));
    }
  }

  /** Notes that the driver is about to write rows with SQL of its own, which we do not see. */
  public void writes() {
    note(WROTE | RISKY_NAME);
  }

  /** Notes that the driver is about to change the session with SQL of its own. */
  public void taint() {
    note(TAINTED);
  }

  /** Notes {@code setSchema}, which for null returns the path to its value at login. */
  public void setsSchema(@Nullable String schema) {
    note(schema == null ? TAINTED | SETTINGS_LOST : TAINTED);
  }

  /**
   * An updatable result writes to the columns that the driver has cached, so those must be current.
   */
  public void opensResults(int concurrency) {
    if (concurrency == ResultSet.CONCUR_UPDATABLE) {
      invalidate(true);
    }
  }

  /** Notes that one of the driver's own objects is going out, after which anything may happen. */
  public void exposed() throws SQLException {
    note(EXPOSED);
    driver.side().finish();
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
    if (state.startsWith("08") || state.startsWith("57P")) {
      note(RUINED);
    } else if (!fromServer || NOT_STALE.matcher(state).matches()) {
      note(state.equals("25006") ? FAILED | WRITE_REFUSED : FAILED);
    } else {
      // A change from outside may have outdated any statement, so none is used again as it is.
      invalidate(true);
      boolean notFound =
          (state.startsWith("42") && !state.equals("42601")) || state.startsWith("3F");
      note(notFound ? FAILED | STALE | NOT_FOUND : FAILED | STALE);
    }
  }

  /** Ends a borrow, and returns its activity. */
  int end() {
    int did = activity.get();
    if ((did & RAN_DDL) != 0) {
      // Whatever was not committed by now never will be.
      publishDdl();
      changedLogins.clear();
    }
    activity.clear();
    reliedOn = null;
    return did;
  }

  private void publishDdl() {
    if (!changedLogins.isEmpty()) {
      knowledge.changes.loginsChanged(changedLogins);
    }
    knowledge.changes.end(driver);
  }

  /** Returns the bits to add for a text that looks harmless. */
  @SuppressWarnings("ReferenceEquality") // each lookup and each text has one object
  private int prove(Verdict verdict, long version) {
    Names names = verdict.names();
    if (names.isEmpty()) {
      return 0;
    }
    Proof proof = namespace().proof(version, borrowedAt);
    if (proof != provenBy) {
      Arrays.fill(proven, null);
      provenBy = proof;
    }
    if (proof != null && proof.meaning() != basis.meaning()) {
      // A new table may hide one further down the path, which the server would never notice.
      basis = new Basis(namespace(), proof.meaning());
      invalidate(true);
    }
    int index = System.identityHashCode(verdict) & (proven.length - 1);
    if (proven[index] != verdict) {
      Proof.Finding finding = proof == null ? Proof.Finding.UNKNOWN : proof.judge(names);
      if (finding == Proof.Finding.RISKY) {
        return RISKY_NAME;
      } else if (finding == Proof.Finding.UNKNOWN) {
        prover.want(names);
        return UNKNOWN_NAME;
      }
      proven[index] = verdict;
    }
    if (reliedOn == null) {
      reliedOn = proof;
    }
    return 0;
  }

  /**
   * An inherited statement was prepared under the target's own settings, over plain names. Once
   * either is in doubt it must be prepared again, as it would be on a fresh connection.
   */
  private void note(int bits) {
    int before = activity.get();
    activity.add(bits);
    if (!resets) {
      return;
    }
    if ((bits & NEEDS_FULL_RESET & ~before) != 0) {
      invalidate(true);
    } else if (hasInheritedStatements && (bits & UNPROVEN) != 0) {
      invalidate(false);
    }
  }

  private void invalidate(boolean typesToo) {
    hasInheritedStatements = false;
    caches.exclusively(
        () -> {
          caches.invalidateStatements();
          if (typesToo) {
            caches.forgetTypes();
          }
        });
  }

  private Verdict verdictOf(String sql) {
    int index = sql.length() & (recent.length - 1); // Hashing would cost a new text a whole pass.
    Seen seen = recent[index];
    if (seen == null || !sql.equals(seen.get())) {
      seen = new Seen(sql, knowledge.verdicts.of(sql));
      recent[index] = seen;
    }
    return seen.verdict;
  }
}
