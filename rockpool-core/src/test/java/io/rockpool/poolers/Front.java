package io.rockpool.poolers;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.testkit.PgBouncer;
import io.rockpool.testkit.Pgpool;
import io.rockpool.testkit.Tenant;
import io.rockpool.testkit.mock.Imitation;
import io.rockpool.testkit.mock.MockPooler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What can stand between Rockpool and the server. */
enum Front {
  /** Nothing, which shows that a test asks no more of a pooler than of the server. */
  DIRECT(false, (directory, login) -> new Running(login, () -> {})),
  PGBOUNCER_SESSION(false, pgBouncer(PgBouncer.Mode.SESSION, Map.of())),
  PGBOUNCER_TRANSACTION(true, pgBouncer(PgBouncer.Mode.TRANSACTION, Map.of())),
  IGNORING_PGBOUNCER_SESSION(false, pgBouncer(PgBouncer.Mode.SESSION, ignoring())),
  IGNORING_PGBOUNCER_TRANSACTION(true, pgBouncer(PgBouncer.Mode.TRANSACTION, ignoring())),
  /** It takes part only when the installed PgBouncer is 1.20 or later. */
  TRACKING_PGBOUNCER(
      true, pgBouncer(PgBouncer.Mode.TRANSACTION, Map.of("track_extra_parameters", "search_path"))),
  PGPOOL(false, pgpool(Pgpool.Mode.ONE_NODE)),
  PGPOOL_BALANCED(false, pgpool(Pgpool.Mode.BALANCED)),
  /** The bare driver loses writes behind this one, so it has a test of its own. */
  PGPOOL_RAW(false, pgpool(Pgpool.Mode.RAW)),
  MOCK_TRACKING_PGBOUNCER(Imitation.TRACKING_PGBOUNCER),
  MOCK_TRACKING_PGBOUNCER_BEFORE_18(Imitation.TRACKING_PGBOUNCER_BEFORE_18),
  MOCK_NEON(Imitation.NEON),
  MOCK_ODYSSEY(Imitation.ODYSSEY),
  MOCK_SUPAVISOR(Imitation.SUPAVISOR),
  MOCK_PGDOG(Imitation.PGDOG),
  MOCK_RDS_PROXY(Imitation.RDS_PROXY),
  MOCK_PGAGROAL(Imitation.PGAGROAL);

  /** How many backends each transaction pooler has. */
  static final int BACKENDS = MockPooler.BACKENDS;

  final boolean poolsTransactions;

  @SuppressWarnings("ImmutableEnumChecker") // each is a lambda without state
  final Starter starter;

  record Running(Tenant login, AutoCloseable pooler) {}

  interface Starter {
    Running start(Path directory, Tenant login) throws IOException;
  }

  Front(boolean poolsTransactions, Starter starter) {
    this.poolsTransactions = poolsTransactions;
    this.starter = starter;
  }

  Front(Imitation imitation) {
    this(
        imitation.poolsTransactions(),
        (directory, login) -> {
          MockPooler pooler = new MockPooler(login.port(), imitation);
          return new Running(pooler.front(login), pooler);
        });
  }

  static Stream<Front> all() {
    boolean tracks = PgBouncer.isInstalled() && PgBouncer.release() >= 20;
    return Stream.of(values())
        .filter(front -> front != PGPOOL_RAW && (front != TRACKING_PGBOUNCER || tracks));
  }

  /** One for each way of treating a session, for tests that do not depend on the login. */
  static Stream<Front> typical() {
    Set<Front> typical =
        Set.of(
            DIRECT,
            PGBOUNCER_SESSION,
            PGBOUNCER_TRANSACTION,
            TRACKING_PGBOUNCER,
            PGPOOL,
            PGPOOL_BALANCED,
            MOCK_PGDOG);
    return all().filter(typical::contains);
  }

  static Stream<Front> transactionPoolers() {
    return all().filter(front -> front.poolsTransactions);
  }

  private static Map<String, String> ignoring() {
    return Map.of("ignore_startup_parameters", "options,search_path,extra_float_digits");
  }

  private static Starter pgBouncer(PgBouncer.Mode mode, Map<String, String> more) {
    return (directory, login) -> {
      assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
      Map<String, Object> settings = new HashMap<>(more);
      settings.put("auth_type", "trust");
      // The backends take turns, so that nothing works only because the same one came again.
      settings.put("server_round_robin", 1);
      settings.put("default_pool_size", mode == PgBouncer.Mode.TRANSACTION ? BACKENDS : 50);
      PgBouncer pooler = new PgBouncer(directory, List.of(login), settings);
      return new Running(pooler.front(login, mode), pooler);
    };
  }

  private static Starter pgpool(Pgpool.Mode mode) {
    return (directory, login) -> {
      assumeTrue(Pgpool.isInstalled(), "pgpool is not installed");
      Pgpool pooler = new Pgpool(directory, login, mode);
      return new Running(pooler.front(), pooler);
    };
  }
}
