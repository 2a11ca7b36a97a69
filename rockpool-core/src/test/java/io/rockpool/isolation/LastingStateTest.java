package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A migration brings state that outlives dropped plans, and one tenant meets it before a survey.
 */
class LastingStateTest extends Neighbours {
  private static final Request CAST = sql("select current_setting('app.tenant')::mine");
  private static final String MINE = "create domain mine as text check (value = me());";
  private static final String ME =
      "create function me() returns text immutable language plpgsql as $$ begin return %s; end $$;";
  private static final String READS_TENANT = ME.formatted("current_setting('app.tenant')");
  private static final String INLINED =
      """
      create function is_me(text) returns boolean %s language sql as 'select $1 = me()';
      create domain mine as text check (is_me(value));""";

  static Stream<Arguments> domains() {
    return Stream.of(
        argumentSet("it reads the setting", READS_TENANT + MINE),
        argumentSet(
            "its body is parsed",
            "create function me() returns text immutable return current_setting('app.tenant');"
                + MINE),
        argumentSet(
            "it calls an honest helper",
            "create function tenant() returns text stable return current_setting('app.tenant');"
                + ME.formatted("tenant()")
                + MINE),
        argumentSet(
            "it reads under a policy", NOTES + ME.formatted("(select owner from note)") + MINE),
        argumentSet(
            "it reads a table with a quoted name",
            NOTES.replace("note", "\"My Note\"")
                + ME.formatted("(select owner from public.\"My Note\")")
                + MINE),
        argumentSet(
            "it calls a helper with a quoted name",
            "create function \"myTenant\"() returns text stable return current_setting('app.tenant');"
                + ME.formatted("\"myTenant\"()")
                + MINE),
        argumentSet(
            "an operator's function is inlined",
            READS_TENANT
                + """
                create function is_me(text) returns boolean language sql as 'select $1 = me()';
                create operator ?# (rightarg = text, function = is_me);
                create domain mine as text check (?# value);"""),
        argumentSet("a stable caller is inlined", READS_TENANT + INLINED.formatted("stable")),
        argumentSet("a volatile caller is inlined", READS_TENANT + INLINED.formatted("volatile")));
  }

  @ParameterizedTest
  @MethodSource("domains")
  void aDomainNeverChecksAgainstAnotherTenant(String ddl) throws SQLException {
    outside(ddl);

    assertAnswersAsFresh(rowTenants(), CAST);
  }

  @ParameterizedTest
  @MethodSource("domains")
  void norDoesANewDomain(String ddl) throws SQLException {
    lastTenantMeets(() -> outside(ddl), CAST);

    assertAnswersAsFresh(rowTenants(), orRefusal(CAST), 1);
  }

