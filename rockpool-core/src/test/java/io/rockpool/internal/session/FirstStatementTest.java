package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rockpool.ConnectionString;
import io.rockpool.testkit.Relay;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A switch travels with a borrower's first statement, and holds whatever becomes of that. */
class FirstStatementTest extends Borrowers {
  private static final String WHO = "select v from t";
  private static final String FAILING = "select 1 / (n - n) from t";
  private static final String WAITING = "select v from t, locked";

  private static final String SCHEMAS = "currentSchema=@,public";
  private static final String ROWS = "options=-c%20app.tenant%3D@";

  private DataSource a;
  private DataSource b;

  @BeforeEach
  void tables() throws SQLException {
    outside(
        """
        create schema a; create schema b;
        create table a.t as select 'a' v, 1 n; create table b.t as select 'b' v, 1 n;
        create table public.t as table a.t union table b.t;
        alter table public.t enable row level security, force row level security;
        create policy p on public.t using (v = current_setting('app.tenant'));
        create table public.locked ();
        create table public.seen (v text);
        create procedure public.undo() language plpgsql as
          'begin rollback; insert into seen select v from t; end'""");
  }

  /** Has two tenants take turns on one backend until their statements are prepared. */
  private void share(String settings) throws SQLException {
    pools = registries.build(it -> it.maxConnections(1));
    a = pools.dataSource(ConnectionString.parse(url(settings, "a")));
    b = pools.dataSource(ConnectionString.parse(url(settings, "b")));
    for (int i = 0; i < WARM; i++) {
      for (String sql : new String[] {WAITING, "select n from t", WHO}) {
        request(a, sql);
        request(b, sql);
      }
      registries.skip(Duration.ofMillis(20));
    }
  }

  private String url(String settings, String name) {
    return tenant.jdbcUrl() + "&" + settings.replace("@", name);
  }

  @ParameterizedTest
  @ValueSource(strings = {SCHEMAS, ROWS, ROWS + "&autosave=always"})
  void theTenantHoldsHoweverTheFirstStatementEnds(String settings) throws SQLException {
    share(settings);
    for (Named<Borrower> beginning : beginnings()) {
      for (boolean returned : new boolean[] {false, true}) {
        assertThat(request(b, WHO)).isEqualTo("b");
        assertThat(request(b, WHO)).isEqualTo("b");
        try (Connection connection = a.getConnection()) {
          var unused = catchThrowable(() -> beginning.getPayload().use(connection));
          if (!returned) {
            assertThat(run(connection, WHO)).as(beginning.getName()).isEqualTo("a");
          }
        }
        assertThat(request(a, WHO)).as(beginning.getName()).isEqualTo("a");
      }
    }
    assertThat(request(a, "select distinct v from seen")).isEqualTo("a");
  }

  @ParameterizedTest
  @ValueSource(strings = {SCHEMAS, ROWS, ROWS + "&autosave=always"})
  void aSwitchTakesNoRoundTripOfItsOwn(String settings) throws SQLException {
    try (Relay relay = Relay.to(SERVER)) {
      tenant = tenant.via(relay);
      share(settings);
      long before = relay.roundTrips();

      assertThat(request(a, WHO) + request(b, WHO)).isEqualTo("ab");

      assertThat(relay.roundTrips() - before).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"&autosave=always", "&autosave=always&cleanupSavepoints=true"})
  void theTenantHoldsWhenTheDriverRollsBackToItsSavepoint(String autosave) throws SQLException {
    share(ROWS + autosave);
    for (String failing : List.of(FAILING, "reset all; select 1 / 0")) {
      assertThat(request(b, WHO)).isEqualTo("b");
      try (Connection connection = a.getConnection()) {
        connection.setAutoCommit(false);
        fails("22012", () -> run(connection, failing));
        assertThat(run(connection, WHO)).as(failing).isEqualTo("a");
      }
    }
  }

  @Test
  void inSimpleQueryModeAResetTravelsWithTheFirstStatementToo() throws SQLException {
    pools = registries.build(it -> it.maxConnections(1).trustedParameters("preferQueryMode"));
    try (Relay relay = Relay.to(SERVER)) {
      tenant = tenant.via(relay);
      pool = pools.dataSource(url(ROWS + "&preferQueryMode=simple", "a"));
      warm(WHO);
      for (String first : List.of(WHO, FAILING, "select (", "rollback", "begin; rollback")) {
        long before = relay.roundTrips();
        request("set app.tenant = 'b'");
        borrow(
            connection -> {
              var unused = catchThrowable(() -> run(connection, first));
              assertThat(relay.roundTrips() - before).as(first).isEqualTo(2);
              assertThat(run(connection, WHO)).as(first).isEqualTo("a");
            });
      }
      assertThat(request(pools.dataSource(url(ROWS + "&preferQueryMode=simple", "b")), WHO))
          .isEqualTo("b");
    }
  }

  @Test
  void anErrorDoesNotShowTheLastTenantsApplicationName() throws SQLException {
    share(SCHEMAS + "&ApplicationName=@");
    fails("22012", () -> request(a, FAILING));
    // The housekeeper sends what is owed, and the answer with a's name stays unread.
    registries.sweep();

    try (Connection connection = b.getConnection()) {
      fails("22012", () -> run(connection, FAILING));

      assertThat(connection.getClientInfo("ApplicationName")).isEqualTo("b");
    }
  }

  private List<Named<Borrower>> beginnings() {
    List<Named<Borrower>> all = new ArrayList<>();
    for (String sql :
        List.of(
            FAILING,
            "select from missing",
            "select (",
            "rollback",
            "/* select */ abort",
            "select 1; rollback",
            "select 1; " + FAILING,
            "call undo()",
            "do 'begin rollback; insert into seen select v from t; end'")) {
      all.add(Named.of(sql, connection -> run(connection, sql)));
    }
    all.add(Named.of("begin", this::beginAndRollBack));
    all.add(Named.of("a query that was only prepared", this::prepareAndRollBack));
    all.add(Named.of("a transaction", this::rollBackTransaction));
    all.add(Named.of("a batch", this::failBatch));
    all.add(Named.of("a cancel", this::cancel));
    return all;
  }

  private void beginAndRollBack(Connection connection) throws SQLException {
    run(connection, "begin");
    run(connection, "rollback");
  }

  private void prepareAndRollBack(Connection connection) throws SQLException {
    connection.prepareStatement(WHO).close();
    run(connection, "rollback");
  }

  private void rollBackTransaction(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    run(connection, WHO);
    connection.rollback();
  }

  private void failBatch(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.addBatch(FAILING);
      statement.addBatch("insert into seen select v from t");
      statement.executeBatch();
    }
  }

  private void cancel(Connection connection) throws SQLException {
    try (Connection locker = tenant.open();
        PreparedStatement statement = connection.prepareStatement(WAITING)) {
      locker.setAutoCommit(false);
      run(locker, "lock locked");
      statement.setQueryTimeout(1);
      statement.execute();
    }
  }
}
