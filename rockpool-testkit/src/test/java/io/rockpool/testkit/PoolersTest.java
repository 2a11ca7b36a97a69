package io.rockpool.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.testkit.mock.Imitation;
import io.rockpool.testkit.mock.MockPooler;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** The kit's poolers show the bare driver the habits for which they are there. */
class PoolersTest {
  private static final String SETTINGS =
      "select concat_ws('/', current_setting('search_path') = 'mine',"
          + " coalesce(current_setting('app.tenant', true), '') = '7')";
  private static final String PATH = "&currentSchema=mine";
  private static final String OPTIONS = "&options=-c%20app.tenant%3D7";

  @AutoClose
  private static final PostgresServer server =
      PostgresServer.builder().hostRule("host all app 127.0.0.1/32 trust").start();

  private static final Tenant login = new Tenant("app", "unused", "postgres", server.port());

  @BeforeAll
  static void createLogin() {
    server.execute("create role app login");
  }

  @ParameterizedTest
  @CsvSource({
    "NEON, f/t, f/t, false, 1",
    "ODYSSEY, t/f, f/f, false, 1",
    "SUPAVISOR, t/f, t/f, false, 3",
    "PGDOG, t/t, t/t, false, 3",
    "PGAGROAL, f/f, f/f, true, 1",
    "DISGUISED, t/t, t/t, true, 1"
  })
  void aMockKeepsTheSettingsAndBackendsThatItsProductKeeps(
      Imitation imitation, String atLogin, String afterDiscard, boolean realPid, int backends)
      throws Exception {
    try (MockPooler pooler = new MockPooler(server.port(), imitation);
        Connection client = open(pooler.front(login), PATH + OPTIONS)) {
      assertThat(value(client, SETTINGS)).isEqualTo(atLogin);
      run(client, "discard all");
      assertThat(value(client, SETTINGS)).isEqualTo(afterDiscard);

      Set<String> pids = pids(client);
      assertThat(pids).hasSize(backends);
      assertThat(pids.contains("" + client.unwrap(PGConnection.class).getBackendPID()))
          .isEqualTo(realPid);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "RDS_PROXY, " + OPTIONS + ", 0A000",
    "TRACKING_PGBOUNCER, " + OPTIONS + ", 08P01",
    "TRACKING_PGBOUNCER, &options=-c%20search_path%3D, 08P01"
  })
  void aMockRefusesWhatItsProductRefuses(Imitation imitation, String query, String state)
      throws Exception {
    try (MockPooler pooler = new MockPooler(server.port(), imitation)) {
      assertThatThrownBy(() -> open(pooler.front(login), query))
          .hasFieldOrPropertyWithValue("SQLState", state);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TRACKING_PGBOUNCER", "TRACKING_PGBOUNCER_BEFORE_18"})
  void aPathIsFollowedOnlyIfTheServerReportsIt(Imitation imitation) throws Exception {
    try (MockPooler pooler = new MockPooler(server.port(), imitation);
        Connection client = open(pooler.front(login), PATH)) {
      run(client, "set search_path = other");

      boolean reported = imitation == Imitation.TRACKING_PGBOUNCER && server.majorVersion() >= 18;
      assertThat(value(client, "show search_path")).isEqualTo(reported ? "other" : "mine");
    }
  }

  @Test
  void clientsShareANamedStatementOnEachBackend() throws Exception {
    String count = "select count(*) from pg_prepared_statements where statement like '%count%'";
    try (MockPooler pooler = new MockPooler(server.port(), Imitation.PGDOG);
        Connection first = open(pooler.front(login), "&prepareThreshold=1");
        Connection second = open(pooler.front(login), "&prepareThreshold=1")) {
      for (int i = 0; i < 8; i++) {
        assertThat(value(i % 2 == 0 ? first : second, count)).isEqualTo("1");
        assertThatThrownBy(() -> value(first, "select nonsense"))
            .hasFieldOrPropertyWithValue("SQLState", "42703");
      }
    }
  }

  @Test
  void aDisguisedPoolerPassesCancelsAndMixesBackendsOnceToldTo() throws Exception {
    try (MockPooler pooler = new MockPooler(server.port(), Imitation.DISGUISED);
        Connection client = open(pooler.front(login), "&queryTimeout=1")) {
      pooler.startPooling();

      assertThat(pids(client)).hasSizeGreaterThan(1);
      assertThatThrownBy(() -> value(client, "select pg_sleep(20)"))
          .hasFieldOrPropertyWithValue("SQLState", "57014");
    }
  }

  @Test
  void theSecondClientFindsEachKindOfLeftoverBehindPgBouncer(@TempDir Path directory)
      throws Exception {
    assumeTrue(PgBouncer.isInstalled(), "pgbouncer is not installed");
    Map<String, ?> settings =
        Map.of("ignore_startup_parameters", "options", "default_pool_size", 2);
    try (PgBouncer pooler = new PgBouncer(directory, List.of(login), settings)) {
      Tenant front = pooler.front(login, PgBouncer.Mode.TRANSACTION);
      try (Connection client = open(front, OPTIONS);
          SecondClient second = new SecondClient(front, 2, "app.tenant")) {
        assertThat(second.leftovers()).isEmpty();

        run(
            client,
            "set search_path = mine; set app.tenant = 7; prepare p as select; listen news;"
                + " create temp table litter(); select pg_advisory_lock(5);"
                + " declare c cursor with hold for select");

        assertThat(second.leftovers())
            .map(line -> line.replaceAll(":.*", ""))
            .containsExactlyInAnyOrder(
                "search_path = mine",
                "app.tenant = 7",
                "statement p",
                "channel news",
                "temporary litter",
                "advisory lock 5",
                "cursor c");
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void pgpoolReadsFromAnotherSessionOnlyWhenItBalances(Pgpool.Mode mode, @TempDir Path directory)
      throws Exception {
    assumeTrue(Pgpool.isInstalled(), "pgpool is not installed");
    try (Pgpool pooler = new Pgpool(directory, server.newTenant(), mode);
        Connection client = open(pooler.front(), PATH)) {
      value(client, "select set_config('app.tenant', '7', false)");

      assertThat(value(client, SETTINGS)).isEqualTo(mode == Pgpool.Mode.BALANCED ? "t/f" : "t/t");
    }
  }

  private static Connection open(Tenant front, String query) throws SQLException {
    return DriverManager.getConnection(front.jdbcUrl() + "&socketTimeout=30" + query);
  }

  private static Set<String> pids(Connection client) throws SQLException {
    Set<String> pids = new HashSet<>();
    for (int i = 0; i < 4; i++) {
      pids.add(value(client, "select pg_backend_pid()"));
    }
    return pids;
  }

  private static void run(Connection client, String sql) throws SQLException {
    try (Statement statement = client.createStatement()) {
      statement.execute(sql);
    }
  }

  private static String value(Connection client, String sql) throws SQLException {
    try (PreparedStatement statement = client.prepareStatement(sql);
        ResultSet row = statement.executeQuery()) {
      row.next();
      return row.getString(1);
    }
  }
}