  @Test
  void norDoesADomainThatComesToCallAnOldFunction() throws SQLException {
    outside(READS_TENANT);
    lastTenantMeets(() -> outside(MINE), CAST);

    assertAnswersAsFresh(rowTenants(), orRefusal(CAST), 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {MINE, "alter domain mine add check (value = me())"})
  void norDoesSuchADomainAmongSchemas(String ddl) throws SQLException {
    List<String> tenants = targets("search_path=@");
    Request cast = sql("select current_setting('search_path')::public.mine");
    outside(ME.formatted("current_setting('search_path')"));
    if (!ddl.equals(MINE)) {
      outside("create domain mine as text");
    }
    lastTenantMeets(tenants, () -> outside(ddl), cast);

    assertAnswersAsFresh(tenants, orRefusal(cast), 1);
  }

  @Test
  void aNewDomainFailsOneRequestThoughSurveysGoUnanswered() throws SQLException {
    warm(rowTenants(), sql("select 1"));
    asSuperuser("revoke select on pg_rewrite from public");
    try {
      untilTheNextSurvey(rowTenants(), sql("select 1"));
      lastTenantMeets(() -> outside(READS_TENANT + MINE), CAST);

      assertAnswersAsFresh(rowTenants(), orRefusal(CAST), 1);
    } finally {
      asSuperuser("grant select on pg_rewrite to public");
    }
  }

  static Stream<Arguments> honestDomains() {
    return Stream.of(
        argumentSet(
            "its functions are what they declare",
            """
            create function short(text) returns boolean immutable language plpgsql
              as $$ begin return length(substring($1 from 2)) < 5; end $$;
            create function tenant() returns text stable return current_setting('app.tenant');
            create domain mine as text check (short(value) and value = tenant())"""),
        argumentSet(
            "a comment and a string name a setting",
            """
            create function short(text) returns boolean immutable language plpgsql as $$ begin
              -- The user's part is short.
              return $1 <> 'user'; /* We show nothing. */ end $$;
            create domain mine as text check (short(value))"""),
        argumentSet(
            "it has an extension's operator, beside a wrapper of a stable function",
            """
            create extension citext;
            create extension unaccent;
            create function plain(text) returns text immutable return unaccent($1);
            create domain mine as citext check (value ~ '^.$')"""),
        argumentSet(
            "a false function is unrelated",
            READS_TENANT
                + """
                create function short(text) returns boolean immutable return length($1) < 5;
                create domain mine as text check (short(value))"""),
        argumentSet(
            "a volatile caller is not inlined",
            READS_TENANT
                + """
                create function is_me(text) returns boolean language plpgsql
                  as $$ begin return $1 = me(); end $$;
                create domain mine as text check (is_me(value))"""));
  }

  @ParameterizedTest
  @MethodSource("honestDomains")
  void aNewDomainThatKeepsNoResultFailsNothing(String ddl) throws SQLException {
    lastTenantMeets(() -> outside(ddl), CAST);

    assertAnswersAsFresh(rowTenants(), CAST);
  }

  @ParameterizedTest
  @MethodSource("honestDomains")
  void aDomainThatKeepsNoResultLetsTenantsShare(String ddl) throws SQLException {
    outside(ddl);

    assertAnswersAsFresh(rowTenants(), CAST);
    Request backend = sql("select pg_backend_pid()");
    assertThat(pooled(rowTenants().get(0), backend))
        .isEqualTo(pooled(rowTenants().get(1), backend));
  }

  @ParameterizedTest
  @CsvSource({"app.tenant,citext", "search_path,citext", "app.tenant,postgres_fdw"})
  void aNewlyInstalledDblinkGivesNoTenantAnothersLink(String setting, String beside)
      throws SQLException {
    asSuperuser("create extension " + beside);
    List<String> tenants = targets(setting + "=@");
    String server =
        "host=%s port=%d dbname=%s user=%s password=%s"
            .formatted(
                Tenant.HOST, SERVER.port(), LOGIN.database(), LOGIN.user(), LOGIN.password());
    String ddl =
        """
        create extension dblink;
        create function link() returns text return dblink_connect_u('link', '%s');
        alter function link security definer""";
    lastTenantMeets(tenants, () -> asSuperuser(ddl.formatted(server)), sql("select public.link()"));

    assertAnswersAsFresh(tenants, sql("select public.dblink_get_connections()"), 1);
  }

  @Test
  void aSurveyedDblinkBesideAnotherWrapperFailsNothing() throws SQLException {
    asSuperuser("create extension postgres_fdw; create extension dblink;" + READS_TENANT);

    assertAnswersAsFresh(rowTenants(), sql("select me()"));
  }

  @Test
  void aChangedTriggerFunctionLeavesNoTenantAnothersStatement() throws SQLException {
    String stamp =
        """
        create or replace function stamp() returns trigger language plpgsql
          as $$ begin %s return new; end $$;""";
    outside(
        stamp.formatted("")
            + """
            create table item (owner text);
            create trigger stamp before insert on item for each row execute function stamp();
            create function newest() returns int return 1""");
    String prepares =
        """
        if not exists (select from pg_prepared_statements where name = 'me') then
          execute format('prepare me as select %L', current_setting('app.tenant'));
        end if;
        execute 'execute me' into new.owner;""";
    Request insert = sql("insert into item default values returning owner");
    lastTenantMeets(() -> outside(stamp.formatted(prepares)), insert);

    assertAnswersAsFresh(rowTenants(), insert, 1);
  }

  private interface Migration {
    void run() throws SQLException;
  }

  private void lastTenantMeets(Migration migration, Request request) throws SQLException {
    lastTenantMeets(rowTenants(), migration, request);
  }

  /** The migration comes after that tenant's switch, so no guard has seen it yet. */
  private void lastTenantMeets(List<String> tenants, Migration migration, Request request)
      throws SQLException {
    warm(tenants, sql("select 1"));
    try (Connection held = borrow(tenants.get(2))) {
      run(held, "select 1");
      migration.run();
      assertThat(request.on(held)).isNotEmpty();
    }
  }

  /**
   * A check that has failed is a wrong answer here, and must not pass for a request that may fail.
   */
  private static Request orRefusal(Request request) {
    return connection -> {
      try {
        return request.on(connection);
      } catch (SQLException e) {
        if (e.getSQLState().equals("23514")) {
          return "refused";
        }
        throw e;
      }
    };
  }
}
