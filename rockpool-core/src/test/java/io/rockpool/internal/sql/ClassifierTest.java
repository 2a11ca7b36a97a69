package io.rockpool.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class ClassifierTest {
  /** One statement a line, with ¶ for a line break inside it. */
  private static void assertEffect(Effect expected, String statements) {
    assertSoftly(
        softly ->
            statements
                .lines()
                .map(line -> line.replace('¶', '\n'))
                .forEach(
                    sql ->
                        softly
                            .assertThat(Effect.of(Classifier.judge(sql)))
                            .as(sql)
                            .isEqualTo(expected)));
  }

  @Test
  void plainQueriesAndTransactionControlAreHarmless() {
    assertEffect(
        Effect.NONE,
        """

        ;;
        SELECT 1; select 2.5e-3, .5, $1, ?;
        (select 1) union all (select 2) order by (1) limit (1) offset (0)
        values (1, 'a'), (2, 'b')
        table item
        select count(*), pg_catalog.lower(name), "upper"(name), NOW() from item
        select 'f(x); set a = 1', 'it''s f(', E'\\' f(', $$ f( $$, $a$ $$ f( $a$, U&'f(' -- f(
        select 1 /* f( /* nested */ f( */, "f(", "a""f(", naïve, a$b$ from t
        select a::numeric(10, 2), cast(a as vector(3)), a::public.geometry(point) from t
        select cast(a as character varying(9)), b::timestamp(6) with time zone at time zone (?)
        select * from (select 1, 2) v(a, b)
        select * from t join (select 1) s using (id) left join (select 2) r on (s.a = r.a)
        select sum(a) filter (where b) over (partition by (c) order by (d)) from t window w as ()
        select percentile_cont(0.5) within group (order by a) from t group by grouping sets ((a))
        select distinct on (a) lower(a) from t where a not like (?) and b ilike (?) escape '\\'
        select (t).*, data ?? 'a', data ->> 'b', tags[1:2] from t tablesample system (1)
        with recursive a(n) as (select 1), b(m) as not materialized (select 2) table b
        select * from t for update skip locked
        select * from t for no key update of t nowait
        select pg_advisory_xact_lock(1), pg_try_advisory_xact_lock(2), pg_notify('a', 'b')
        select pg_catalog.set_config('lock_timeout', lower(?), TRUE)
        select setting from pg_catalog.pg_settings
        explain (analyze, format json) select 1
        explain analyze verbose (select 1)
        declare c no scroll cursor for select 1; fetch 1 from c; close c
        begin isolation level serializable; savepoint a; rollback to a; release a; commit
        start transaction read only; lock table t; set constraints all deferred; end
        set local statement_timeout = 5; set transaction read only; abort
        show search_path; notify news, 'hello'
        """);
  }

  @Test
  void theUsualQueriesOfHibernateAndJooqAreHarmless() {
    assertEffect(
        Effect.NONE,
        """
        select i1_0.id,i1_0.name from item i1_0 where i1_0.id=? for no key update
        select i1_0.id from item i1_0 where i1_0.id = any (?) and i1_0.kind in (?,?)
        select i1_0.id from item i1_0 order by 1 desc nulls last offset ? rows fetch first ? rows only
        select count(i1_0.id) from item i1_0 where upper(i1_0.name) like upper(?) escape '\\'
        select i1_0.id from item i1_0 where i1_0.name like replace(?,'\\','\\\\') escape ''
        select a1_0.id from a a1_0 left join (b b1_0 join c b1_1 on b1_0.id=b1_1.id) on a1_0.b=b1_0.id
        select extract(year from o1_0.at),substring(o1_0.s from 1 for 2),trim(BOTH from o1_0.s) from o o1_0
        select case when exists(select 1 from l l1_0) then (1) else coalesce(nullif(?,0),1) end,localtimestamp(6)
        select d1_0.n from (select count(*) from item i1_0) d1_0(n) join lateral (select 1) x(y) on true
        with tree (id,depth) as (select n1_0.id,0 from node n1_0) select t1_0.id from tree t1_0
        /* <criteria> */ select cast(i1_0.n as varchar(255)),position(? in i1_0.s) from item i1_0
        select "public"."item"."id" from "public"."item" where ("item"."id", 1) > (?, cast(? as int))
        select "t"."a" from (select ?) as "t" ("a") offset ? rows fetch next ? rows only
        select timestamp '2020-01-01 00:00:00.0'
        select (select coalesce(jsonb_agg(jsonb_build_array(v0)), jsonb_build_array()) from (select 1 as v0) as t)
        with "a"("x") as (select 1), "b"("y") as (select 2) select row_number() over (order by "x") from "a"
        select array_agg("a" order by "b"), string_agg(cast("a" as varchar), ',') from "t" group by rollup ("c")
        """);
  }

  @Test
  void rowsInAListOfTablesKeepTheirStatementPrepared() {
    String sql = "select a from (values (?), (?)) as t (a), only u";
    assertThat(Effect.of(Classifier.judge(sql))).isNotEqualTo(Effect.FULL);
  }

  @Test
  void aWriteNeedsTheLightReset() {
    assertEffect(
        Effect.LIGHT,
        """
        insert into item (name,id) values (?,?)
        insert into item as i1_0(id) values (?) on conflict(id) do update set n=excluded.n
        insert into "public"."item" ("id") values (nextval('s')) returning "public"."item"."id"
        insert into t (a) select 1 on conflict on constraint k do update set (a, b) = (1, 2)
        update item i1_0 set name=?,version=(i1_0.version+1) where i1_0.id=?
        update "item" set ("a", "b") = row (?, ?) where "id" = ?
        delete from item where id=? and version=?
        merge into t using (values (?)) s(a) on (t.a=s.a) when not matched then insert (a) values (s.a)
        merge into t as t using (select cast(? as bigint) id) as s on (t.id=s.id) when matched then delete
        with gone as (delete from a returning *) select count(*) from gone
        with a as (select 1), b as (insert into t (n) table a returning n) insert into u (n) table b
        explain analyze update t set a = pg_catalog.abs(a)
        truncate t
        select nextval('item_seq')
        select 1; delete from t
        """);
  }

  @Test
  void aCallNeedsTheLightResetWhereverItStands() {
    assertEffect(
        Effect.LIGHT,
        """
        select f()
        select f /* */ (1)
        select public.lower('a')
        select other.pg_catalog.lower('a')
        select "LOWER"('a')
        select "coalesce"(1)
        select t.values(1)
        select lower(f(1))
        select distinct on (a) f(a) from t
        update t set a = 1 returning with (old as o) f(a)
        select (1) operator(public.+) f(1)
        select * from a, f(x) as (c int)
        select * from unnest(x) with ordinality as (a int), f(x) as (c int)
        select join(1)
        select 1 order by like(1)
        select * from a join b on conflict(1)
        select case when a then insert(1) end
        select over(1)
        select (42).pg_advisory_lock
        select n.pg_advisory_lock from generate_series(1, 1) n
        select n.setseed from unnest(?) n
        call p()
        select setseed(0.5)
        select query_to_xml('select f()', true, true, '')
        {call p()}
        {? = call f(?)}
         { CALL a.p(?, ?) }
        select * from unnest(?) with ordinality as u(x, n)
        select * from t join generate_series(1, 2) n on true
        select * from t, lateral abs(t.a) n
        """);
  }

  @Test
  void noStringOrCommentHidesACall() {
    assertEffect(
        Effect.LIGHT,
        """
        select '\\', f() --'
        select E'\\\\', f() --'
        select 1 -- comment¶, f()
        select 1 +-- '¶f() --'
        select a$$, f(), b$$
        select $a$ $b$ $a$, f(), $b$ $a$ $b$
        select 1 /* /* */ ' */, f() --'
        select abs?(1)
        """);
  }

  @Test
  void aCustomSettingNeedsTheLightReset() {
    assertEffect(
        Effect.LIGHT,
        """
        set local.x = 1
        set transaction . x = 1
        set a.b = 1; select f()
        select 1; set a.b = 1
        select set_config('a.b', 'c', false)
        select set_config('a.b', 'c', ?)
        select set_config('a.b', 'c', not true)
        select set_config('a.b', 'c', true and false)
        select set_config('a.b', f(), true)
        SET LOCAL app.tenant = '7'
        select set_config('app.tenant', ?, true)
        set hnsw.ef_search = 100
        """);
  }

  @Test
  void whatOthersCouldWaitForIsNotLeftUntilTheNextBorrower() {
    List<String> holding =
        List.of(
            "listen news",
            "UNLISTEN *",
            "select pg_advisory_lock(1)",
            "select pg_catalog.pg_try_advisory_lock_shared(1)",
            "select dblink_connect('far')",
            "declare c cursor with hold for select 1",
            "set idle_in_transaction_session_timeout = 5");
    assertEffect(Effect.LIGHT, String.join("\n", holding));
    assertThat(holding).allMatch(sql -> has(Activity.HOLDS, sql));
    assertThat(List.of("select f()", "delete from t", "select pg_advisory_xact_lock(1)"))
        .noneMatch(sql -> has(Activity.HOLDS, sql));
  }

  @Test
  void aLockOrANotificationMakesItsCommitWait() {
    assertThat(
            List.of(
                "lock table t",
                "notify news",
                "select pg_notify('a', 'b')",
                "select pg_try_advisory_xact_lock_shared(1)",
                "set transaction isolation level serializable"))
        .allMatch(sql -> has(Activity.STEERED, sql));
    assertThat(has(Activity.STEERED, "select lock, notify from t")).isFalse();
  }

  private static boolean has(int activity, String sql) {
    return (Classifier.judge(sql).activity() & activity) != 0;
  }

  @Test
  void aLiteralThatMeansNowIsNotKeptPrepared() {
    assertEffect(
        Effect.FULL,
        """
        select 'now'::timestamptz
        select timestamp ' NOW '
        select * from t where day = 'today'
        select 'tomorrow 10:00'::timestamp
        select $$yesterday$$::date
        select '[now,infinity)'::tstzrange
        select '{today}'::date[]
        insert into t values ('now')
        """);
    assertEffect(
        Effect.NONE,
        """
        select now(), current_date, 'snow', 'nowhere', 'not now, thanks'
        select now, "today" from t -- 'now'
        """);
  }

  @Test
  void whatPlansRememberAndAnythingInDoubtNeedsTheFullReset() {
    assertEffect(
        Effect.FULL,
        """
        set role reader
        set local role reader
        set local time zone 'UTC'
        set local standard_conforming_strings = off
        set search_path = a, b;
        set session characteristics as transaction read only
        set seed = 0.5
        set session "SEED" to 0.5
        set local seed = 0.5
        select set_config(?, 'a', true)
        select set_config('search_path', 'a', true)
        select set_config('a.b' || ?, 'a', true)
        reset all
        prepare p as select 1
        explain analyze execute p
        do $$ begin end $$
        copy t from stdin
        create temp table t (a int)
        select 1 into temp t
        select insert into temp t from u
        with a as (select 1) select 1 as merge into temp t
        select set_config(is_local => false, setting_name => 'a.b', new_value => 'true')
        select set_config('Seed', '0.5', true)
        update pg_settings set setting = '1' where name = 'work_mem'
        with a as (update pg_catalog."pg_settings" set setting = '1') select 1
        select $$a$$$$; set role admin; $$
        select 1 /*/ ; set a.b = 1; */
        select U&"abs" UESCAPE 'a' (1)
        select 1into temp t
        select {fn user()}
        select E'a'¶'\\'', f() --'
        select 'unfinished
        select (1
        set work_mem = 64
        deallocate all
        select * from pg_prepared_statements
        {call p({fn user()})}
        {call p()}; set role admin
        """);
  }

  private static Commands commands(String sql) {
    return Classifier.judge(sql).commands();
  }

  @Test
  void ddlIsToldFromOtherState() {
    assertThat(
            List.of(
                "CREATE TRIGGER t AFTER INSERT ON item EXECUTE FUNCTION f()",
                "set role owner; alter/**/table item enable trigger t",
                "do $$ begin execute 'drop trigger t on item'; end $$",
                "do 'begin execute ''drop table t''; end'",
                "select 1;" + " ".repeat(Classifier.MAX_LENGTH) + "drop table t"))
        .allMatch(sql -> commands(sql).changesSchema);
    assertThat(
            List.of(
                "select 'create table t'",
                "select f('drop table t')",
                "create temp table t (a int)",
                "select a.drop from t a"))
        .noneMatch(sql -> commands(sql).changesSchema);
  }

  @Test
  void onlyRealCommandsOutlastAReset() {
    assertThat(
            List.of(
                "LOAD 'auto_explain'",
                "select pg_catalog.\"pg_backup_start\"(?)",
                "do $$ begin load 'x'; end $$",
                "do $$ begin execute format('load %L', 'x'); end $$"))
        .allMatch(sql -> commands(sql).lasts);
    assertThat(
            List.of(
                "select job('load')",
                "select load from t where f(load) = 'x'",
                "select f('pg_backup_start')"))
        .noneMatch(sql -> commands(sql).lasts);
  }

  @Test
  void changesToLoginsNameTheirRolesAndDatabases() {
    assertThat(commands("alter role App in database \"Shop\" set work_mem = big").logins)
        .contains("app", "Shop")
        .doesNotContain("big");
    assertThat(commands("drop user a, b; alter database c reset all").logins)
        .containsOnly("a", "b", "c");
    assertThat(commands("alter role all set work_mem = 1").logins).contains(Commands.ANY_LOGIN);
    assertThat(
            commands("alter role a password 'x'; create role b; alter table c set logged").logins)
        .isEmpty();
  }

  @Test
  void deepAndLongTextsAreJudgedWithoutRecursion() {
    int n = Classifier.MAX_LENGTH / 5;
    assertEffect(Effect.NONE, "select " + "(".repeat(n) + "1" + ")".repeat(n));
    assertEffect(Effect.NONE, "select 1 " + "/* ".repeat(n - 2) + "*/".repeat(n - 2));
    assertEffect(Effect.FULL, "select 1" + " ".repeat(Classifier.MAX_LENGTH));
  }

  @Test
  void verdictsRetainNoSecretAndNoHugeText() {
    Verdicts verdicts = new Verdicts();
    WeakReference<String> plain = judged(verdicts, "select name from item where id = ?");
    List<WeakReference<String>> dropped =
        List.of(
            judged(verdicts, "alter role app password 'hunter2'"),
            judged(verdicts, "alter role app password \"hunter2\""),
            judged(verdicts, "insert into tenant values ($$postgres://app:hunter2@db$$)"),
            judged(verdicts, "select 1 -- hunter2"),
            judged(verdicts, "select 1" + ", 1".repeat(10_000)));

    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .until(
            () -> {
              System.gc();
              return dropped.stream().allMatch(text -> text.refersTo(null));
            });
    assertThat(plain.get()).isNotNull();
    assertThat(verdicts.of("select name from item where id = ?"))
        .isSameAs(verdicts.of(plain.get()));
  }

  @Test
  void verdictsAreBounded() {
    Verdicts verdicts = new Verdicts();
    String padding = " ".repeat(10_000);
    List<WeakReference<String>> texts =
        IntStream.range(0, 1000).mapToObj(i -> judged(verdicts, "select " + i + padding)).toList();
    System.gc();

    assertThat(texts.stream().filter(text -> !text.refersTo(null)).count()).isBetween(1L, 210L);
    assertThat(Effect.of(verdicts.of("select 0" + padding))).isEqualTo(Effect.NONE);
  }

  private static WeakReference<String> judged(Verdicts verdicts, String sql) {
    String copy = String.valueOf(sql.toCharArray());
    assertThat(verdicts.of(copy)).isSameAs(verdicts.of(copy));
    return new WeakReference<>(copy);
  }
}
