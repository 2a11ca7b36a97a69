package io.rockpool.isolation;

import static io.rockpool.Support.eventually;
import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_REPEATABLE_READ;
import static java.sql.Connection.TRANSACTION_SERIALIZABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.testkit.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A read-only transaction ends without a wait, unless its commit has something to tell or do. */
class ReadOnlyCommitTest extends Neighbours {
  private static final String READ = "select id from item";
  private static final String WRITE = "update item set id = id";
  private static final String LEVEL = "select current_setting('transaction_isolation') from item";
  private static final Duration ONE_WAY = Duration.ofMillis(10);
  private static final int COUNTED = 60;

  @AutoClose private final Relay relay = Relay.to(SERVER);
  private final String url = LOGIN.via(relay).jdbcUrl();

  @BeforeEach
  void createItem() throws SQLException {
    outside("create table item as select 1 as id");
  }

  /** The calls of Spring's transaction manager. A null isolation leaves the level alone. */
  private static Request transactional(boolean readOnly, Integer isolation, String sql) {
    return connection -> {
      if (readOnly) {
        connection.setReadOnly(true);
      }
      int before = isolation == null ? 0 : connection.getTransactionIsolation();
      boolean changes = isolation != null && before != isolation;
      if (changes) {
        connection.setTransactionIsolation(isolation);
      }
      String answer = transaction(sql).on(connection);
      if (changes) {
        connection.setTransactionIsolation(before);
      }
      if (readOnly) {
        connection.setReadOnly(false);
      }
      return answer;
    };
  }

  /** Rounded, as a survey or a commit that went by itself adds one now and then. */
  private long roundTripsPerRequest(List<String> targets, Request request) throws SQLException {
    warm(targets, request);
    long before = relay.roundTrips();
    rounds(COUNTED / targets.size(), targets, request, Duration.ZERO);
    return Math.round((relay.roundTrips() - before) / (double) COUNTED);
  }

  /** Borrows a connection on which read-only transactions are routine. */
  private Connection borrowReadOnly(String target) throws SQLException {
    warm(List.of(target), transactional(true, null, READ));
    Connection connection = borrow(target);
    connection.setReadOnly(true);
    connection.setAutoCommit(false);
    return connection;
  }

  private void assertCommitWaits(Connection connection) {
    assertWaits(connection::commit);
  }

