package io.rockpool.tenant;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.IsolationCheck.Finding;
import io.rockpool.tenant.IsolationCheck.Kind;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each fault is first shown to be real with the bare driver, and its fix is then run. Every test
 * works in one transaction, which is rolled back, and turns into the tenant with {@code set role}.
 */
class IsolationCheckTest {
  private static final PostgresServer server = PostgresServer.shared();
  private static final Tenant login = server.newTenantWithDatabase();
  private static final IsolationCheck ROWS = IsolationCheck.ofRows();

  private Connection connection;

  @BeforeAll
  static void createASoundDatabase() {
    server.execute(
        login.database(),
        """
        create table item (tenant text, name text);
        insert into item values ('acme', 'kelp'), ('zenith', 'crab');
        alter table item enable row level security;
        create policy own on item using (tenant = current_setting('app.tenant'));
        grant select, insert, update, delete on item to public;
        create schema extensions;
        grant usage on schema extensions to public;
        create extension citext schema extensions;
        """);
  }

  @BeforeEach
  void begin() throws SQLException {
    connection = server.admin(login.database());
    connection.setAutoCommit(false);
    change("set app.tenant = 'acme'");
  }

  @AfterEach
  void rollBack() throws SQLException {
    connection.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          UNBOUND_LOGIN | APP | item | alter role APP bypassrls
          UNBOUND_LOGIN | public.item | item | alter table item owner to APP
          UNBOUND_LOGIN | public.item | item | create role boss role APP; alter table item owner to boss
          TABLE_WITHOUT_POLICY | public.item | item | alter table item disable row level security
          TABLE_WITHOUT_POLICY | public.item | item | create policy "for all" on item for select using (true)
          TABLE_WITHOUT_POLICY | public."A copy" | "A copy" | create table "A copy" as table item; grant select (name) on "A copy" to APP
          TABLE_WITHOUT_POLICY | public.part | part | create table whole (like item) partition by list (tenant); create table part partition of whole default; insert into whole table item; alter table whole enable row level security; grant select on whole, part to APP
          OWNERS_RIGHTS | public.v | v | create view v as table item; grant select on v to APP
          OWNERS_RIGHTS | public.v | v | create role boss; alter table item owner to boss; create view v with (security_invoker = off) as table item; alter view v owner to boss; grant select on v to APP
          OWNERS_RIGHTS | public.v | v | create role boss; create policy bosses on item to boss using (true); create view v as table item; alter view v owner to boss; grant select on v to APP
          OWNERS_RIGHTS | public.hidden | v | create view hidden as table item; create view v as table hidden; grant select on v to APP
          OWNERS_RIGHTS | public.f() | f() | create function f() returns table (name text) security definer language sql as 'select name from Item'
          """)
  void aLeakIsFoundAndItsFixClosesIt(Kind kind, String object, String from, String fault)
      throws SQLException {
    String others = "select count(*) from %s where name = 'crab'".formatted(from);
    change(fault);
    assertThat(value(others)).isEqualTo("1");

    Finding finding = onlyFinding(ROWS, kind, object.replace("APP", login.user()));
    change(statementOf(finding));

    assertThat(value(others)).isEqualTo("0");
    assertThat(ROWS.findings(connection)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select 1",
        "alter table item owner to APP, force row level security",
        "create table ungranted (n int); create view over_it as table item",
        "create schema closed create table t (n int); grant select on closed.t to APP",
        "create table flyway_schema_history (n int); grant all on flyway_schema_history to APP",
        "create view v with (security_invoker = on) as table item; grant select on v to APP",
        "create role bound; create view v with (check_option = local) as table item;"
            + " alter view v owner to bound; grant select on v to APP",
        "create policy open on item using (true); create policy fence on item as restrictive"
            + " using (tenant = current_setting('app.tenant'))",
        "create role boss; create policy bosses on item to boss using (true)",
        "create function f() returns int security definer return 1",
        "create function f() returns text stable return current_setting('app.tenant')",
        "create function f(item date) returns text immutable language sql as $$"
            + " select to_char(item, 'YYYY') /* no current_setting */ -- nor from item\n $$"
      })
  void aSoundSetupHasNoFinding(String setup) throws SQLException {
    change(setup);

    assertThat(value("select string_agg(name, ',') from item")).isEqualTo("kelp");
    assertThat(ROWS.findings(connection)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "language plpgsql as $$ begin perform '--'; return CURRENT_SETTING($1); end $$",
        "return current_setting($1)",
        "language internal as 'show_config_by_name'",
        "language plpgsql as $$ begin return helper(); end $$",
        "language plpgsql as $$ begin return (select min(tenant) from public.item); end $$"
      })
  void aFalselyImmutableFunctionIsFoundAndItsFixFreesThePlan(String body) throws SQLException {
    change(
        """
        create function inner_helper() returns text stable return current_setting('app.tenant');
        create function helper() returns text stable return inner_helper();
        create function me(text) returns text immutable %s;
        prepare who as select me('app.tenant')
        """
            .formatted(body));
    assertThat(value("execute who")).isEqualTo("acme");
    value("select set_config('app.tenant', 'zenith', true)");
    assertThat(value("execute who")).isEqualTo("acme");

    onlyFinding(
        IsolationCheck.ofSchemas().except(login.user()), Kind.FALSELY_IMMUTABLE, "public.me(text)");
    change(statementOf(onlyFinding(ROWS, Kind.FALSELY_IMMUTABLE, "public.me(text)")));

    assertThat(value("execute who")).isEqualTo("zenith");
    assertThat(ROWS.findings(connection)).isEmpty();
  }

  @Test
  void aSuperuserIsOneFindingHoweverManyTablesThereAre() throws SQLException {
    change("alter role APP superuser");

    assertThat(value("select count(*) from item")).isEqualTo("2");
    onlyFinding(ROWS, Kind.UNBOUND_LOGIN, login.user());
  }

  @Test
  void aCopyBehindAViewIsFoundAndCanBeExcepted() throws SQLException {
    change(
        "create materialized view copy as table item; create view v as table copy;"
            + " grant select on v to APP");

    assertThat(value("select count(*) from v")).isEqualTo("2");
    onlyFinding(ROWS, Kind.TABLE_WITHOUT_POLICY, "public.copy");
    assertThat(ROWS.except("copy").findings(connection)).isEmpty();
    assertThat(ROWS.except("public.copy").findings(connection)).isEmpty();
    assertThat(ROWS.except("other.copy").findings(connection)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"extensions.citext", "public.email"})
  void anExtensionOffThePathIsFound(String type) throws SQLException {
    change(
        """
        create domain email as extensions.citext;
        create schema "A, b" authorization APP create table person (email %s);
        insert into "A, b".person values ('Ann@example.com');
        set search_path = "A, b"
        """
            .formatted(type));
    String found = "select count(*) from person where email = 'ann@example.com'";
    assertThat(value(found)).isEqualTo("0");
    assertThat(onlyFinding(IsolationCheck.ofSchemas(), Kind.EXTENSION_OFF_PATH, "citext").fix())
        .contains("schema extensions");

    change("set search_path = \"A, b\", extensions");

    assertThat(value(found)).isEqualTo("1");
    assertThat(IsolationCheck.ofSchemas().findings(connection)).isEmpty();
  }

  @Test
  void aSchemaTenantIsToldWhereItsNamesLeadToSharedTables() throws SQLException {
    change(
        """
        create table note (n int);
        create table country (n int);
        grant all on note to APP;
        grant select on country to APP;
        set search_path = acme, public
        """);
    onlyFinding(IsolationCheck.ofSchemas(), Kind.MISSING_SCHEMA, "acme");

    change("create schema acme authorization APP");
    onlyFinding(IsolationCheck.ofSchemas(), Kind.TABLE_WITHOUT_POLICY, "public.note");

    change("create table acme.note (n int)");
    assertThat(IsolationCheck.ofSchemas().findings(connection)).isEmpty();
  }

  @Test
  void verifyListsTheFindingsAndReturnsTheConnection() throws SQLException {
    try (PoolRegistry pools = PoolRegistry.builder().build()) {
      Tenants tenants = new Tenants(pools, id -> login.url() + "?options=-c%20app.tenant%3D" + id);
      tenants.run("acme", () -> ROWS.verify(tenants.dataSource()));

      var lost = pools.dataSource(ConnectionString.parse(login.url()).withSchema("lost"));
      assertThatIllegalStateException()
          .isThrownBy(() -> IsolationCheck.ofSchemas().verify(lost))
          .withMessageContainingAll("- lost: The first schema", "Create it");
      assertThat(pools.stats().usage().borrowed()).isZero();
    }
  }

  private Finding onlyFinding(IsolationCheck check, Kind kind, String object) throws SQLException {
    List<Finding> findings = check.findings(connection);
    assertThat(findings)
        .extracting(Finding::kind, Finding::object)
        .containsExactly(tuple(kind, object));
    return findings.get(0);
  }

  private static String statementOf(Finding finding) {
    return finding.fix().split("Run: ", -1)[1];
  }

  /** Runs the SQL as the administrator, and goes on as the tenant. */
  private void change(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(("reset role; " + sql + "; set role APP").replace("APP", login.user()));
    }
  }

  private String value(String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      rows.next();
      return rows.getString(1);
    }
  }
}
