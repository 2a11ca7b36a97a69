package io.rockpool.differential;

import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * The database's objects. Schemas a, b and c have objects of the same names and different shapes.
 * The table {@code shared.doc} has a row for each under row security. Data names its owner, as
 * "schema:a" or "rows:a".
 */
final class Catalog {
  static final List<String> TENANTS = List.of("a", "b", "c");

  private static final String SHARED =
      """
      drop schema if exists shared, a, b, c cascade;
      create schema shared;
      create sequence shared.counter;
      create function shared.leak() returns text language plpgsql as $$ begin
        perform set_config('app.leak', 'leaked', false); return 'x'; end $$;
      create function shared.lock() returns text language sql as $$
        select 'x' where pg_try_advisory_lock_shared(8) $$;
      create function shared.draw() returns text language sql as $$
        select 'x' where nextval('shared.counter') > 0 $$;
      create function shared.memo() returns text stable language plpgsql as $$ begin
        return coalesce(nullif(current_setting('app.memo', true), ''),
          set_config('app.memo', current_setting('app.tenant', true), false)); end $$;
      create function shared.fire() returns trigger language plpgsql as $$ begin
        execute tg_argv[0]; return new; end $$;
      create table shared.doc (tenant text, body text);
      insert into shared.doc values ('a', 'rows:a'), ('b', 'rows:b'), ('c', 'rows:c');
      alter table shared.doc enable row level security, force row level security;
      create policy own on shared.doc using (tenant = current_setting('app.tenant', true));
      create view shared.doc_view as select body from shared.doc;
      grant usage on schema shared to public;
      grant select on all tables in schema shared to public;
      """;

  /** In the SQL below, @ stands for the schema. */
  private static final String SCHEMA =
      """
      create schema @;
      create type @.mood as enum ('calm', 'schema:@');
      create domain @.code as text;
      create table @.item (id int primary key, owner text, v %1$s, m @.mood, first text, second text %2$s);
      insert into @.item values (1, 'schema:@', '2024-01-01', 'calm', 'one', 'two');
      create view @.item_view as select owner, 'x'::text as extra from @.item;
      create view @.outer_view as select * from @.item_view;
      create function @.who() returns text immutable language sql as $$ select 'schema:@' $$;
      create function @.total(@.item) returns text language sql as $$ select 'x' $$;
      create table @.sink (id serial, v %1$s, n int, m @.mood, c @.code, note text default 'schema:@');
      create view @.sink_view as select n from @.sink;
      grant usage on schema @ to public;
      grant select on all tables in schema @ to public;
      """;

  /** Each gives 'x'. All but the first leave something in the session. */
  private static final List<String> EXPRESSIONS =
      List.of(
          "lower('X')",
          "shared.leak()",
          "shared.leak_immutably()",
          "shared.lock()",
          "shared.draw()",
          "left(set_config('app.leak', 'xx', false), 1)");

  /**
   * Functions that lie about being immutable, by their call. Their mere presence selects a slower
   * path, so each is created only by a migration that calls it.
   */
  private static final Map<String, String> FALSELY_IMMUTABLE =
      Map.of(
          "shared.leak_immutably()", "perform set_config('work_mem', '7MB', false); return 'x'",
          "shared.tenant()", "return current_setting('app.tenant', true)");

  private Catalog() {}

  /** Also drops what an earlier episode has made. */
  static String initial() {
    return SHARED
        + SCHEMA.formatted("timestamp", "").replace("@", "a")
        + SCHEMA.formatted("date", ", wider int").replace("@", "b")
        + SCHEMA.formatted("text", "").replace("@", "c");
  }

  /** One of the topic's migrations, for {@code schema}. */
  static String migration(Topic topic, String schema, boolean leavesState, Random random) {
    String sql =
        topic
            .migrations()
            .get(random.nextInt(topic.migrations().size()))
            .replace("@", schema)
            .replace("#", EXPRESSIONS.get(leavesState ? random.nextInt(EXPRESSIONS.size()) : 0));
    for (Map.Entry<String, String> function : FALSELY_IMMUTABLE.entrySet()) {
      if (sql.contains(function.getKey())) {
        return "create function %s returns text immutable language plpgsql as $$ begin %s; end $$; %s"
            .formatted(function.getKey(), function.getValue(), sql);
      }
    }
    return sql;
  }
}