  /** No answer can pass the relay sooner than its delay, however fast or busy the machine is. */
  private void assertWaits(ThrowingCallable commit) {
    relay.delay(ONE_WAY);
    long start = System.nanoTime();
    assertThatCode(commit).doesNotThrowAnyException();
    Duration took = Duration.ofNanos(System.nanoTime() - start);
    relay.delay(Duration.ZERO);
    assertThat(took).as("the commit's time").isGreaterThanOrEqualTo(ONE_WAY.multipliedBy(2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant=same", "app.tenant=@", "search_path=@,public"})
  void aReadOnlyTransactionOfOneQueryTakesOneRoundTrip(String setting) throws SQLException {
    List<String> targets =
        NAMES.stream().map(name -> url + options(setting.replace("@", name))).toList();

    assertThat(roundTripsPerRequest(targets, transactional(true, null, READ))).isEqualTo(1);
    assertThat(roundTripsPerRequest(targets, transactional(false, null, WRITE))).isEqualTo(2);
  }

  @Test
  void closingStatementsBeforeATransactionAddsNoRoundTrip() throws SQLException {
    pools =
        registries.build(
            it ->
                it.maxConnections(1)
                    .trustedParameters("preparedStatementCacheQueries", "prepareThreshold"));
    // Each schema's statement pushes another's off the shelves.
    String small = url + "&preparedStatementCacheQueries=1&prepareThreshold=1";
    List<String> targets =
        IntStream.range(0, 12).mapToObj(i -> small + options("search_path=s" + i)).toList();
    Request read = transactional(true, null, "select id from public.item");

    assertThat(roundTripsPerRequest(targets, read)).isEqualTo(1);
  }

  @Test
  void aPolicyWithAHelperAddsNoRoundTrip() throws SQLException {
    outside(
        NOTES
            + """
            create function me() returns text stable language plpgsql
              as $$ begin return current_setting('app.tenant'); end $$;
            alter policy own on note using (owner = me())""");
    List<String> targets = NAMES.stream().map(name -> url + options("app.tenant=" + name)).toList();

    assertThat(roundTripsPerRequest(targets, transactional(true, null, "select owner from note")))
        .isEqualTo(1);
  }

  @Test
  void aCallOfAFunctionThatOnlyReadsAddsNoRoundTrip() throws SQLException {
    outside("create function twice(int, int) returns int stable return $1 * $2");

    assertThat(roundTripsPerRequest(List.of(url), transactional(true, null, "select twice(2, 3)")))
        .isEqualTo(1);
  }

  @Test
  void theCommitAndTheReturnNeedNoAnswer() throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      connection.setNetworkTimeout(Runnable::run, 1000);
      run(connection, READ);
      relay.freeze();
      connection.commit();
      connection.setAutoCommit(true);
      connection.setReadOnly(false);
    } finally {
      relay.thaw();
    }

    assertThat(pooled(url, sql(WRITE, READ))).isEqualTo("1");
    assertThat(relay.accepted()).as("logins").isEqualTo(1);
  }

  @ParameterizedTest(name = "the borrower keeps the connection: {0}")
  @ValueSource(booleans = {true, false})
  void locksAndSnapshotGoWithoutAnotherCall(boolean keeps) throws SQLException {
    try (Connection connection =
        borrowReadOnly(url + options("default_transaction_isolation=repeatable\\ read"))) {
      String holds =
          """
          select state, backend_xmin is not null,
            exists (select from pg_locks l where l.pid = a.pid and relation = 'item'::regclass)
          from pg_stat_activity a where pid ="""
              + run(connection, "select pg_backend_pid() from item");
      assertThat(observe(holds)).isEqualTo("idle in transaction|t|t");

      connection.commit();
      if (!keeps) {
        connection.close();
      }

      eventually(() -> assertThat(observe(holds)).isEqualTo("idle|f|f"));
    }
  }

  @Test
  void theNextTransactionIsANewOne() throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      connection.setTransactionIsolation(TRANSACTION_REPEATABLE_READ);
      for (int id = 1; id <= 10; id++) {
        String fromTheStart = "select id, coalesce(current_setting('app.x', true), '') from item";
        assertThat(run(connection, fromTheStart)).isEqualTo(id + "|");
        run(connection, "select set_config('app.x', 'local', true)");
        outside("update item set id = id + 1");
        connection.commit();
      }
    }
  }

  @ParameterizedTest(name = "in auto-commit mode: {0}")
  @ValueSource(booleans = {true, false})
  void aWriteRightAfterTheCommitIsAcceptedAndKept(boolean autoCommit) throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      run(connection, READ);
      connection.commit();
      connection.setReadOnly(false);
      connection.setAutoCommit(autoCommit);

      run(connection, "update item set id = 2");

      if (!autoCommit) {
        assertThat(observe(READ)).isEqualTo("1");
        assertCommitWaits(connection);
      }
      assertThat(observe(READ)).isEqualTo("2");
    }
  }

  @Test
  void aRollbackOrAnErrorRightAfterTheCommitDoesNotUndoIt() throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      run(connection, "select set_config('app.x', 'committed', false)");
      connection.commit();
      connection.rollback();
      run(connection, "select set_config('app.y', 'too', false)");
      connection.commit();
      assertThatThrownBy(() -> run(connection, "not sql")).isInstanceOf(SQLException.class);
      connection.rollback();

      assertThat(run(connection, "select current_setting('app.x'), current_setting('app.y')"))
          .isEqualTo("committed|too");
    }
  }

  @Test
  void aCommitWaitsUnderSerializableBySetter() throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      connection.setTransactionIsolation(TRANSACTION_SERIALIZABLE);
      for (int i = 0; i < 2; i++) {
        assertThat(run(connection, LEVEL)).isEqualTo("serializable");
        assertCommitWaits(connection);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "set transaction isolation level serializable",
        "set local transaction_isolation = 'serializable'",
        "begin isolation level serializable"
      })
  void aCommitWaitsUnderSerializableBySql(String sql) throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      assertThat(sql(sql, LEVEL).on(connection)).isEqualTo("serializable");

      assertCommitWaits(connection);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "set session characteristics as transaction isolation level serializable",
        "set default_transaction_isolation = serializable",
        "select set_config('default_transaction_isolation', 'serializable', false)",
        "select be_strict()"
      })
  void aCommitWaitsUnderSerializableByAnEarlierTransactionsSql(String sql) throws SQLException {
    outside(
        """
        create function be_strict() returns void language plpgsql
          as 'begin set default_transaction_isolation = serializable; end'""");
    try (Connection connection = borrowReadOnly(url)) {
      run(connection, sql);
      connection.commit();
      assertThat(run(connection, LEVEL)).isEqualTo("serializable");

      assertCommitWaits(connection);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"string", "role", "database"})
  void aCommitWaitsUnderSerializableByDefault(String source) throws SQLException {
    String setting = "default_transaction_isolation=serializable";
    if (!source.equals("string")) {
      String name = source.equals("role") ? LOGIN.user() : LOGIN.database();
      asSuperuser("alter %s %s set %s".formatted(source, name, setting));
    }
    try (Connection connection =
        borrowReadOnly(source.equals("string") ? url + options(setting) : url)) {
      assertThat(run(connection, LEVEL)).isEqualTo("serializable");

      assertCommitWaits(connection);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "notify news",
        "select pg_notify('news', 'x')",
        "select 1; notify news",
        "listen news",
        "lock item in share mode",
        "select pg_advisory_xact_lock(18)",
        "select pg_try_advisory_xact_lock_shared(18)",
        "set transaction read write; update item set id = 2",
        "set local transaction_read_only = off; update item set id = 2",
        "commit; begin; update item set id = 2",
        "declare held cursor with hold for select id from item"
      })
  void aCommitWaitsAfterSqlThatGivesItSomethingToDo(String sql) throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      sql(sql, READ).on(connection);

      assertCommitWaits(connection);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          volatile | perform pg_notify('news', 'x')    | select act()
          volatile | notify news                       | select act()
          stable   | perform pg_notify('news', 'x')    | select act()
          stable   | perform pg_notify('news', 'x')    | select * from acting
          volatile | lock item in share mode           | select act()
          stable   | perform pg_advisory_xact_lock(18) | select * from acting
          """)
  void aCommitWaitsAfterAFunctionThatNotifiesOrLocks(String kind, String action, String sql)
      throws SQLException {
    outside(
        """
        create function act() returns int %s language plpgsql as $$ begin %s; return 1; end $$;
        create view acting as select act()"""
            .formatted(kind, action));
    try (Connection connection = borrowReadOnly(url)) {
      run(connection, sql);

      assertCommitWaits(connection);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into scratch values (1)",
        "with put as (insert into scratch values (1) returning id) select id from put",
        "select put()"
      })
  void aCommitWaitsAfterAWriteToATemporaryTable(String sql) throws SQLException {
    outside(
        """
        create function put() returns void language plpgsql
          as 'begin insert into scratch values (1); end'""");
    warm(List.of(url), transactional(true, null, READ));
    try (Connection connection = borrow(url)) {
      run(connection, "create temp table scratch (id int unique deferrable initially deferred)");
      connection.setReadOnly(true);
      connection.setAutoCommit(false);
      run(connection, sql);
      assertCommitWaits(connection);

      run(connection, sql);
      assertThatThrownBy(connection::commit).hasFieldOrPropertyWithValue("SQLState", "23505");
    }
  }

  @Test
  void aCommitWaitsInAFailedTransaction() throws SQLException {
    try (Connection connection = borrowReadOnly(url)) {
      assertThatThrownBy(() -> run(connection, "select 1 / (id - 1) from item"))
          .hasFieldOrPropertyWithValue("SQLState", "22012");

      assertWaits(
          () ->
              assertThatThrownBy(connection::commit)
                  .hasFieldOrPropertyWithValue("SQLState", "25P02"));
      assertThat(run(connection, READ)).isEqualTo("1");
    }
  }

  @Test
  void aCommitWaitsWhereTheDriverIgnoresReadOnly() throws SQLException {
    outside("create function put() returns void language sql as 'update item set id = 2'");
    try (Connection connection = borrowReadOnly(url + "&readOnlyMode=ignore")) {
      run(connection, "select put()");

      assertCommitWaits(connection);
      assertThat(observe(READ)).isEqualTo("2");
    }
  }

  @ParameterizedTest(name = "read-only {0}, level {1}: {2}")
  @CsvSource({
    "true, " + TRANSACTION_READ_COMMITTED + ", 1",
    "true, " + TRANSACTION_REPEATABLE_READ + ", 1",
    "true, " + TRANSACTION_SERIALIZABLE + ", 2",
    "false, " + TRANSACTION_REPEATABLE_READ + ", 2",
    "false, " + TRANSACTION_SERIALIZABLE + ", 2"
  })
  void anIsolationLevelCostsNoRoundTrip(boolean readOnly, int level, int roundTrips)
      throws SQLException {
    assertThat(roundTripsPerRequest(List.of(url), transactional(readOnly, level, LEVEL)))
        .isEqualTo(roundTrips);
  }

  @Test
  void anIsolationLevelCostsNoPreparedStatement() throws SQLException {
    ServerLog.turnOn();
    Request request = transactional(false, TRANSACTION_REPEATABLE_READ, WRITE);
    warm(rowTenants(), request);
    ServerLog log = ServerLog.fromNow();

    rounds(3, rowTenants(), request, Duration.ZERO);

    log.assertKept(WRITE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"read\\ committed", "serializable"})
  void anIsolationLevelHoldsForAsLongAsWithTheBareDriver(String byDefault) throws SQLException {
    Request request =
        connection ->
            String.join(
                ", ",
                connection.getTransactionIsolation() + " " + run(connection, LEVEL),
                transactional(true, TRANSACTION_REPEATABLE_READ, LEVEL).on(connection),
                transaction(LEVEL).on(connection),
                leaveAtRepeatableRead(connection));

    assertAnswersAsFresh(List.of(target("default_transaction_isolation=" + byDefault)), request);
  }

  private static String leaveAtRepeatableRead(Connection connection) throws SQLException {
    connection.setTransactionIsolation(TRANSACTION_REPEATABLE_READ);
    return run(connection, LEVEL) + " " + connection.getTransactionIsolation();
  }
}
