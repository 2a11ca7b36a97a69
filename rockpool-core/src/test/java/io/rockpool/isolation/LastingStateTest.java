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

  @Test
  void anHonestDomainFailsNothing() throws SQLException {
    String ddl =
        """
        create function short(text) returns boolean immutable language plpgsql
          as $$ begin return length(substring($1 from 2)) < 5; end $$;
        create function tenant() returns text stable return current_setting('app.tenant');
        create domain mine as text check (short(value) and value = tenant())""";
    lastTenantMeets(() -> outside(ddl), CAST);

    assertAnswersAsFresh(rowTenants(), CAST);
  }

  @Test
  void aSurveyedDomainBesideAnUnrelatedFalseFunctionFailsNothing() throws SQLException {
    outside(
        READS_TENANT
            + """
            create function short(text) returns boolean immutable return length($1) < 5;
            create domain mine as text check (short(value))""");

    assertAnswersAsFresh(rowTenants(), CAST);
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant", "search_path"})
  void aNewlyInstalledDblinkGivesNoTenantAnothersLink(String setting) throws SQLException {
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
