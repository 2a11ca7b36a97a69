package io.rockpool.testkit.mock;

import static io.rockpool.testkit.mock.Imitation.Habit.ANSWERS_DISCARD;
import static io.rockpool.testkit.mock.Imitation.Habit.COUNTS_PROCESS_IDS;
import static io.rockpool.testkit.mock.Imitation.Habit.HIDES_SEARCH_PATH;
import static io.rockpool.testkit.mock.Imitation.Habit.POOLS_TRANSACTIONS;
import static io.rockpool.testkit.mock.Imitation.Habit.PREFERS_ONE_BACKEND;
import static io.rockpool.testkit.mock.Imitation.Habit.REAL_PROCESS_ID;
import static io.rockpool.testkit.mock.Imitation.Habit.REFUSES_OPTIONS;
import static io.rockpool.testkit.mock.Imitation.Habit.REFUSES_THE_REST;
import static io.rockpool.testkit.mock.Imitation.Habit.RESETS_WHAT_OTHERS_SET;
import static io.rockpool.testkit.mock.Imitation.Habit.SHARES_STATEMENTS;

import java.util.Set;

/**
 * What a {@link MockPooler} does with a login's settings and its backends. Each constant has the
 * habits of its product that can lose or leak a setting, and no more of it than that.
 */
@SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable
public enum Imitation {
  /** Neon's proxy, which also serves its direct strings. */
  NEON("application_name|replication|options", ""),
  /** Odyssey in session mode. It applies settings once, so {@code DISCARD ALL} removes them. */
  ODYSSEY("", Imitation.USUAL + "|search_path|role"),
  /** Supavisor in transaction mode. */
  SUPAVISOR("search_path", "", POOLS_TRANSACTIONS, COUNTS_PROCESS_IDS),
  PGDOG(
      "",
      ".*",
      POOLS_TRANSACTIONS,
      COUNTS_PROCESS_IDS,
      SHARES_STATEMENTS,
      RESETS_WHAT_OTHERS_SET,
      ANSWERS_DISCARD),
  RDS_PROXY("", Imitation.USUAL, POOLS_TRANSACTIONS, SHARES_STATEMENTS, REFUSES_OPTIONS),
  /** pgagroal's transaction pipeline. Its backends have the application name "pgagroal". */
  PGAGROAL("", "", POOLS_TRANSACTIONS, REAL_PROCESS_ID, PREFERS_ONE_BACKEND),
  /** A recent PgBouncer in transaction mode, with {@code track_extra_parameters=search_path}. */
  TRACKING_PGBOUNCER(
      "",
      Imitation.USUAL + "|search_path",
      POOLS_TRANSACTIONS,
      SHARES_STATEMENTS,
      REFUSES_THE_REST),
  /** The same before PostgreSQL 18, which is the first to report a change of the path. */
  TRACKING_PGBOUNCER_BEFORE_18(
      "",
      Imitation.USUAL + "|search_path",
      POOLS_TRANSACTIONS,
      SHARES_STATEMENTS,
      REFUSES_THE_REST,
      HIDES_SEARCH_PATH),
  /** No product: it cannot be told from a TCP relay until {@link MockPooler#startPooling}. */
  DISGUISED(".*", "", REAL_PROCESS_ID);

  private static final String USUAL =
      "application_name|client_encoding|datestyle|timezone|standard_conforming_strings";

  enum Habit {
    /** A client has a backend only for a transaction. Otherwise it has a new one for good. */
    POOLS_TRANSACTIONS,
    /** It takes the backend that was freed last. Otherwise they take turns. */
    PREFERS_ONE_BACKEND,
    /** Without either of these two, the process id is random. */
    REAL_PROCESS_ID,
    COUNTS_PROCESS_IDS,
    REFUSES_OPTIONS,
    /** It refuses a setting that it neither forwards nor applies. Otherwise it drops it. */
    REFUSES_THE_REST,
    /** It takes back what it applied for the last client, if this one asks for no value. */
    RESETS_WHAT_OTHERS_SET,
    /** {@code DISCARD} succeeds, and never reaches the server. */
    ANSWERS_DISCARD,
    /** Named statements with one text are one statement on a backend, for all clients. */
    SHARES_STATEMENTS,
    HIDES_SEARCH_PATH
  }

  private final String forwarded;
  private final String applied;
  private final Set<Habit> habits;

  /**
   * @param forwarded a pattern for the parameters that go into the backend's own login
   * @param applied a pattern for those that it gives a backend with {@code SET}, and then follows
   *     as far as the server reports them
   */
  Imitation(String forwarded, String applied, Habit... habits) {
    this.forwarded = forwarded;
    this.applied = applied;
    this.habits = Set.of(habits);
  }

  /** Whether its clients share backends from the start. */
  public boolean poolsTransactions() {
    return has(POOLS_TRANSACTIONS);
  }

  boolean has(Habit habit) {
    return habits.contains(habit);
  }

  boolean forwards(String parameter) {
    return parameter.matches(forwarded);
  }

  boolean applies(String parameter) {
    return parameter.matches(applied);
  }

  /**
   * Whether it keeps a reported setting's value for its client. These few can be reported and set.
   */
  boolean follows(String parameter) {
    return applies(parameter) && parameter.matches(USUAL + "|search_path|intervalstyle");
  }
}
