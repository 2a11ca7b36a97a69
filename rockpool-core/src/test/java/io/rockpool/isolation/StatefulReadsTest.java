package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** SQL that looks like a plain read, and reaches code that leaves something in the session. */
class StatefulReadsTest extends Neighbours {
  private static final String LEAVE =
      "create function leave() returns text language plpgsql as $$ begin %s; return 'x'; end $$;";
  private static final String SET = "perform set_config('app.left', 'behind', false)";
  private static final String LEFT = "select coalesce(current_setting('app.left', true), '')";
  private static final String PLAIN_VIEW = "create view report as select 'x' as x";
  private static final String STATEFUL_VIEW =
      "create or replace view report as select leave() as x";
  private static final Request REPORT = sql("select x from report");

  @ParameterizedTest
  @ValueSource(ints = {0, 25})
  void aHelperThatMemoizesTheTenantServesNoOther(int secondsLater) throws SQLException {
    outside(NOTES);
    Request read = sql("select owner from note");
    warm(rowTenants(), read);
    outside(
        """
        create function me() returns text stable language plpgsql as $$ begin
          return coalesce(nullif(current_setting('app.memo', true), ''),
            set_config('app.memo', current_setting('app.tenant'), false)); end $$;
        alter policy own on note using (owner = me())""");
    assertThat(pooled(rowTenants().get(2), read)).isEqualTo("c");

    registries.advance(Duration.ofSeconds(secondsLater));

    assertAnswersAsFresh(rowTenants(), read);
  }

  /** What a function does, and the query that would show it. */
  static Stream<Arguments> states() {
    return Stream.of(
        argumentSet("a custom setting", SET, LEFT),
        argumentSet("a built-in setting", "set work_mem = '7MB'", "show work_mem"),
        argumentSet("the time zone", "set timezone = 'Asia/Tokyo'", "show timezone"),
        argumentSet("the schema path", "set search_path = public, other", "show search_path"),
        argumentSet(
            "an advisory lock",
            "perform pg_advisory_lock_shared(17)",
            "select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()"),
        argumentSet(
            "a temporary table",
            "create temp table if not exists scratch ()",
            "select to_regclass('pg_temp.scratch')"),
        argumentSet("a channel", "listen news", "select count(*) from pg_listening_channels()"),
        argumentSet(
            "a cursor",
            "execute 'declare held cursor with hold for select 1'",
            "select count(*) from pg_cursors where name = 'held'"),
        argumentSet(
            "a prepared name",
            "execute 'prepare named as select 1'",
            "select count(*) from pg_prepared_statements where from_sql"));
  }

  @ParameterizedTest
  @MethodSource("states")
  void whatAViewNewlyLeavesReachesNoOtherTarget(String action, String probe) throws SQLException {
    outside(PLAIN_VIEW);
    List<String> targets = rowTenants();
    warm(targets, REPORT);
    String clean = fresh(targets.get(1), sql(probe));

    outside(LEAVE.formatted(action) + STATEFUL_VIEW);

    for (int round = 0; round < 3; round++) {
      pooled(targets.get(0), REPORT);
      assertThat(pooled(targets.get(1), sql(probe))).isEqualTo(clean);
    }
  }

  /** Objects that call {@code leave()}, and a read that does not name them. */
  static Stream<Arguments> hidingPlaces() {
    String cast =
        """
        create type mood as enum ('calm'); create table item as select 'calm'::mood as m;
        create function as_json(mood) returns json return to_json(leave());
        create cast (mood as json) with function as_json""";
    String domain =
        """
        create domain code as text check (value = leave());
        create type pair as (c code); create table item as select null::pair as p;
        create view parsed as select c::text from jsonb_to_record('{"c": "x"}') as r(c code)""";
    return Stream.of(
        argumentSet("a cast under json_agg", cast, "select json_agg(m) from item"),
        argumentSet("a cast under to_jsonb", cast, "select to_jsonb(item) from item"),
        argumentSet(
            "a domain under jsonb_to_record",
            domain,
            "select c from jsonb_to_record('{\"c\": \"x\"}') as r(c code)"),
        argumentSet("the same in a view", domain, "select c from parsed"),
        argumentSet(
            "a domain under jsonb_populate_record",
            domain,
            "select jsonb_populate_record(p, '{\"c\": \"x\"}') from item"),
        argumentSet(
            "a function that passes for a column",
            "create table item as select 1 as id; create function total(item) returns text return leave()",
            "select item.total from item"),
        argumentSet(
            "an overload of a built-in function",
            "create function lower(int) returns text return leave()",
            "select lower(1)"),
        argumentSet(
            "an aggregate",
            """
            create function step(text, bool) returns text return leave();
            create aggregate sum(bool) (sfunc = step, stype = text)""",
            "select sum(true)"),
        argumentSet(
            "a stable helper of a helper",
            """
            create function helper() returns text stable language sql as 'select leave()';
            create view report as select helper() as x""",
            "select x from report"));
  }

  @ParameterizedTest
  @MethodSource("hidingPlaces")
  void whatAReadLeavesUnseenReachesNoLaterBorrower(String objects, String read)
      throws SQLException {
    outside(LEAVE.formatted(SET) + objects);
    assertThat(fresh(target(), sql(read, LEFT))).isEqualTo("behind");

    for (List<String> targets : List.of(List.of(target()), rowTenants())) {
      warm(targets, sql(read, LEFT));
      for (String next : targets) {
        pooled(targets.get(0), sql(read));
        assertThat(pooled(next, sql(LEFT))).isEmpty();
      }
    }
  }

  @Test
  void withinOneTargetTheNextSurveyResetsEverySessionThatReadAStatefulView() throws SQLException {
    pools = registries.build(builder -> builder.maxConnections(2));
    outside(PLAIN_VIEW);
    List<String> one = List.of(target());
    Request both = sql("select x from report", LEFT);
    warm(one, first -> both.on(first) + pooled(target(), both));
    outside(LEAVE.formatted(SET) + STATEFUL_VIEW);
    pooled(target(), first -> REPORT.on(first) + pooled(target(), REPORT));

    // The view is not read again, so only the survey can tell that these sessions need a reset.
    untilTheNextSurvey(one, sql(LEFT));

    try (Connection first = borrow(target());
        Connection second = borrow(target())) {
      assertThat(List.of(run(first, LEFT), run(second, LEFT))).containsOnly("");
    }
    pooled(target(), REPORT);
    assertThat(pooled(target(), sql(LEFT))).isEmpty();
  }

  @Test
  void aViewMadeStatefulThroughTheRegistryHasNoWindow() throws SQLException {
    outside(PLAIN_VIEW);
    warm(List.of(target()), sql("select x from report", LEFT));

    pooled(target(), sql(LEAVE.formatted(SET), STATEFUL_VIEW));

    pooled(target(), REPORT);
    assertThat(pooled(target(), sql(LEFT))).isEmpty();
  }
}
