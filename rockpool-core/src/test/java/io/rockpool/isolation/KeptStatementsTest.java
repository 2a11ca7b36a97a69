package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.SessionReset;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The light reset is the rule: an ordinary application keeps its statements and their plans. */
class KeptStatementsTest extends Neighbours {
  private static final String READ = "select owner from note";

  private static final String TRIGGER =
      """
      create table %1$s.item as select 1 as id, now() as updated_at;
      create table %1$s.audit (id int);
      create trigger touch before update on %1$s.item for each row execute function public.touch();
      """;

  private static final String TOUCH =
      """
      create function touch() returns trigger language plpgsql as $$ begin
        new.updated_at = now(); insert into audit values (new.id); return new; end $$;
      """;

  @BeforeEach
  void logStatements() throws SQLException {
    ServerLog.turnOn();
  }

  private void assertKept(List<String> targets, String sql) throws SQLException {
    assertKept(targets, sql(sql), sql, Duration.ofMillis(10));
  }

  private void assertKept(List<String> targets, Request request, String sql, Duration pause)
      throws SQLException {
    rounds(WARM, targets, request, pause);
    ServerLog log = ServerLog.fromNow();
    rounds(5, targets, request, pause);
    log.assertKept(sql);
  }

  @Test
  void theLogShowsAStatementThatIsNotKept() throws SQLException {
    outside(NOTES);
    List<String> one = rowTenants().subList(0, 1);
    assertThatThrownBy(() -> assertKept(one, sql(READ, "discard plans"), READ, Duration.ZERO))
        .hasMessageContaining(" again");

    pools = registries.build(builder -> builder.sessionReset(SessionReset.ALWAYS));
    assertThatThrownBy(() -> assertKept(one, READ)).hasMessageContaining("parsed again");
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant=same", "app.tenant=@"})
  void writesThatFireTriggersStayPrepared(String setting) throws SQLException {
    outside(TOUCH + TRIGGER.formatted("public"));

    assertKept(targets(setting), "update item set id = 1");
  }

  @Test
  void eachSchemasWritesThatFireTriggersStayPrepared() throws SQLException {
    outside(
        TOUCH.replace("insert into audit values (new.id);", "")
            + forEachTenant("create schema @;" + TRIGGER.formatted("@")));

    assertKept(schemaTenants(), "update item set id = 1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "language sql as $$ select current_setting('app.tenant') $$",
        "language plpgsql as $$ begin return current_setting('app.tenant'); end $$"
      })
  void readsUnderAPolicyWithAHelperStayPrepared(String body) throws SQLException {
    outside(NOTES + "create function me() returns text stable " + body);
    outside("alter policy own on note using (owner = me())");

    assertKept(rowTenants(), READ);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select email from person where email = 'A@B.C'",
        "select similarity(name, 'ann') from person where name % 'ann'",
        "select length(gen_random_bytes(4)) from person"
      })
  void statementsWithAnExtensionsFunctionsAndOperatorsStayPrepared(String sql) throws SQLException {
    outside(
        """
        create extension citext; create extension pg_trgm; create extension pgcrypto;
        create table person as select 'a@b.c'::citext as email, 'anna' as name""");

    assertKept(rowTenants(), sql);
  }

  @Test
  void callsOfFunctionsAndProceduresStayPrepared() throws SQLException {
    outside(
        """
        create function twice(n int) returns int language plpgsql as 'begin return 2 * n; end';
        create procedure rest() language plpgsql as 'begin null; end'""");

    assertKept(rowTenants(), "select twice(2)");
    assertKept(rowTenants(), "call rest()");
  }

  @Test
  void anHonestImmutableFunctionCostsNoPlan() throws SQLException {
    outside(NOTES + "create function slug(t text) returns text immutable return lower(t)");

    assertKept(rowTenants(), "select slug(owner) from note");
  }

