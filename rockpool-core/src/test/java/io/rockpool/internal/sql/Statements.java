package io.rockpool.internal.sql;

import java.util.List;
import java.util.function.IntUnaryOperator;

/** Generates SQL in which state-setting code hides among harmless code, strings and comments. */
final class Statements {
  /** What the statements refer to. Every function leaves state. */
  static final String SCHEMA =
      """
      create table item (id int, name text, "insert" int);
      insert into item values (1, 'kelp');
      create function leak(anyelement) returns int language sql
        as 'select length(set_config(''app.x'', ''leaked'', false))';
      create function "join"(int) returns int language sql as 'select leak(1)';
      create function "over"(int) returns int language sql as 'select leak(1)';
      create function "Abs"(int) returns int language sql as 'select leak(1)';
      create function "coalesce"(int) returns int language sql as 'select leak(1)'
      """;

  // In the patterns S is a statement, Q a query, E an integer, T a text, X a leak, _ a gap,
  // and % an underscore.
  private static final List<String> STATEMENTS =
      List.of(
          "Q",
          "Q",
          "Q",
          "Q",
          "S;_S",
          "begin;_S;_commit",
          "begin; savepoint a; S; rollback to a; end",
          "explain analyze_Q",
          "explain (analyze)_Q",
          "insert into item_(id, name) values_(E, T) on conflict do nothing returning E",
          "update item set_(id, name) = (E, T) where ctid = '(0,1)'",
          "with gone(a) as (delete from item where id <> 1 returning E)_Q",
          "merge into item using (values (E)) s(a) on (id = a) when not matched then insert (id) values (E)",
          "begin; set_local_app.x = 'a'; set local work%mem = 999; Q; commit",
          "begin; set local session characteristics as transaction read only; commit",
          "begin; set transaction read only; declare c cursor for Q; fetch c; commit",
          "begin; declare c cursor with_hold for Q; commit",
          "begin; set local_seed = 0.5; commit",
          "set_local.x = 'a'",
          "set_app.x = 'a'",
          "select insert_into_temp made from item",
          "update pg%settings set setting = '999' where name = 'work%mem'",
          "listen_news",
          "prepare p as Q");

  private static final List<String> QUERIES =
      List.of(
          "select_E",
          "select E,_T",
          "select distinct on (E)_E from item",
          "select max(E) filter_(where true) over_(order by_(E)) from item",
          "select a from (values (E))_v(a) join_(select E) w(b) on (true) limit 1",
          "with a(n) as (select E),_b(m) as materialized (select E) select n + m from a, b",
          "select E from item where name not like_(T) for update",
          "select n.abs from generate%series(1, 1) n",
          "select n.pg%advisory%lock from generate%series(1, 1) n");

  private static final List<String> INTEGERS =
      List.of(
          "1",
          "2",
          "3",
          "4",
          "5",
          "(E)",
          "E +_E",
          "abs_(E)",
          "length(T)",
          "length(T)",
          "coalesce_(E, E)",
          "cast(E as numeric_(9))::int",
          "case when true then_E end",
          "length(set%config('app.x', T, true))",
          "pg%try%advisory%xact%lock(E)::int",
          "(select_E)",
          "X");

  private static final List<String> LEAKS =
      List.of(
          "leak_(1)",
          "(1).leak",
          "join(1)",
          "over(1)",
          "\"Abs\"(1)",
          "\"coalesce\"(1)",
          "U&\"\\006ceak\"(1)",
          "{fn leak(1)}",
          "(1) operator(pg%catalog.+)_leak(1)",
          "pg%try%advisory%lock(1)::int",
          "length(setseed(0.5)::text)",
          "length(set%config('app.x', 'a', false))",
          "length(set%config('app.x', 'a', not true))");

  private static final List<String> TEXTS =
      List.of(
          "'a'",
          "'X'",
          "'\\'",
          "''''",
          "'--'",
          "'/*'",
          "e'\\''",
          "e'\\\\'",
          "e'a'\n'\\''",
          "$$'$$",
          "$a$ $$ X $a$",
          "U&'a'",
          "T || T",
          "(E)::text");

  private static final List<String> GAPS =
      List.of(
          " ", " ", " ", " ", "\n", "/**/", " /* ' */", "/* /* */ \" */", " -- ' X\n", "--$$\r");

  private static final List<String> DAMAGE =
      List.of("'", "\"", "\\", "$$", "--", "/*", "*/", "\n", ";", "(", ")", ".", "e", " as ");

  private final IntUnaryOperator below;

  /** Takes its choices from {@code below}, which gives a number from 0 up to its argument. */
  Statements(IntUnaryOperator below) {
    this.below = below;
  }

  String next() {
    StringBuilder sql = new StringBuilder();
    expand("S", 0, sql);
    while (below.applyAsInt(5) == 4) {
      sql.insert(below.applyAsInt(sql.length()), DAMAGE.get(below.applyAsInt(DAMAGE.size())));
    }
    return sql.toString();
  }

  private void expand(String pattern, int depth, StringBuilder sql) {
    for (int i = 0; i < pattern.length(); i++) {
      char c = pattern.charAt(i);
      int kind = "SQETX_".indexOf(c);
      if (kind < 0) {
        sql.append(c == '%' ? '_' : c);
      } else {
        List<String> choices = List.of(STATEMENTS, QUERIES, INTEGERS, TEXTS, LEAKS, GAPS).get(kind);
        expand(choices.get(depth > 5 ? 0 : below.applyAsInt(choices.size())), depth + 1, sql);
      }
    }
  }
}
