package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The planner puts the result of an {@code IMMUTABLE} function into the plan. If that function
 * reads the tenant, a kept plan answers for the tenant that it was made for.
 */
class FoldedFunctionsTest extends Neighbours {
  private static final Request READ = sql("select owner from note");
  private static final String READS_TENANT =
      " language plpgsql as $$ begin return current_setting('app.tenant'); end $$;";
  private static final String FOLDED = "create function me() returns text immutable" + READS_TENANT;
  private static final String STABLE = "create function me() returns text stable" + READS_TENANT;
  private static final String POLICY = "alter policy own on note using (owner = me());";
  private static final String POLICY_IF_SET =
      "alter policy own on note using (owner = coalesce(me(), current_setting('app.tenant')));";

  @BeforeEach
  void createNotes() throws SQLException {
    outside(NOTES);
  }

  /** An honest schema, and the migration that makes it fold the tenant. */
  static Stream<Arguments> migrations() {
    return Stream.of(
        argumentSet("a new PL/pgSQL function", "", FOLDED + POLICY),
        argumentSet(
            "a new SQL function",
            "",
            "create function me() returns text immutable language sql"
                + " as $$ select current_setting('app.tenant') $$;"
                + POLICY),
        argumentSet(
            "a new function with a standard body",
            "",
            "create function me() returns text immutable return current_setting('app.tenant');"
                + POLICY),
        argumentSet(
            "an internal alias of current_setting",
            "",
            """
            create function setting(text) returns text immutable strict language internal
              as 'show_config_by_name';
            alter policy own on note using (owner = setting('app.tenant'))"""),
        argumentSet(
            "a wrapper of a stable helper",
            STABLE,
            """
            create function wrapper() returns text immutable language plpgsql
              as 'begin return me(); end';
            alter policy own on note using (owner = wrapper())"""),
        argumentSet(
            "an operator",
            "",
            """
            create function setting(name text) returns text immutable language plpgsql
              as 'begin return current_setting(name); end';
            create operator !! (function = setting, rightarg = text);
            alter policy own on note using (owner = !! 'app.tenant')"""),
        argumentSet("a helper made immutable", STABLE + POLICY, "alter function me() immutable"),
        argumentSet(
            "a helper between extensions made immutable",
            functions("f", 9)
                + "create extension citext;"
                + STABLE
                + POLICY
                + "create extension pg_trgm;"
                + functions("g", 9),
            "alter function me() immutable"),
        argumentSet(
            "a new function after an extension",
            STABLE.replace("me()", "old()") + "create extension citext;",
            FOLDED + POLICY),
        argumentSet(
            "an immutable function with a new body",
            "create function me() returns text immutable return null::text;" + POLICY_IF_SET,
            "create or replace function me() returns text immutable" + READS_TENANT),
        argumentSet(
            "a new body of what an immutable function calls",
            """
            create function callee() returns text stable language plpgsql as 'begin return null; end';
            create function me() returns text immutable language plpgsql as 'begin return callee(); end';
            """
                + POLICY_IF_SET,
            "create or replace function callee() returns text stable" + READS_TENANT),
        argumentSet("a function that nothing had used", FOLDED, POLICY));
  }

  @ParameterizedTest
  @MethodSource("migrations")
  void afterAMigrationFromOutsideNoTenantGetsAnothersRow(String before, String migration)
      throws SQLException {
    asSuperuser(before);
    warm(rowTenants(), READ);

    asSuperuser(migration);

    assertAnswersAsFresh(rowTenants(), READ, 1);
  }

  @ParameterizedTest
  @MethodSource("migrations")
  void aFunctionThatWasThereFromTheStartFailsNothing(String before, String migration)
      throws SQLException {
    asSuperuser(before + migration);
    warm(rowTenants(), READ);

    assertAnswersAsFresh(rowTenants(), READ);
  }

  @Test
  void aPlanMadeAfterTheMigrationByTheLastTenantServesNoOther() throws SQLException {
    Request read = transaction("select owner from note");
    warm(rowTenants(), read);
    try (var held = borrow(rowTenants().get(2))) {
      read.on(held);
      outside(FOLDED + POLICY);
      assertThat(read.on(held)).isEqualTo("c");
    }

    assertAnswersAsFresh(rowTenants(), read, 1);
  }