  @Test
  void aBorrowersOwnCustomSettingCostsNoStatement() throws SQLException {
    outside(NOTES);

    assertKept(rowTenants(), sql("set app.user_id = '7'", READ), READ, Duration.ZERO);
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant=same", "app.tenant=@", "search_path=@"})
  void quietTenantsKeepTheirStatements(String setting) throws SQLException {
    outside("create table item ();" + forEachTenant("create schema @ create table item ()"));
    String sql = "select count(*) from item";

    assertKept(targets(setting), sql(sql), sql, Duration.ofSeconds(5));
  }

  /** What a tool such as Flyway asks of the catalog, and then does, in each tenant's schema. */
  private static String migrate(Connection connection) throws SQLException {
    sql(
            "select version(), current_user, current_schema",
            "show search_path",
            "select rolname from pg_roles where rolname ilike 'rds_superuser'",
            "select count(*) from pg_namespace where nspname = current_schema",
            "select table_name from information_schema.tables where table_schema = current_schema",
            "select setting from pg_settings where name = 'server_version'",
            """
            select exists (
              select c.oid from pg_catalog.pg_class c
                join pg_catalog.pg_namespace n on n.oid = c.relnamespace
                left join pg_catalog.pg_depend d on d.objid = c.oid and d.deptype = 'e'
                where n.nspname = current_schema and d.objid is null and c.relkind in ('r', 'v')
              union all select t.oid from pg_catalog.pg_type t where t.typcategory not in ('A', 'C')
              union all select p.oid from pg_catalog.pg_proc p where p.pronamespace = 0)""",
            "select pg_try_advisory_lock(77)",
            "select set_config('search_path', current_setting('search_path'), false)")
        .on(connection);
    transaction(
            "create table history (rank int primary key, script text, checksum int, success bool)",
            "create table item (id int)",
            "insert into history (rank, script, checksum, success) values (1, 'V1.sql', 7, true)",
            "select rank, script, checksum, success from history where rank > 0 order by rank")
        .on(connection);
    return sql("select pg_advisory_unlock(77)", "set role " + LOGIN.user()).on(connection);
  }

  @Test
  void aProcessThatHasRunMigrationsKeepsItsStatements() throws SQLException {
    outside(forEachTenant("create schema @"));
    List<String> targets = targets("search_path=@");
    rounds(1, targets, KeptStatementsTest::migrate, Duration.ZERO);
    String sql = "select count(*) from item";

    assertKept(targets, sql(sql), sql, Duration.ofMillis(400));
  }

  @Test
  void oneTenantsManyNamesCostTheOthersNoStatement() throws SQLException {
    outside(forEachTenant("create schema @ create table item ()"));
    List<String> targets = targets("search_path=@");
    String columns =
        IntStream.range(0, 1500).mapToObj(i -> "1 as c" + i).collect(Collectors.joining(","));
    pooled(targets.get(0), sql("select " + columns));
    String sql = "select count(*) from item";

    assertKept(targets.subList(1, 3), sql(sql), sql, Duration.ofMillis(400));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select 1",
        "set work_mem = '5MB'",
        "reset all",
        "discard all",
        "reset app.token",
        "create temp table scratch ()"
      })
  void aCustomSettingsValueIsInNoStatementsText(String sql) throws SQLException {
    List<String> targets = targets("app.token=hush-@");
    rounds(2, targets, sql("select 1"), Duration.ZERO);
    ServerLog log = ServerLog.fromNow();
    String activity = "select query from pg_stat_activity where usename = '" + LOGIN.user() + "'";

    for (String target : targets) {
      pooled(
          target,
          connection -> {
            run(connection, sql);
            assertThat(observe(activity)).doesNotContain("hush");
            return run(connection, "select 2");
          });
      assertThat(observe(activity)).isNotEmpty().doesNotContain("hush");
    }

    // The log has the texts that were in pg_stat_activity for only a moment.
    assertThat(log.lines())
        .anyMatch(line -> line.endsWith(sql))
        .filteredOn(line -> !line.matches("(?i).*DETAIL: +parameters: .*"))
        .noneMatch(line -> line.contains("hush"));
  }
}
