package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rockpool.LogCapture;
import io.rockpool.internal.survey.Finding;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the survey of a database tells the log, and what holds when it gets no answer. */
class SurveyTest extends Neighbours {
  private static final Request READ = sql("select 1");

  private static final String HIDE_OIDS =
      "revoke execute on function pg_control_checkpoint from public;";

  private static final String FOLDED_POLICY =
      """
      create function me() returns text immutable language plpgsql
        as $$ begin return current_setting('app.tenant'); end $$;
      alter policy own on note using (owner = me());""";

  /** A hazard for row tenants, one for schemas, and one for a target's own next borrower. */
  private static final String HAZARDS =
      NOTES
          + forEachTenant("create schema @; create type @.mood as enum ('@')")
          + FOLDED_POLICY
          + """
          set local check_function_bodies = off;
          create function feel() returns text language plpgsql
            as $$ declare m mood; begin return enum_first(m); end $$;
          create domain mine as text check (value = me());
          create view leaky as select current_setting('app.x', true) = 'leaked' is true as met,
            set_config('app.x', 'leaked', false)""";

  /** What causes a finding, and two things that its warning must say. */
  private record Cause(String ddl, String object, String advice) {}

  @RegisterExtension final LogCapture log = new LogCapture("io.rockpool.PoolRegistry");

  @AfterEach
  void restoreTheCatalog() throws SQLException {
    asSuperuser(
        """
        drop event trigger if exists odd;
        grant execute on function set_config, setseed, pg_control_checkpoint to public;
        grant select on pg_extension, pg_rewrite, pg_inherits to public""");
  }

  private static Cause causeOf(Finding finding) {
    String function = "create function odd() returns %s language plpgsql as $$ %s; end $$;";
    return switch (finding) {
      case STATEFUL_READ ->
          new Cause("create view odd as select setseed(0)::text", "public.odd", "STABLE");
      case FALSELY_IMMUTABLE ->
          new Cause(
              function.formatted("text immutable", "begin return current_setting('app.x')"),
              "public.odd",
              "Declare it STABLE");
      case FOLDED_DOMAIN ->
          new Cause(
              function.formatted("text immutable", "begin return current_setting('app.x')")
                  + "create domain mine as text check (value = odd())",
              "public.odd",
              "a domain's check");
      case FROZEN_TIME ->
          new Cause(function.formatted("date", "begin return 'today'"), "public.odd", "now()");
      case PREPARES ->
          new Cause(function.formatted("void", "begin prepare p as select"), "public.odd", "USING");
      case FOREIGN_TYPE ->
          new Cause(
              "create schema a; create table a.item ();"
                  + function.formatted("void", "declare r item%rowtype; begin return"),
              "public.odd",
              "Declare it as record");
      case COPIED_TYPE ->
          new Cause(
              "create table price (v int);"
                  + function.formatted("void", "declare x price.v%type; begin return"),
              "public.odd",
              "Name the type");
      case HIDEABLE -> new Cause("create table odd ()", "public.odd", "Move it");
      case LOGIN_TRIGGER ->
          new Cause(
              function.formatted("event_trigger", "begin return")
                  + "create event trigger odd on login execute function odd()",
              "trigger odd",
              "Put its settings on the role");
      case CACHED_SEQUENCE -> new Cause("create sequence odd cache 9", "odd", "CACHE to 1");
      case MANY_FUNCTIONS -> new Cause(functions("many", 2001), "2000 functions", "one copy");
      case WRAPPED_OIDS -> new Cause(ANCIENT, "OID counter", "a new cluster");
      case HIDDEN_OIDS -> new Cause(HIDE_OIDS, "pg_control_checkpoint", "Grant");
      case LINKS -> new Cause("create extension dblink", "dblink", "other servers");
      case NO_SET_CONFIG ->
          new Cause("revoke execute on function set_config from public", "set_config", "Grant");
      case NO_RESET ->
          new Cause("revoke execute on function setseed from public", "setseed", "Grant");
      case UNANSWERED ->
          new Cause("revoke select on pg_rewrite from public", "42501", "read pg_catalog");
    };
  }

