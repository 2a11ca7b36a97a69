package io.rockpool.internal.session;

import static io.rockpool.internal.session.Session.Outcome.BROKEN;
import static io.rockpool.internal.session.Session.Outcome.DEMOTED;
import static io.rockpool.internal.session.Session.Outcome.KEPT;
import static io.rockpool.internal.session.Session.Outcome.RESET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.internal.pgjdbc.DriverConnection;
import io.rockpool.internal.session.Session.Mode;
import io.rockpool.internal.session.Session.Outcome;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The catalog's schedule and findings, and demotion, where a test must see clock and outcome. */
class SessionTest {
  private static final String TRIGGER =
      "create trigger t after insert on item for each row execute function leaky()";
  private static final String INSERT = "insert into item (id) values (1)";

  /** Private, because findings cover a whole database and a demotion the whole server. */
  private static PostgresServer server;

  private static Tenant tenant;

  private final Verdicts verdicts = new Verdicts();
  private final Catalog catalog = new Catalog();
  private final List<Connection> opened = new ArrayList<>();
  private long now = -Duration.ofSeconds(30).toNanos();

  @BeforeAll
  static void start() {
    server = PostgresServer.builder().start();
    tenant = server.newTenant();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @AfterEach
  void close() throws SQLException {
    for (Connection connection : opened) {
      connection.close();
    }
  }

  @Test
  void catalogIsReadAtTheFirstWriteAndThenEveryMinute() throws SQLException {
    schema("");
    try (Relay relay = Relay.to(server)) {
      Session session = open(tenant.via(relay), "", Mode.AUTO, catalog);
      long start = relay.roundTrips();
      assertThat(request(session, "select * from item")).isEqualTo(KEPT);
      assertThat(relay.roundTrips() - start).isEqualTo(1);
      assertThat(request(session, INSERT)).isEqualTo(KEPT);
      assertThat(relay.roundTrips() - start).isEqualTo(4); // The lookup takes two here.

      asOwner(TRIGGER);
      now += Duration.ofSeconds(59).toNanos();
      assertThat(request(session, "delete from item")).isEqualTo(KEPT);
      assertThat(relay.roundTrips() - start).isEqualTo(5);
      now += Duration.ofSeconds(1).toNanos();
      assertThat(request(session, INSERT)).isEqualTo(RESET);
      assertThat(leaked(session)).isFalse();
    }
  }

  @Test
  void ddlThroughAnotherPoolIsNoticedEvenBeforeItsConnectionReturns() throws SQLException {
    schema("");
    Session app = open("");
    Session migration = open(tenant, "", Mode.NEVER, new Catalog());
    assertThat(request(app, INSERT)).isEqualTo(KEPT);

    run(migration, TRIGGER);
    assertThat(request(app, INSERT)).isEqualTo(RESET);
    returnToPool(migration);
    assertThat(request(app, INSERT)).isEqualTo(RESET);

    run(app, INSERT);
    run(migration, "drop trigger t on item");
    migration.driver().jdbc().close();
    assertThat(returnToPool(app)).as("the trigger fired before it was dropped").isEqualTo(RESET);
    request(app, INSERT);
    assertThat(request(app, INSERT)).isEqualTo(KEPT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        TRIGGER,
        "create constraint trigger t after insert on item initially deferred for each row"
            + " execute function leaky()",
        "create trigger t before insert on item for each row when (leak() > 0)"
            + " execute function plain()",
        "alter table item add n int default leak()",
        "alter table item add s text default set_config('app.x', 'leaked', false)",
        "alter table item add check (leak() > 0)",
        "create domain d as int check (leak() > 0); alter table item add n d",
        "create domain d as int default leak(); alter table item add n d",
        "create rule r as on insert to item do also select leak()",
        "drop table item; create table item (id int) partition by list (id);"
            + " create table part partition of item default;"
            + " create trigger t after insert on part for each row execute function leaky()"
      })
  void writesResetWhereTheSchemaCanSetState(String ddl) throws SQLException {
    schema(ddl);
    Session session = open("");
    run(session, INSERT);
    assertThat(leaked(session)).isTrue();
    assertThat(returnToPool(session)).isEqualTo(RESET);
    assertThat(leaked(session)).isFalse();
    assertThat(request(session, "select * from item")).isEqualTo(KEPT);
  }

  @Test
  void writesResetWhereACascadeReachesATrigger() throws SQLException {
    schema(
        """
        alter table item add primary key (id); insert into item values (1);
        create table child as select 1 as id;
        alter table child add foreign key (id) references item on delete cascade;
        create trigger t after delete on child for each row execute function leaky()""");
    Session session = open("");
    assertThat(request(session, "delete from item")).isEqualTo(RESET);
    assertThat(leaked(session)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "&preferQueryMode=simple", "&autosave=always&prepareThreshold=-1"})
  void writesToAnOrdinarySchemaSkipTheReset(String parameters) throws SQLException {
    schema(
        """
        alter table item add k serial primary key, add parent int references item on delete cascade,
          add u uuid default gen_random_uuid(), add at timestamptz default now(),
          add check (length(id::text) > 0);
        create trigger t before insert on item for each row execute function plain();
        create view v as select leak()""");
    Session session = open(parameters);
    assertThat(request(session, INSERT)).isEqualTo(KEPT);
    assertThat(request(session, "begin; select leak()")).isEqualTo(RESET);
    assertThat(request(session, "begin; " + INSERT)).isEqualTo(KEPT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          create function lower(int) returns int return leak() | select lower(1)
          create function total(item) returns int return leak() | select i.TOTAL from item i
          create function f(int, int) returns int return leak(); create operator ### (function = f, leftarg = int, rightarg = int) | select 1 ### 2
          create type pair as (a int); create function f(int) returns pair return row(leak())::pair; create cast (int as pair) with function f | select 1::pair
          create domain positive as int check (leak() > 0) | select 1::positive
          """)
  void disguisedCallsResetOnceTheCatalogIsKnown(String ddl, String query) throws SQLException {
    schema(INSERT);
    Session session = open("");
    request(session, ddl);
    run(session, query);
    assertThat(leaked(session)).isTrue();
    assertThat(returnToPool(session)).isEqualTo(RESET);
    assertThat(leaked(session)).isFalse();
    assertThat(request(session, "select id from item")).isEqualTo(KEPT);
  }

  @Test
  void writesResetWhereTheCatalogIsUnreadable() throws SQLException {
    schema("");
    server.execute("revoke select on pg_trigger from public");
    try {
      assertThat(request(open(""), INSERT)).isEqualTo(RESET);
    } finally {
      server.execute("grant select on pg_trigger to public");
    }
  }

  @Test
  void aViewThatChangesAReportedSettingIsCaught() throws SQLException {
    schema("create view v as select set_config('TimeZone', 'Asia/Kathmandu', false)");
    Session session = open("");
    assertThat(request(session, "select * from v")).isEqualTo(RESET);
    assertThat(session.driver().reportedSettings().get("TimeZone")).isNotEqualTo("Asia/Kathmandu");
  }

  @Test
  void backslashesAreInDoubtWithoutStandardConformingStrings() throws SQLException {
    schema("");
    Session session = open("&options=-c%20standard_conforming_strings%3Doff");
    run(session, "select 'a\\'', leak() --'");
    assertThat(leaked(session)).isTrue();
    assertThat(returnToPool(session)).isEqualTo(RESET);
    assertThat(request(session, "select 'a'")).isEqualTo(KEPT);
  }

  @Test
  void aConnectionRetiresBeforeTheDriverLosesCountOfItsResets() throws SQLException {
    Session session = open("");
    String eighthOfATurn = "deallocate all;".repeat(8191);
    for (int i = 0; i < 3; i++) {
      assertThat(request(session, eighthOfATurn)).isEqualTo(RESET);
    }
    assertThat(request(session, eighthOfATurn)).isEqualTo(BROKEN);
  }

  @Test
  void stateThatNoResetClearsEndsTheConnection() throws SQLException {
    Session session = open(server.superuser(), "", Mode.AUTO, catalog);
    assertThat(request(session, "load 'auto_explain'")).isEqualTo(BROKEN);
  }

  @Test
  void whatALoginTriggerSetIsNotResetAway() throws SQLException {
    assumeTrue(server.majorVersion() >= 17);
    schema("");
    server.execute(
        """
        create function %1$s.greet() returns event_trigger language plpgsql
          as $$ begin set app.x = 'login'; end $$;
        create event trigger greet on login execute function %1$s.greet()"""
            .formatted(tenant.user()));
    try {
      Session session = open("");
      assertThat(request(session, "select 1")).isEqualTo(KEPT);
      assertThat(show(session, "app.x")).isEqualTo("login");
      assertThat(request(session, "select leak()")).isEqualTo(BROKEN);
    } finally {
      server.execute("drop event trigger greet");
      tenant.open().close(); // The server clears its flag at the next login.
    }
  }

  @Test
  void aDemotionRetiresConnectionsOfPoolsThatCouldWrite() throws SQLException {
    schema("");
    Session reader = open("");
    Session never = open(tenant, "", Mode.NEVER, catalog);
    Session meantToRead = open(tenant, "&readOnly=true", Mode.AUTO, new Catalog());
    server.execute("alter system set default_transaction_read_only = on");
    try {
      server.execute("select pg_reload_conf()");
      for (Session session : List.of(reader, never, meantToRead)) {
        await()
            .pollInterval(Duration.ofMillis(5))
            .until(() -> show(session, "default_transaction_read_only").equals("on"));
      }
      assertThat(request(reader, "select 1")).isEqualTo(DEMOTED);
      assertThat(request(never, "select 1")).isEqualTo(DEMOTED);
      assertThat(refusedWrite(meantToRead)).isIn(KEPT, RESET);

      Session late = open("");
      assertThat(request(late, "select 1")).isEqualTo(KEPT);
      assertThat(refusedWrite(late)).isEqualTo(DEMOTED);
      assertThat(refusedWrite(open(tenant, "", Mode.AUTO, new Catalog()))).isEqualTo(KEPT);
    } finally {
      server.execute("set default_transaction_read_only = off");
      server.execute("alter system reset default_transaction_read_only");
      server.execute("select pg_reload_conf()");
      await()
          .pollInterval(Duration.ofMillis(5))
          .until(() -> show(reader, "default_transaction_read_only").equals("off"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"AUTO", "ALWAYS", "NEVER"})
  void aBorrowerThatAsksForReadOnlyIsNoDemotion(Mode mode) throws SQLException {
    schema("");
    Session session = open(tenant, "&readOnlyMode=always", mode, catalog);
    session.attributesChanged();
    session.driver().jdbc().setReadOnly(true);
    assertThat(refusedWrite(session)).isIn(KEPT, RESET);
    run(session, "begin read only");
    assertThat(refusedWrite(session)).isIn(KEPT, RESET);
    assertThat(request(session, INSERT)).isIn(KEPT, RESET);
    run(session, "set default_transaction_read_only = on");
    assertThat(refusedWrite(session)).isIn(KEPT, RESET);
  }

  /** Replaces the tenant's schema, behind the registry's back. */
  private static void schema(String more) throws SQLException {
    server.execute(
        "drop schema %1$s cascade; create schema authorization %1$s".formatted(tenant.user()));
    asOwner(
        """
        create table item (id int);
        create function leak() returns int return length(set_config('app.x', 'leaked', false));
        create function leaky() returns trigger language plpgsql
          as 'begin perform leak(); return new; end';
        create function plain() returns trigger language plpgsql
          as 'begin new.id = abs(new.id); return new; end';
        """
            + more);
  }

  private static void asOwner(String sql) {
    server.execute("begin; set local role %s; %s; commit".formatted(tenant.user(), sql));
  }

  private Session open(String parameters) throws SQLException {
    return open(tenant, parameters, Mode.AUTO, catalog);
  }

  private Session open(Tenant login, String parameters, Mode mode, Catalog pool)
      throws SQLException {
    Connection connection = DriverManager.getConnection(login.jdbcUrl() + parameters);
    opened.add(connection);
    return new Session(new DriverConnection(connection), mode, verdicts, pool);
  }

  private static void run(Session session, String sql) throws SQLException {
    session.runs(sql);
    try (Statement statement = session.driver().jdbc().createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      session.failed(e);
      throw e;
    }
  }

  private Outcome returnToPool(Session session) throws SQLException {
    return session.tryCleanLocally() ? KEPT : session.clean(now);
  }

  private Outcome request(Session session, String sql) throws SQLException {
    run(session, sql);
    return returnToPool(session);
  }

  private Outcome refusedWrite(Session session) throws SQLException {
    assertThatThrownBy(() -> run(session, INSERT)).hasFieldOrPropertyWithValue("SQLState", "25006");
    return returnToPool(session);
  }

  private static boolean leaked(Session session) throws SQLException {
    return "leaked".equals(show(session, "app.x"));
  }

  private static String show(Session session, String setting) throws SQLException {
    try (PreparedStatement statement =
        session.driver().jdbc().prepareStatement("select current_setting(?, true)")) {
      statement.setString(1, setting);
      var row = statement.executeQuery();
      row.next();
      return row.getString(1);
    }
  }
}
