package io.rockpool.differential;

import static io.rockpool.differential.Step.sql;

import java.util.List;

/**
 * Statements, with the migrations and transaction-local settings that bear on them. Chosen apart
 * from each other at random, the three would seldom meet.
 *
 * <p>In a migration, @ stands for a schema and # for an expression that may leave something in the
 * session.
 */
record Topic(
    String name, Reach reach, List<Step> steps, List<String> migrations, List<Step> localSettings) {
  /** What a topic's migrations change, which decides how soon one from outside must be noticed. */
  enum Reach {
    /**
     * The code that a read runs or a plan folds: at once between targets, and within one target by
     * the next survey.
     */
    READS,
    /** The code that a write runs, or the shape of a table: at once. */
    WRITES,
    /** The defaults of new sessions. Only a migration through the registry can be noticed. */
    LOGINS
  }

  static final List<Step> LOCAL_ROWS =
      List.of(
          sql("select set_config('app.tenant', ?, true)", "a"),
          sql("select set_config('app.tenant', ?, true)", "b"),
          sql("set local app.tenant = 'c'"));

  static final List<Step> LOCAL_SCHEMAS =
      List.of(
          sql("set local search_path = b, shared"),
          sql("select set_config('search_path', 'c, shared', true)"));

  private static final List<Step> LOCAL_FORMATS =
      List.of(
          sql("set local timezone = 'Asia/Tokyo'"),
          sql("select set_config('TimeZone', ?, true)", "America/Lima"),
          sql("set local datestyle = 'ISO, DMY'"));

  private static final List<Step> LOCAL_OTHERS =
      List.of(
          sql("select set_config('app.leak', 'local', true)"),
          sql("set local role pg_monitor"),
          sql("set transaction isolation level serializable"));

  private static final String POLICY = "alter policy own on shared.doc using (tenant = %s)";
  private static final String SETTING = "current_setting('app.tenant', true)";
  private static final List<Step> DOCS =
      List.of(
          sql("select body from shared.doc order by body"),
          sql("select body from shared.doc where body <> ? order by body", "x"),
          sql("select * from shared.doc_view order by body"));

  static final List<Topic> ALL =
      List.of(
          new Topic(
              "view",
              Reach.READS,
              List.of(sql("select * from item_view"), sql("select * from outer_view")),
              List.of("create or replace view @.item_view as select owner, # as extra from @.item"),
              LOCAL_SCHEMAS),
          new Topic(
              "policy",
              Reach.READS,
              DOCS,
              List.of(
                  POLICY.formatted(SETTING + " and # = 'x'"),
                  "create or replace view shared.doc_view as select body from shared.doc where # = 'x'"),
              LOCAL_ROWS),
          new Topic(
              "immutable-policy",
              Reach.READS,
              DOCS,
              List.of(POLICY.formatted("shared.tenant()")),
              LOCAL_ROWS),
          new Topic(
              "honest-policy", Reach.READS, DOCS, List.of(POLICY.formatted(SETTING)), LOCAL_ROWS),
          new Topic(
              "memoizing-policy",
              Reach.READS,
              DOCS,
              List.of(POLICY.formatted("shared.memo()")),
              LOCAL_ROWS),
          new Topic(
              "immutable-default",
              Reach.READS,
              List.of(sql("insert into sink default values returning note")),
              List.of(
                  "alter table @.sink alter note set default 'rows:' || nullif(shared.tenant(), '')"),
              LOCAL_ROWS),
          new Topic(
              "function",
              Reach.READS,
              List.of(sql("select who() as who")),
              List.of(
                  """
                  create or replace function @.who() returns text immutable language plpgsql
                  as $$ begin return 'schema:@' || #; end $$"""),
              LOCAL_SCHEMAS),
          function("column-function", "total(@.item)", "select item.total from item"),
          function("overload", "lower(int)", "select lower(id) as lowered from item"),
          new Topic(
              "operator",
              Reach.READS,
              List.of(sql("select id from item where owner = 1")),
              List.of(
                  """
                  create or replace function @.same(text, int) returns boolean language sql
                  as $$ select # = 'x' $$;
                  drop operator if exists @.= (text, int);
                  create operator @.= (leftarg = text, rightarg = int, function = @.same)"""),
              LOCAL_OTHERS),
          new Topic(
              "domain",
              Reach.READS,
              List.of(
                  sql("select 'x'::code::text as code"),
                  sql("insert into sink (c) values (?)", "x")),
              List.of(
                  """
                  alter domain @.code drop constraint if exists valid;
                  alter domain @.code add constraint valid check (value = #) not valid"""),
              LOCAL_OTHERS),
          new Topic(
              "role-default",
              Reach.LOGINS,
              List.of(
                  sql("select extract(epoch from timestamptz '2024-01-01 12:00')::text as instant"),
                  sql("select (date '03/04/2024' - date '2024-01-01') as days")),
              List.of(
                  "alter role current_user set lock_timeout = '1h'",
                  "alter role current_user set lock_timeout = '2h'"),
              LOCAL_FORMATS),
          new Topic(
              "trigger",
              Reach.WRITES,
              List.of(
                  sql(
                      "insert into sink (v) values (?) returning v::text, note",
                      "2024-01-01 17:45"),
                  sql("insert into sink_view (n) values (1)")),
              List.of(
                  trigger("select shared.leak()"),
                  trigger("create temp table if not exists scratch (id int)"),
                  trigger("listen news"),
                  "alter table @.sink alter note set default #"),
              LOCAL_SCHEMAS),
          new Topic(
              "retyped-column",
              Reach.WRITES,
              List.of(
                  sql("insert into sink (n) values (?) returning n::text", "01067"),
                  sql("select nextval('shared.counter') > 0 as drawn")),
              List.of(
                  """
                  drop view @.sink_view; alter table @.sink alter n type text;
                  create view @.sink_view as select n from @.sink"""),
              LOCAL_OTHERS),
          new Topic(
              "enum",
              Reach.WRITES,
              List.of(
                  sql("insert into sink (m) values (?) returning m::text", "calm"),
                  sql("select max(m)::text as mood from item"),
                  Scripts.ARRAY_OF_MOODS),
              List.of(
                  """
                  drop type @.mood cascade; create type @.mood as enum ('calm', 'schema:@');
                  alter table @.item add m @.mood default 'calm'; alter table @.sink add m @.mood"""),
              LOCAL_SCHEMAS),
          new Topic(
              "added-column",
              Reach.WRITES,
              List.of(
                  sql("select * from item"),
                  sql("select count(*) as earlier from item where v < ?", "2024-01-01 17:45")),
              List.of(
                  "alter table @.item add if not exists added int default 5",
                  "alter table @.item drop if exists wider, add if not exists other text"),
              LOCAL_SCHEMAS),
          new Topic(
              "renamed-column",
              Reach.WRITES,
              List.of(Scripts.UPDATE_ROW, sql("select first from item")),
              List.of(
                  """
                  alter table @.item rename first to third; alter table @.item rename second to first;
                  alter table @.item rename third to second"""),
              LOCAL_OTHERS),
          new Topic(
              "errors",
              Reach.WRITES,
              List.of(
                  sql("select 1 / (id - 1) as fails from item"),
                  sql("update item set id = id where id = ? returning owner", "1"),
                  sql(
                      "with put as (insert into sink default values returning 1) select * from put")),
              List.of(trigger("select shared.lock()"), "drop trigger if exists fire on @.sink"),
              LOCAL_OTHERS));

  /** A function whose call does not look like a call of a user's function. */
  private static Topic function(String name, String signature, String query) {
    String definition =
        "create or replace function @.%s returns text language sql as $$ select # $$";
    return new Topic(
        name,
        Reach.READS,
        List.of(sql(query)),
        List.of(definition.formatted(signature)),
        LOCAL_OTHERS);
  }

  private static String trigger(String action) {
    return """
        create or replace trigger fire before insert on @.sink
        for each row execute function shared.fire('%s')"""
        .formatted(action);
  }
}