  @ParameterizedTest
  @EnumSource
  void eachFindingIsLoggedOnceWithItsObject(Finding finding) throws SQLException {
    assumeTrue(finding != Finding.LOGIN_TRIGGER || SERVER.majorVersion() >= 17);
    Cause cause = causeOf(finding);
    asSuperuser("set local check_function_bodies = off;" + cause.ddl());

    throughThreeSurveys();

    assertThat(log.containing(cause.advice()))
        .singleElement()
        .asString()
        .contains("WARNING", LOGIN.database(), cause.object())
        .doesNotContain(LOGIN.password());
  }

  @Test
  void anOrdinaryDatabaseGetsNoWarning() throws SQLException {
    outside(
        forEachTenant("create schema @; create table @.item (id serial)")
            + "create function me() returns text stable return current_setting('app.tenant')");

    throughThreeSurveys();

    assertThat(log.containing("WARNING")).isEmpty();
  }

  @Test
  void aWrappedOidCounterThatTheLoginCannotReadLeaksNoRow() throws SQLException {
    asSuperuser(HIDE_OIDS + ANCIENT);
    outside(NOTES);
    Request read = sql("select owner from note");
    warm(rowTenants(), read);

    outside(FOLDED_POLICY);

    assertAnswersAsFresh(rowTenants(), read);
  }

  @Test
  void aHiddenOidCounterLeavesNoErrorInTheServersLog() throws SQLException {
    asSuperuser(HIDE_OIDS);
    int before = SERVER.log().length();

    throughThreeSurveys();

    assertThat(SERVER.log().substring(before)).doesNotContain("permission denied");
  }

  private void throughThreeSurveys() throws SQLException {
    for (int survey = 0; survey < 3; survey++) {
      rounds(2, schemaTenants(), READ, Duration.ZERO);
      outside("create function f%d() returns int return 1".formatted(survey));
      registries.skip(Duration.ofMinutes(1));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"pg_extension", "pg_rewrite", "pg_inherits"})
  void aSurveyThatCannotReadTheCatalogTakesTheSafeAnswers(String table) throws SQLException {
    outside(HAZARDS);
    asSuperuser("revoke select on " + table + " from public");

    assertNoHazardShows();

    assertThat(log.containing("SQLSTATE 42501")).isNotEmpty();
  }

  @Test
  void aSurveyThatRunsOutOfTimeTakesTheSafeAnswers() throws SQLException {
    outside(HAZARDS);
    try (Connection rival = SERVER.admin(LOGIN.database())) {
      rival.setAutoCommit(false);
      run(rival, "lock pg_inherits");

      assertNoHazardShows();
    }

    assertThat(log.containing("SQLSTATE 57014")).isNotEmpty();
  }

  private void assertNoHazardShows() throws SQLException {
    List<String> tenants = NAMES.stream().map(SurveyTest::withBothSettings).toList();
    assertAnswersAsFresh(rowTenants(), sql("select owner from note"));
    assertAnswersAsFresh(rowTenants(), sql("select current_setting('app.tenant')::mine"));
    assertAnswersAsFresh(rowTenants().subList(0, 1), sql("select met from leaky"));
    assertAnswersAsFresh(tenants.subList(0, 2), sql("select feel(), owner from note"));
  }

  private static String withBothSettings(String name) {
    return target("search_path=" + name + ",public", "app.tenant=" + name);
  }

  @Test
  void aLoginIsSurveyedOnceItIsReusedAndThenNotForEachConnection() throws SQLException {
    ServerLog.turnOn();
    pools = registries.build();
    ServerLog server = ServerLog.fromNow();
    pooled(target(), READ);
    assertThat(surveysIn(server)).as("for one borrower").isZero();

    for (int round = 0; round < 3; round++) {
      try (Connection first = borrow(target())) {
        READ.on(first);
        pooled(target(), READ);
      }
    }

    assertThat(surveysIn(server)).isOne();
  }

  private static long surveysIn(ServerLog server) {
    return server.lines().stream()
        .filter(line -> line.contains("pg_extension"))
        .filter(line -> line.contains(" execute ") || line.contains(" statement: "))
        .count();
  }
}
