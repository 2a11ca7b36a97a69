package io.rockpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.AutoSave;

/**
 * A reused connection equals a fresh one. Pools here have one connection, unless a test needs more.
 */
class SessionStateTest {
  private static final PostgresServer SERVER = PostgresServer.shared();

  private static Tenant tenant;

  private static String otherRole;

  @RegisterExtension final Registries registries = new Registries();

  @BeforeAll
  static void createSchema() throws SQLException {
    tenant = SERVER.newTenantWithDatabase();
    otherRole = SERVER.newTenant().user();
    SERVER.execute("grant " + otherRole + " to " + tenant.user());
    try (Connection owner = tenant.open()) {
      execute(
          owner,
          """
          create table item (id serial primary key, name text);
          create schema other; grant usage on schema other to public;
          create function leak() returns text return set_config('app.tenant', '7', false);
          create procedure leaky() language sql as 'select leak()'""");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          set role OTHER | select current_user
          set search_path = other | show search_path
          set time zone 'Asia/Kathmandu' | show time zone
          set application_name = 'mine' | show application_name
          set session characteristics as transaction read only | show transaction_read_only
          update pg_settings set setting = '999' where name = 'work_mem' | show work_mem
          set app.tenant = '7' | select coalesce(current_setting('app.tenant', true), '')
          select set_config('app.tenant', '7', false) | select coalesce(current_setting('app.tenant', true), '')
          select leak() | select coalesce(current_setting('app.tenant', true), '')
          call leaky() | select coalesce(current_setting('app.tenant', true), '')
          create temp table mine (a int) | select to_regclass('mine')
          select 1 into temp mine | select to_regclass('mine')
          select pg_advisory_lock(1) | select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()
          listen news | select count(*) from pg_catalog.pg_listening_channels()
          declare c cursor with hold for select 1 | select count(*) from pg_cursors where is_holdable
          prepare p as select 1 | select count(*) from pg_prepared_statements where from_sql
          begin; insert into item (name) values ('lost') | select count(*) from item where name = 'lost'
          """)
  void nothingThatSqlLeavesReachesTheNextBorrower(String sql, String probe) throws SQLException {
    DataSource pool = pool("");
    String backend = value(pool, "select pg_backend_pid()");
    String fresh = value(pool, probe);
    try (Connection connection = pool.getConnection()) {
      execute(connection, sql.replace("OTHER", otherRole));
    }
    assertThat(value(pool, probe)).isEqualTo(fresh);
    assertThat(value(pool, "select pg_backend_pid()")).isEqualTo(backend);

    try (Connection unpooled = tenant.open()) {
      String before = value(unpooled, probe);
      execute(unpooled, sql.replace("OTHER", otherRole));
      assertThat(value(unpooled, probe)).as("the probe sees the leftover").isNotEqualTo(before);
      execute(unpooled, "rollback; discard all");
    }
  }

  @Test
  void theSeedOfRandomDoesNotReachTheNextBorrower() throws SQLException {
    DataSource pool = pool("");
    for (String seeding : List.of("select setseed(0.5)", "set seed = 0.5")) {
      List<String> draws = new ArrayList<>();
      for (int i = 0; i < 2; i++) {
        try (Connection connection = pool.getConnection()) {
          execute(connection, "set work_mem = '5MB'");
          execute(connection, seeding);
        }
        draws.add(value(pool, "select random()"));
      }
      assertThat(draws).as(seeding).doesNotHaveDuplicates();
    }
  }

  @Test
  void locksAreFreeWhenCloseReturns() throws SQLException {
    DataSource pool = pool("");
    try (Connection rival = tenant.open()) {
      try (Connection connection = pool.getConnection()) {
        execute(connection, "begin; select pg_advisory_lock(42); lock table item");
        assertThat(value(rival, "select pg_try_advisory_xact_lock(42)")).isEqualTo("f");
      }
      assertThat(value(rival, "select pg_try_advisory_xact_lock(42)")).isEqualTo("t");
      execute(rival, "begin; lock table item nowait; commit");
    }
  }

  @Test
  void queuedNotificationsAreDropped() throws SQLException {
    DataSource pool = pool("");
    try (Connection connection = pool.getConnection()) {
      execute(connection, "listen news");
      execute(connection, "notify news, 'secret'");
    }
    try (Connection connection = pool.getConnection()) {
      assertThat(connection.unwrap(PGConnection.class).getNotifications()).isEmpty();
    }
  }

  @Test
  void whatTheTargetAndItsLoginConfiguredSurvives() throws SQLException {
    Tenant login = SERVER.newTenant();
    SERVER.execute(
        "grant %2$s to %1$s; alter role %1$s set role = %2$s; alter role %1$s set lock_timeout = 77"
            .formatted(login.user(), otherRole));
    DataSource pool =
        pool(
            SessionReset.AUTO,
            login.jdbcUrl()
                + "&currentSchema=other&ApplicationName=shop&options=-c%20work_mem%3D777"
                + "&readOnly=true&readOnlyMode=always");
    String settings =
        """
        select concat_ws(' ', current_user, current_setting('search_path'),
          current_setting('application_name'), current_setting('work_mem'),
          current_setting('lock_timeout'), current_setting('transaction_read_only'), pg_backend_pid())
        """;
    String fresh = value(pool, settings);
    assertThat(fresh).startsWith(otherRole + " other shop 777kB 77ms on ");

    try (Connection connection = pool.getConnection()) {
      connection.setReadOnly(false);
      execute(connection, "set role none; set search_path = a; set application_name = b");
    }
    assertThat(value(pool, settings)).isEqualTo(fresh);
    value(pool, "select set_config('work_mem', '999', false)");
    assertThat(value(pool, settings)).isEqualTo(fresh);
  }

  @ParameterizedTest
  @EnumSource(SessionReset.class)
  void aTargetThatIsReadOnlyByItsOptionsStaysSo(SessionReset mode) throws SQLException {
    DataSource pool =
        pool(
            mode,
            tenant.jdbcUrl()
                + "&readOnlyMode=always&options=-c%20default_transaction_read_only%3Don");
    try (Connection connection = pool.getConnection()) {
      connection.setReadOnly(true); // Undoing this makes the driver send READ WRITE.
    }
    assertThat(value(pool, "show transaction_read_only")).isEqualTo("on");
  }

  @ParameterizedTest
  @EnumSource(SessionReset.class)
  void attributesAreRestoredAndUnfinishedWorkIsRolledBack(SessionReset mode) throws SQLException {
    DataSource pool = pool(mode, tenant.jdbcUrl());
    List<Object> fresh = attributes(pool);
    try (Connection connection = pool.getConnection()) {
      connection.setSchema("other");
      connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      connection.setClientInfo("ApplicationName", "mine");
      connection.setAutoCommit(false);
      execute(connection, "insert into public.item (name) values ('unfinished')");
    }
    assertThat(attributes(pool)).isEqualTo(fresh);
    assertThat(value(pool, "select count(*) from item where name = 'unfinished'")).isEqualTo("0");

    Map<String, Class<?>> kept;
    try (Connection connection = pool.getConnection()) {
      connection.setHoldability(ResultSet.HOLD_CURSORS_OVER_COMMIT);
      connection.setNetworkTimeout(Runnable::run, 12_345);
      kept = connection.getTypeMap();
    }
    kept.put("item", String.class);
    assertThat(attributes(pool)).isEqualTo(fresh);

    try (Connection connection = pool.getConnection()) {
      connection.setReadOnly(true);
      connection.setClientInfo("Unknown", "adds a warning");
      assertThat((Throwable) connection.getWarnings()).isNotNull();
    }
    assertThat(attributes(pool)).isEqualTo(fresh);
  }

  @Test
  void whatIsDoneThroughUnwrapIsUndone() throws SQLException {
    DataSource pool = pool("");
    List<Object> fresh = attributes(pool);
    try (Connection connection = pool.getConnection()) {
      PGConnection raw = connection.unwrap(PGConnection.class);
      raw.setPrepareThreshold(1);
      raw.setDefaultFetchSize(7);
      raw.setAutosave(AutoSave.ALWAYS);
      execute((Connection) raw, "set search_path = other");
      ((Connection) raw).setAutoCommit(false);
    }
    assertThat(attributes(pool)).isEqualTo(fresh);
    try (Connection connection = pool.getConnection()) {
      PGConnection raw = connection.unwrap(PGConnection.class);
      assertThat(List.of(raw.getPrepareThreshold(), raw.getDefaultFetchSize(), raw.getAutosave()))
          .isEqualTo(List.of(5, 0, AutoSave.NEVER));
    }
  }

  @Test
  void neverLeavesSessionStateAlone() throws SQLException {
    DataSource pool = pool(SessionReset.NEVER, tenant.jdbcUrl());
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      execute(connection, "set search_path = other; commit");
    }
    assertThat(value(pool, "show search_path")).isEqualTo("other");
  }

  @Test
  void alwaysClearsWhatHarmlessSqlLeaves() throws SQLException {
    DataSource pool = pool(SessionReset.ALWAYS, tenant.jdbcUrl());
    value(pool, "select nextval('item_id_seq')");
    assertThatThrownBy(() -> value(pool, "select lastval()"))
        .hasFieldOrPropertyWithValue("SQLState", "55000");
  }

  @Test
  void harmlessRequestsCostNoExtraRoundTrip() throws SQLException {
    try (Relay relay = Relay.to(SERVER)) {
      DataSource pool = pool(SessionReset.AUTO, tenant.via(relay).jdbcUrl());

      String read = "select count(*) from item where lower(name) = 'kelp'";
      for (int i = 0; i < 40; i++) {
        readInATransaction(pool, read);
      }

      long start = relay.roundTrips();
      value(pool, read);
      readInATransaction(pool, read);
      assertThat(relay.roundTrips() - start).isEqualTo(4);

      value(pool, "select leak()");
      value(pool, read);
      assertThat(relay.roundTrips() - start).as("a light reset takes none").isEqualTo(6);

      value(pool, "select set_config('work_mem', '999', false)");
      assertThat(relay.roundTrips() - start).as("a full reset takes one").isEqualTo(8);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "&preferQueryMode=simple", "&autosave=always&cleanupSavepoints=true"})
  void preparedStatementsWorkAcrossResets(String parameters) throws SQLException {
    DataSource pool = pool("&prepareThreshold=1" + parameters);
    String backend = value(pool, "select pg_backend_pid()");
    for (int i = 0; i < 3; i++) {
      try (Connection connection = pool.getConnection()) {
        connection.setAutoCommit(false);
        try (PreparedStatement statement = connection.prepareStatement("select leak()")) {
          assertThat(statement.execute()).isTrue();
        }
      }
    }
    assertThat(value(pool, "select pg_backend_pid()")).isEqualTo(backend);
  }

  @Test
  void aFailedResetDiscardsTheConnection() throws SQLException {
    try (Connection rival = SERVER.admin(tenant.database())) {
      assertDiscarded(
          pool(""),
          connection -> {
            // The reset has to drop this table, and cannot get its lock.
            execute(connection, "create temp table held (a int)");
            String schema = value(connection, "select pg_my_temp_schema()::regnamespace");
            execute(rival, "begin; lock table " + schema + ".held");
            execute(connection, "set statement_timeout = 20");
          });
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"copy item from stdin", "copy (select generate_series(1, 99999)) to stdout"})
  void anUnfinishedCopyDiscardsTheConnection(String copy) throws SQLException {
    assertDiscarded(
        pool(""),
        connection ->
            connection.unwrap(BaseConnection.class).getQueryExecutor().startCopy(copy, true));
  }

  @Test
  void aThreadLeftInsideTheDriverDiscardsTheConnection() throws SQLException {
    assertDiscarded(
        pool(""),
        connection -> {
          PGConnection raw = connection.unwrap(PGConnection.class);
          Thread listener = new Thread(new FutureTask<>(() -> raw.getNotifications(10_000)));
          listener.start();
          await()
              .pollInterval(Duration.ofMillis(5))
              .until(() -> Arrays.toString(listener.getStackTrace()).contains("PGStream"));
        });
  }

  @Test
  void aFrozenSocketDiscardsTheConnection() throws SQLException {
    try (Relay relay = Relay.to(SERVER)) {
      assertDiscarded(
          pool(SessionReset.AUTO, tenant.via(relay).jdbcUrl()),
          connection -> {
            execute(connection, "set app.tenant = '7'");
            relay.freeze();
          });
    }
  }

  @Test
  void aRefusedWriteRetiresEveryConnectionOfAPoolThatCouldWrite() throws SQLException {
    Tenant login = SERVER.newTenant();
    DataSource pool = registries.build().dataSource(login.url());
    Connection older = pool.getConnection();
    SERVER.execute("alter role " + login.user() + " set default_transaction_read_only = on");
    try (Connection newer = pool.getConnection()) {
      older.close();
      assertThat(SERVER.sessions(login)).isEqualTo(2);
      assertThatThrownBy(() -> execute(newer, "create table t (a int)"))
          .hasFieldOrPropertyWithValue("SQLState", "25006");
    }
    await().pollInterval(Duration.ofMillis(5)).until(() -> SERVER.sessions(login) == 0);
  }

  private static void readInATransaction(DataSource pool, String sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      value(connection, "select set_config('app.tenant', '7', true)");
      value(connection, sql);
      connection.commit();
    }
  }

  private interface Borrower {
    void use(Connection connection) throws SQLException;
  }

  /** The pool's only slot must be free for a new backend. */
  private static void assertDiscarded(DataSource pool, Borrower borrower) throws SQLException {
    Connection connection = pool.getConnection();
    String backend = value(connection, "select pg_backend_pid()");
    borrower.use(connection);
    long start = System.nanoTime();
    connection.close();
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(2));
    assertThat(value(pool, "select pg_backend_pid()")).isNotEqualTo(backend);
  }

  private DataSource pool(String parameters) throws SQLException {
    return pool(SessionReset.AUTO, tenant.jdbcUrl() + parameters);
  }

  private DataSource pool(SessionReset mode, String url) throws SQLException {
    return registries
        .build(
            builder -> builder.poolSize(1).sessionReset(mode).trustedParameters("preferQueryMode"))
        .dataSource(url);
  }

  private static List<Object> attributes(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return Arrays.asList(
          connection.getWarnings(),
          connection.getAutoCommit(),
          connection.isReadOnly(),
          connection.getTransactionIsolation(),
          connection.getSchema(),
          connection.getHoldability(),
          connection.getNetworkTimeout(),
          Map.copyOf(connection.getTypeMap()),
          connection.getClientInfo(),
          value(connection, "select pg_backend_pid()"));
    }
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static String value(DataSource pool, String sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return value(connection, sql);
    }
  }

  private static String value(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getString(1);
    }
  }
}
