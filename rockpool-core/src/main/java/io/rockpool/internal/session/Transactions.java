package io.rockpool.internal.session;

import static io.rockpool.internal.session.Handover.COMMIT;
import static io.rockpool.internal.sql.Activity.BEYOND_READING;
import static io.rockpool.internal.sql.Activity.NAMED;
import static io.rockpool.internal.sql.Activity.SET_ATTRIBUTE;
import static io.rockpool.internal.sql.Activity.SET_ISOLATION;
import static io.rockpool.internal.sql.Activity.STEERED;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.survey.Changes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Spares a borrower the round trips around its transactions: for the isolation level, and for the
 * end of one that is read-only. The borrower's calls in flight use it.
 */
public final class Transactions {
  private static final Map<Integer, String> LEVELS =
      Map.of(
          Connection.TRANSACTION_READ_UNCOMMITTED, "read uncommitted",
          Connection.TRANSACTION_READ_COMMITTED, "read committed",
          Connection.TRANSACTION_REPEATABLE_READ, "repeatable read",
          Connection.TRANSACTION_SERIALIZABLE, "serializable");

  /** A pooler can give a backend to another client only after a commit that goes by itself. */
  private static final int MOST_IN_A_ROW_BEHIND_POOLER = 8;

  private final DriverConnection driver;
  private final Reset reset;
  private final Tracker tracker;
  private final Changes changes;

  /** Null where a write may block, as in a tunnel, and so must not be left to a shared thread. */
  private final @Nullable CommitTimer timer;

  /** The isolation level of a session that has just been reset, once we have asked. */
  private @Nullable String usualLevel;

  /** Counts the commits that were not waited for. Only the borrower writes this. */
  private volatile int commits;

  Transactions(
      DriverConnection driver,
      Reset reset,
      Tracker tracker,
      Changes changes,
      @Nullable CommitTimer timer) {
    this.driver = driver;
    this.reset = reset;
    this.tracker = tracker;
    this.changes = changes;
    this.timer = timer;
  }

  /** Takes a round trip the first time. Needs a session that owes whatever a borrower has left. */
  void learnUsualLevel() throws SQLException {
    if (usualLevel == null) {
      usualLevel = driver.run("SHOW " + Reset.DEFAULT_ISOLATION).get(0);
    }
  }

  /** Null unless we know the level of the borrower's transactions. */
  private @Nullable String level() {
    boolean known =
        tracker.resets && (tracker.activity.get() & (BEYOND_READING | STEERED) & ~NAMED) == 0;
    return !known ? null : reset.isolation != null ? reset.isolation : usualLevel;
  }

  /** Empty if only the server can tell. */
  public OptionalInt isolation() {
    String level = level();
    return LEVELS.entrySet().stream()
        .filter(each -> each.getValue().equals(level))
        .mapToInt(Map.Entry::getKey)
        .findAny();
  }

  /** Has the level travel with the next statement. If false, the driver must set it. */
  public boolean trySetIsolation(int level) {
    String name = LEVELS.get(level);
    if (name == null || driver.isInTransaction() || !reset.isEscorting()) {
      tracker.setsOnServer();
      return false;
    }
    if (!name.equals(level())) {
      tracker.note(SET_ATTRIBUTE | SET_ISOLATION);
      reset.setIsolation(name);
    }
    return true;
  }

  /**
   * Ends a read-only transaction without a wait, if that has nothing to lose or to report, and no
   * other session could be waiting to see it. If false, the driver must end it.
   */
  public boolean tryEndEarly() throws SQLException {
    String level = level();
    if (level == null
        || level.equals("serializable")
        || !reset.isEscorting()
        || !reset.findings.readsArePlain(changes.version())
        || !driver.tryLock()) {
      return false;
    }
    try {
      if (!driver.isInReadOnlyTransaction()) {
        return false;
      }
      driver.assumeCommitted();
      reset.endsReadCommitted = level.equals("read committed");
      reset.handover.owe(COMMIT);
      int serial = commits + 1;
      commits = serial;
      if (timer == null || (reset.isBehindPooler() && serial % MOST_IN_A_ROW_BEHIND_POOLER == 0)) {
        reset.trySendAhead(COMMIT);
      } else {
        timer.add(this, serial);
      }
      return true;
    } finally {
      driver.unlock();
    }
  }

  /** Sends that commit, unless it has gone. False if another thread is inside the driver. */
  boolean trySendCommit(int serial) {
    return serial != commits || driver.isClosed() || reset.trySendAhead(COMMIT);
  }
}