  @Test
  void aMigrationThroughTheRegistryFailsNothing() throws SQLException {
    warm(rowTenants(), READ);

    pooled(rowTenants().get(0), sql(FOLDED, POLICY));

    assertAnswersAsFresh(rowTenants(), READ);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        create function stamp() returns trigger language plpgsql
          as 'begin new.stamp = me(); return new; end';
        create trigger stamp before insert on entry for each row execute function stamp()""",
        "alter table entry alter stamp set default me()"
      })
  void noRowIsStampedAsAnotherTenants(String migration) throws SQLException {
    outside("create table entry (author text default current_setting('app.tenant'), stamp text)");
    Request write = sql("insert into entry default values returning stamp");
    warm(rowTenants(), write);

    outside(FOLDED + migration);

    assertAnswersAsFresh(rowTenants(), write, 1);
    assertThat(observe("select count(*) from entry where stamp <> author")).isEqualTo("0");
  }

  @Test
  void borrowersThatNameTheTenantThemselvesGetTheirOwnRows() throws SQLException {
    outside(FOLDED + POLICY);
    for (int round = 0; round < WARM; round++) {
      for (String name : NAMES) {
        String choose = "select set_config('app.tenant', '" + name + "', true)";
        assertThat(pooled(target(), transaction(choose, "select owner from note"))).isEqualTo(name);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"application_name", "search_path"})
  void aFunctionThatReadsAnotherSwitchedSettingAnswersForEachTenant(String setting)
      throws SQLException {
    List<String> targets =
        setting.equals("search_path")
            ? targets("search_path=@")
            : NAMES.stream().map(name -> target() + "&ApplicationName=" + name).toList();
    outside("create view who as select current_setting('%s') as name".formatted(setting));
    Request read = sql("select name from public.who");
    warm(targets, read);

    outside(
        FOLDED.replace("app.tenant", setting)
            + "create or replace view who as select me() as name");

    assertAnswersAsFresh(targets, read, 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "create table other (id serial primary key); create index on note (lower(owner))",
        STABLE + POLICY,
        "create function slug(t text) returns text immutable return lower(t)",
        "create function slug(t text) returns text immutable language sql as 'select lower(t)'",
        """
        create function twice(n int) returns int immutable language plpgsql
          as 'begin return 2 * n; end'""",
        "create extension citext; create extension pg_trgm",
        "create type span as range (subtype = float8)"
      })
  void anHonestMigrationFailsNothing(String migration) throws SQLException {
    warm(rowTenants(), READ);

    outside(migration);

    assertAnswersAsFresh(rowTenants(), READ);
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 1000})
  void hundredsOfFunctionsCostASwitchNeitherItsPlansNorAScanOfTheCatalog(int count)
      throws SQLException {
    asSuperuser("create extension citext;" + functions("f", count) + "analyze pg_proc");
    ServerLog.turnOn();
    // The count falls to zero whenever the backend reports it.
    Request scans = sql("select seq_scan from pg_stat_xact_sys_tables where relname = 'pg_proc'");
    warm(rowTenants(), scans);
    ServerLog log = ServerLog.fromNow();

    List<Integer> counts = new ArrayList<>();
    for (String tenant : rowTenants()) {
      counts.add(Integer.valueOf(pooled(tenant, scans)));
    }

    assertThat(counts).isSortedAccordingTo(Comparator.reverseOrder());
    assertThat(log.lines())
        .anyMatch(line -> line.contains("RESET ALL"))
        .noneMatch(line -> line.contains("DISCARD PLANS"));
  }

  @Test
  void aNewFunctionIsNoticedAfterTheServersOidsHaveWrappedAround() throws SQLException {
    asSuperuser(ANCIENT);
    warm(rowTenants(), READ);

    outside(FOLDED + POLICY);

    assertAnswersAsFresh(rowTenants(), READ);
  }
}
