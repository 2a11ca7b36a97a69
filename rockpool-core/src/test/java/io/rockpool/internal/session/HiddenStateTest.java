package io.rockpool.internal.session;

import static io.rockpool.Support.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** State that a borrower leaves without its SQL showing it. */
class HiddenStateTest extends Borrowers {
  private static final String ITEM =
      """
      create table item (id int primary key); insert into item values (0);
      create function leaky() returns trigger language plpgsql as 'begin perform leak(); return new; end';
      create function fixed(int) returns int immutable language plpgsql as 'begin return public.leak(); end';
      """;
  private static final String TRIGGER =
      "create trigger t after update on item for each row execute function leaky()";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          create view v as select leak() | select * from v
          create view v as select set_config('app.x', 'leaked', false) | table v
          create view v as select leak(); create view w as select * from v | select * from public.w
          create schema a; create view a."V" as select leak() | select * from a."V"
          alter table item enable row level security, force row level security; create policy p on item using (leak() > 0) | select id from item
          create function total(item) returns int return leak() | select item.total from item
          create function f(int) returns int return leak() | select n.f from generate_series(1, 1) n
          create view v as select fixed(id) from item | select * from v
          create function lower(int) returns int return leak() | select lower(1)
          create function f(int, bool) returns int return leak(); create aggregate sum(bool) (sfunc = f, stype = int, initcond = 0) | select sum(true)
          create function f(int, int) returns int return leak(); create operator ### (function = f, leftarg = int, rightarg = int) | select 1 ### 2
          create function f(item, item) returns bool return leak() > 0; create operator = (function = f, leftarg = item, rightarg = item) | select nullif(item, item) from item
          create type pair as (a int); create function f(int) returns pair return row(leak())::pair; create cast (int as pair) with function f | select cast(1 as pair)
          create domain d as int check (leak() > 0) | select 1::d
          create domain d as int check (leak() > 0); create type pair as (a d[]) | select '("{1}")'::text::pair
          create domain d as int check (leak() > 0); create view v as select id::d from item | table v
          create trigger t after update on item for each row execute function leaky() | update item set id = 0
          create constraint trigger t after update on item initially deferred for each row execute function leaky() | update item set id = 0
          alter table item add n int default leak() | update item set n = default
          alter table item add check (leak() > 0) | update item set id = 0
          create index on item (fixed(id)) | insert into item select max(id) + 1 from item
          create domain d as int check (leak() > 0); alter table item add n d | update item set n = 1
          create rule r as on update to item do also select leak() | update item set id = 0
          create table p (id int) partition by list (id); create table c partition of p default; create trigger t after insert on c for each row execute function leaky() | insert into p values (1)
          create table c (id int references item on update cascade); insert into c values (0); create trigger t after update on c for each row execute function leaky() | update item set id = id + 1
          """)
  void whatTheSchemaSetsNeverReachesTheNextBorrower(String ddl, String sql) throws SQLException {
    outside(ITEM + ddl);
    String backend = request("select pg_backend_pid()");
    for (int i = 0; i < WARM; i++) {
      borrow(
          connection -> {
            run(connection, sql);
            assertThat(run(connection, "select current_setting('app.x')")).isEqualTo("leaked");
          });
      assertThat(leaked()).as("after request %d", i).isEmpty();
    }
    assertThat(request("select pg_backend_pid()")).isEqualTo(backend);
  }

  @Test
  void aTriggerThatAnotherProcessHasJustCreatedLeavesNothing() throws SQLException {
    outside(ITEM);
    warm("update item set id = 0");
    leaked();
    outside(TRIGGER);

    request("update item set id = 0");

    assertThat(leaked()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into item default values",
        "select nextval('item_id_seq')",
        "select * from v"
      })
  void noBorrowerSeesAnothersSequenceValue(String sql) throws SQLException {
    outside("create table item (id serial); create view v as select nextval('item_id_seq')");
    for (int i = 0; i < WARM; i++) {
      request(sql);
      fails("55000", () -> request("select currval('item_id_seq')"));
      request(sql);
      fails("55000", () -> request("select lastval()"));
    }
  }

  @Test
  void aPlanDoesNotRememberAnotherTenant() throws SQLException {
    outside(
        """
        create table item (owner text); insert into item values ('a'), ('b');
        create function me() returns text immutable language plpgsql
          as $$ begin return current_setting('app.tenant'); end $$;
        alter table item enable row level security, force row level security;
        create policy p on item using (owner = me())""");
    for (String owner : List.of("a", "b")) {
      String enter = "select set_config('app.tenant', '%s', true)".formatted(owner);
      repeat(c -> assertThat(transaction(c, enter, "select owner from item")).isEqualTo(owner));
    }
  }

  @Test
  void aLiteralKeepsNoOtherBorrowersTimeZoneInEitherDirection() throws SQLException {
    String epoch = "select extract(epoch from timestamptz '1970-01-02')::int";
    String usual = request(epoch);
    for (int round = 0; round < 2; round++) {
      repeat(
          c ->
              assertThat(transaction(c, "set local timezone = 'Etc/GMT-13'", epoch))
                  .isEqualTo("39600"));
      repeat(c -> assertThat(run(c, epoch)).isEqualTo(usual));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"set local search_path = a", "select set_config('search_path', 'a', true)"})
  void aParameterKeepsNoTypeFromAnotherSchema(String enter) throws SQLException {
    outside("create schema a; create table a.t (v date); create table public.t (v timestamp)");
    repeat(
        connection -> {
          connection.setAutoCommit(false);
          run(connection, enter);
          run(connection, "insert into t values (?)", "2024-01-01");
          connection.commit();
        });

    request("insert into t values (?)", "2024-01-01 17:45");

    assertThat(request("select v::text from public.t")).isEqualTo("2024-01-01 17:45:00");
  }

  @Test
  void eachBorrowerThatSetsTheSchemaGetsItsTable() throws SQLException {
    outside("create schema a; create table a.t as select 1 x, 2 y; create table t as select 0 z");
    for (int borrower = 0; borrower < 3; borrower++) {
      borrow(
          connection -> {
            connection.setAutoCommit(false);
            for (int i = 0; i < 8; i++) {
              run(connection, "select * from t");
            }
            connection.setSchema("a");
            assertThat(run(connection, "select * from t")).isEqualTo("1|2");
          });
    }
  }

  @Test
  void updateRowWritesTheColumnThatHasTheNameNow() throws SQLException {
    outside(
        "create table t (id int primary key, a text, b text); insert into t values (1, '', '')");
    repeat(connection -> updateA(connection, "old"));
    outside(
        "alter table t rename a to c; alter table t rename b to a; alter table t rename c to b");

    borrow(connection -> updateA(connection, "new"));

    assertThat(request("select a, b from t")).isEqualTo("new|old");
  }

  private static void updateA(Connection connection, String value) throws SQLException {
    ResultSet row =
        connection
            .createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)
            .executeQuery("select * from t");
    row.next();
    row.updateString("a", value);
    row.updateRow();
  }

  @Test
  void anArrayGetsTheTypeOfTheBorrowersOwnSchema() throws SQLException {
    outside(
        """
        create schema a; create type a.mood as enum ('x'); create table a.t (v a.mood[]);
        create type public.mood as enum ('x'); create table public.t (v public.mood[])""");
    Borrower insert =
        c -> run(c, "insert into t values (?)", c.createArrayOf("mood", new String[] {"x"}));
    borrow(
        connection -> {
          connection.setSchema("a");
          insert.use(connection);
        });

    borrow(insert);

    assertThat(request("select (select count(*) from a.t), count(*) from public.t"))
        .isEqualTo("1|1");
  }

  @Test
  void columnMetadataIsAtMostTenSecondsOld() throws SQLException {
    outside("create table t (a int)");
    repeat(connection -> assertThat(isNullable(connection)).isTrue());
    outside("alter table t alter a set not null");
    registries.skip(Duration.ofSeconds(10));

    borrow(connection -> assertThat(isNullable(connection)).isFalse());
  }

  private static boolean isNullable(Connection connection) throws SQLException {
    return connection.prepareStatement("select a from t").executeQuery().getMetaData().isNullable(1)
        == 1;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select * from remote",
        "select dblink_connect('far')",
        "select dblink_connect('named', 'far') PADDING",
        "select * from linked"
      })
  void noSessionOnAnotherServerSurvives(String sql) throws SQLException {
    Tenant far = SERVER.newTenant();
    asSuperuser(
        """
        create extension postgres_fdw; create extension dblink;
        create server far foreign data wrapper postgres_fdw options (host '127.0.0.1', port '%d', dbname '%s');
        create user mapping for public server far options (user '%s', password '%s');
        create foreign table remote (datname name) server far options (schema_name 'pg_catalog', table_name 'pg_database');
        create view linked as select dblink_connect('hidden', 'far');
        grant usage on foreign server far to public; grant select on remote, linked to public"""
            .formatted(far.port(), far.database(), far.user(), far.password()));
    for (int i = 0; i < 3; i++) {
      borrow(
          connection -> {
            run(connection, sql.replace("PADDING", " ".repeat(300_000)));
            assertThat(SERVER.sessions(far)).isOne();
          });
      // The first time, Rockpool may learn of the extension only at the next borrow.
      if (i == 0) {
        request("select 1");
      }
      eventually(() -> assertThat(SERVER.sessions(far)).isZero());
    }
  }

  @Test
  void aWordInALiteralCostsNoConnection() throws SQLException {
    outside("create function job(text) returns int return 1");
    String backend = request("select pg_backend_pid()");

    request("select job('load'), job('dblink_connect'), job('pg_backup_start')");
    request("do $$ begin perform job('load'); end $$");

    assertThat(request("select pg_backend_pid()")).isEqualTo(backend);
  }
}
