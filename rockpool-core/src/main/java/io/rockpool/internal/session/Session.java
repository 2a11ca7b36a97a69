package io.rockpool.internal.session;

import io.rockpool.internal.pgjdbc.Attributes;
import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.session.Classifier.Verdict;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Tracks what a borrower does to one physical connection, and undoes it on return.
 *
 * <p>Any of the borrower's threads may report. One thread then calls {@link #tryCleanLocally} and
 * {@link #clean}, and the pool's hand-over orders that before the next borrower.
 */
public final class Session {
  /** When the server's session is reset. */
  public enum Mode {
    AUTO,
    ALWAYS,
    NEVER
  }

  /** What {@link #clean} made of the connection. */
  public enum Outcome {
    /** Ready for the next borrower, without a reset. */
    KEPT,
    /** Ready for the next borrower, after a reset. */
    RESET,
    /** Must be discarded. */
    BROKEN,
    /** Must be discarded, as must its siblings: the server no longer takes writes. */
    DEMOTED;

    public boolean isReusable() {
      return this == KEPT || this == RESET;
    }
  }

  // What the borrower did, as bits.
  private static final int RAN = 1;
  private static final int SET_ATTRIBUTE = 1 << 1;
  private static final int FAILED = 1 << 2;
  private static final int WROTE = 1 << 3;
  private static final int LEFT_STATE = 1 << 4;
  private static final int NAMED_HAZARD = 1 << 5;
  private static final int RAN_DDL = 1 << 6;
  private static final int TAINTED = 1 << 7;
  private static final int EXPOSED = 1 << 8;
  private static final int WRITE_REFUSED = 1 << 9;
  private static final int RUINED = 1 << 10;
  private static final int RAN_SET = 1 << 11;
  private static final int SET_AUTO_COMMIT = 1 << 12;

  private static final int HARMLESS = RAN | SET_ATTRIBUTE | SET_AUTO_COMMIT | FAILED;
  private static final int NEEDS_RESET =
      RAN_SET | LEFT_STATE | NAMED_HAZARD | RAN_DDL | TAINTED | EXPOSED;

  /** Unlike the current value, reset_val is beyond the reach of a borrower's SET. */
  private static final String READ_ONLY_BY_DEFAULT =
      "SELECT 1 FROM pg_catalog.pg_settings WHERE name = 'default_transaction_read_only'"
          + " AND (reset_val = 'on' OR pg_catalog.pg_is_in_recovery())";

  private record Seen(String sql, Effect effect) {}

  private final DriverConnection driver;
  private final Connection raw;
  private final Mode mode;
  private final Verdicts verdicts;
  private final Catalog catalog;

  private final Attributes attributes;
  private final ReportedSettings reported;
  private final Reset reset;
  private final boolean readOnlyAtLogin;

  /** False too if the server did not say, or the target asks for read-only. */
  private final boolean writableAtLogin;

  private final long loginNanos = System.nanoTime();

  private final AtomicInteger activity = new AtomicInteger();

  /** The schema's version before the borrower's first write. Published by {@link #WROTE}. */
  private long versionAtWrite;

  /** Spares repeated texts the shared cache. Entries are immutable, so a race only loses one. */
  private final @Nullable Seen[] recent = new Seen[16];

  /** Takes the connection's present state, right after login, as the one to restore. No I/O. */
  public Session(DriverConnection driver, Mode mode, Verdicts verdicts, Catalog catalog)
      throws SQLException {
    this.driver = driver;
    raw = driver.jdbc();
    this.mode = mode;
    this.verdicts = verdicts;
    this.catalog = catalog;

    attributes = new Attributes(driver);
    reported = new ReportedSettings(driver);
    reset = new Reset(driver);
    readOnlyAtLogin = reported.sayReadOnly();
    writableAtLogin = reported.includeReadOnly() && !readOnlyAtLogin && !raw.isReadOnly();
    if (writableAtLogin) {
      catalog.sawWritable();
    }
  }

  public DriverConnection driver() {
    return driver;
  }

  /** When the login finished, by {@link System#nanoTime}. */
  public long loginNanos() {
    return loginNanos;
  }

  /** Called before {@code sql} can reach the server. */
  public void runs(String sql) {
    switch (effectOf(sql)) {
      case NONE -> note(RAN);
      case WRITE -> writes();
      case SETTING -> note(RAN_SET);
      case STATE -> note(LEFT_STATE);
      case DDL -> changesSchema(RAN_DDL);
      case LASTING -> changesSchema(mode == Mode.NEVER ? RAN_DDL : RAN_DDL | RUINED);
    }
    if (catalog.hazards().areNamedIn(sql)) {
      note(NAMED_HAZARD);
    }
  }

  /** The driver is about to write rows with SQL of its own. */
  public void writes() {
    if ((activity.get() & WROTE) == 0) {
      versionAtWrite = verdicts.schemaChanges().version(driver);
      note(WROTE);
    }
  }

  /** The driver is about to change the server's session with SQL of its own. */
  public void taint() {
    note(TAINTED);
  }

  /** A driver object is out, so anything may happen. */
  public void exposed() {
    note(EXPOSED);
  }

  /** Apart from the other setters, because every transaction calls it. */
  public void autoCommitChanged() {
    note(SET_AUTO_COMMIT);
  }

  /** Another JDBC setter of the connection is called. */
  public void attributesChanged() {
    note(SET_ATTRIBUTE);
  }

  /** The driver failed one of the borrower's calls. */
  public void failed(SQLException e) {
    String state = String.valueOf(e.getSQLState());
    if (state.startsWith("08") || state.startsWith("57P")) {
      note(RUINED);
    } else {
      note(state.equals("25006") ? FAILED | WRITE_REFUSED : FAILED);
    }
  }

  /** Whether the borrower has reported anything. Asked before cleaning. */
  public boolean wasUsed() {
    return activity.get() != 0;
  }

  /**
   * Readies the connection for the next borrower if that needs no I/O, and returns whether it did.
   */
  public boolean tryCleanLocally() {
    if (driver.isInTransaction() || driver.isClosed()) {
      return false;
    }
    int did = activity.get();
    if (did == 0) {
      return true;
    } else if ((did & ~HARMLESS) != 0 || mode == Mode.ALWAYS || reported.haveChanged()) {
      return false;
    } else if (((did & SET_ATTRIBUTE) != 0 || mode == Mode.NEVER) && !tryRestoreLocally()) {
      return false;
    } else if ((did & SET_AUTO_COMMIT) != 0 && !tryEndTransactionLocally()) {
      return false;
    }
    activity.setRelease(0);
    return true;
  }

  /**
   * Undoes what the borrower did. Never waits for the driver's locks; the caller bounds the I/O,
   * and discards the connection on an exception.
   */
  public Outcome clean(long nowNanos) throws SQLException {
    int did = activity.getAndSet(0);
    if ((did & (RAN_DDL | EXPOSED)) != 0) {
      // Whatever was not committed by now never will be.
      verdicts.schemaChanges().end(driver);
    }
    if ((did & RUINED) != 0 || driver.isClosed() || !driver.tryLock()) {
      return Outcome.BROKEN;
    }
    try {
      boolean wasReset = undo(did, nowNanos);
      if (checkDemotion(did)) {
        return Outcome.DEMOTED;
      } else if (driver.isWornOut() || reset.lostLoginState() || driver.isInTransaction()) {
        return Outcome.BROKEN;
      }
      reported.accept();
      driver.dropMessages();
      return wasReset ? Outcome.RESET : Outcome.KEPT;
    } finally {
      driver.unlock();
    }
  }

  private Effect effectOf(String sql) {
    int index = sql.length() & (recent.length - 1); // hashing would cost a fresh text a pass
    Seen seen = recent[index];
    if (seen != null && seen.sql.equals(sql)) {
      return seen.effect;
    }
    Verdict verdict = verdicts.of(sql);
    if (Verdicts.mayKeep(sql, verdict)) {
      recent[index] = new Seen(sql, verdict.effect());
    } else if (!driver.hasStandardStrings() && sql.indexOf('\\') >= 0) {
      // This server may end a string elsewhere than the classifier did.
      return verdict.effect().max(Effect.STATE);
    }
    return verdict.effect();
  }

  private void changesSchema(int bits) {
    if ((activity.get() & RAN_DDL) == 0) {
      verdicts.schemaChanges().begin(driver);
    }
    note(bits);
  }

  private void note(int bits) {
    int did = activity.get();
    while ((did & bits) != bits && !activity.compareAndSet(did, did | bits)) {
      did = activity.get();
    }
  }

  private boolean tryEndTransactionLocally() {
    try {
      raw.clearWarnings(); // a commit may have left one
      return raw.getAutoCommit();
    } catch (SQLException closed) {
      return false;
    }
  }

  private boolean tryRestoreLocally() {
    if (!driver.tryLock()) {
      return false;
    }
    try {
      driver.dropMessages();
      attributes.restoreLocal();
      return attributes.isTransactionModeIntact();
    } catch (SQLException closed) {
      return false;
    } finally {
      driver.unlock();
    }
  }

  /** Returns whether that took a reset. */
  private boolean undo(int did, long nowNanos) throws SQLException {
    if ((did & EXPOSED) != 0) {
      attributes.restoreExtensions();
    }
    if ((did & (SET_ATTRIBUTE | EXPOSED)) != 0) {
      attributes.restoreLocal();
    }
    if (mode == Mode.ALWAYS || (mode == Mode.AUTO && (did & NEEDS_RESET) != 0)) {
      resetSession(mode == Mode.ALWAYS || (did & ~(HARMLESS | RAN_SET)) != 0);
      if (mode == Mode.AUTO && (did & (RAN_DDL | NAMED_HAZARD)) != 0) {
        refreshCatalog(nowNanos);
      }
      return true;
    }
    driver.rollBack();
    attributes.restoreTransactionMode();
    if (mode == Mode.NEVER) {
      boolean setOnServer = (did & TAINTED) != 0 || reported.sayReadOnly() != readOnlyAtLogin;
      if ((did & EXPOSED) != 0 || ((did & SET_ATTRIBUTE) != 0 && setOnServer)) {
        attributes.restoreOnServer();
      }
    } else if (reported.haveChanged() || ((did & WROTE) != 0 && !checkWrites(nowNanos))) {
      resetSession(true);
      return true;
    }
    return false;
  }

  private void resetSession(boolean reseed) throws SQLException {
    if (!attributes.isTransactionModeIntact()) {
      // Restoring the mode may itself change the session, so it goes before the reset.
      driver.rollBack();
      attributes.restoreTransactionMode();
    }
    reset.run(reseed);
    attributes.reassertReadOnly();
  }

  private void refreshCatalog(long nowNanos) throws SQLException {
    long version = verdicts.schemaChanges().version(driver);
    if (version != SchemaChanges.CHANGING) {
      catalog.currentHazards(driver, version, nowNanos);
    }
  }

  /** Asks both findings, since a trigger that has just been dropped may have fired before. */
  private boolean checkWrites(long nowNanos) throws SQLException {
    long version = verdicts.schemaChanges().version(driver);
    if (version == SchemaChanges.CHANGING || version != versionAtWrite) {
      return false;
    }
    Hazards before = catalog.hazards();
    return !catalog.currentHazards(driver, version, nowNanos).onWrite() && !before.onWrite();
  }

  private boolean checkDemotion(int did) throws SQLException {
    if ((did & (WROTE | FAILED)) == WROTE && !writableAtLogin && !reported.includeReadOnly()) {
      catalog.sawWritable(); // Where the server does not say so, a successful write does.
    }
    boolean suspected =
        (writableAtLogin && reported.haveChanged() && reported.sayReadOnly())
            || ((did & WRITE_REFUSED) != 0 && catalog.wasEverWritable());
    return suspected && !driver.run(READ_ONLY_BY_DEFAULT).isEmpty();
  }
}
