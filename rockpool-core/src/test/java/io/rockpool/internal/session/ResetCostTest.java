package io.rockpool.internal.session;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.SessionReset;
import io.rockpool.testkit.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which borrowers pay for a reset, and when a connection is not worth one. */
class ResetCostTest extends Borrowers {
  private static final String SCHEMA =
      """
      create table item (id serial primary key, name text check (length(name) > 0),
        parent int references item on delete cascade, u uuid default gen_random_uuid(), at timestamptz default now());
      create index on item (lower(name));
      create domain price as numeric check (value > 0); alter table item add p price;
      create view names as select id, upper(name) as name, count(*) over () from item where at < now();
      create view leaky as select leak();
      alter table item enable row level security, force row level security;
      create policy p on item using (coalesce(current_setting('app.tenant', true), '') <> 'nobody')""";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select i1_0.id,i1_0.name from public.item i1_0 where i1_0.id=1 for no key update",
        "select * from names",
        "select * from leaky",
        "insert into item (name, p) values ('kelp', 1::price) returning id",
        "select nextval('item_id_seq')"
      })
  void ordinarySqlCostsNoFullReset(String sql) throws SQLException {
    outside(SCHEMA);

    repeat(c -> transaction(c, "select set_config('app.tenant', '7', true)", sql));

    assertThat(fullResets()).isZero();
    assertThat(pools.stats().totals().logins()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"insert into item (name) values ('kelp')", "select * from leaky"})
  void aLightResetMakesNobodyWait(String sql) throws Exception {
    outside(SCHEMA);
    try (Relay relay = Relay.to(SERVER)) {
      pool = pools.dataSource(tenant.via(relay).url());
      warm(sql);
      Connection connection = pool.getConnection();
      run(connection, sql);

      relay.freeze();
      connection.close();
      connection = pool.getConnection();
      relay.thaw();

      assertThat(run(connection, "select coalesce(current_setting('app.x', true), '')")).isEmpty();
      connection.close();
      assertThat(pools.stats().totals().logins()).isOne();
    }
  }

  @Test
  void aStatementSentBehindAResetThatFailsDoesNotRun() throws Exception {
    outside(
        """
        create table item (id int);
        create function litter() returns int language plpgsql as $$ begin
          create temp table if not exists held (); set lock_timeout = 20; return 1; end $$;
        create view v as select litter()""");
    try (Relay relay = Relay.to(SERVER);
        Connection rival = SERVER.admin(tenant.database())) {
      pool = pools.dataSource(tenant.via(relay).url());
      warm("select * from v");
      Connection first = pool.getConnection();
      run(first, "select * from v");
      // The reset has to drop the table, and will not get its lock.
      run(
          rival,
          "begin; lock table %s.held"
              .formatted(
                  SERVER.value(
                      String.class,
                      tenant.database(),
                      "select relnamespace::regnamespace::text from pg_class where relname = 'held'")));
      String cancel =
          "select count(pg_cancel_backend(pid)) from pg_stat_activity where wait_event_type = 'Lock' and usename = '%s'"
              .formatted(tenant.user());
      relay.freeze();
      first.close();

      try (Connection second = pool.getConnection()) {
        Future<String> insert = inThread(() -> run(second, "insert into item values (1)"));
        relay.thaw();
        eventually(
            () -> assertThat(SERVER.value(Long.class, cancel) > 0 || insert.isDone()).isTrue());
        assertThatThrownBy(insert::get).cause().hasFieldOrPropertyWithValue("SQLState", "57014");
        assertThatThrownBy(() -> run(second, "insert into item values (2)"))
            .isInstanceOf(SQLException.class);
      }
      run(rival, "rollback");
      assertThat(request("select count(*) from item")).isEqualTo("0");
    }
  }

  @Test
  void aNewViewThatChangesAReportedSettingIsCaughtAtOnce() throws SQLException {
    outside("create view v as select '' as zone");
    warm("select * from v");
    outside(
        "create or replace view v as select set_config('TimeZone', 'Asia/Kathmandu', false) as zone");

    request("select * from v");

    assertThat(request("show timezone")).isNotEqualTo("Asia/Kathmandu");
  }

  @Test
  void backslashesAreInDoubtWithoutStandardConformingStrings() throws SQLException {
    pool = pools.dataSource(tenant.jdbcUrl() + "&options=-c%20standard_conforming_strings%3Doff");
    request("select 'a\\'', leak() --'");
    assertThat(leaked()).isEmpty();
  }

  @Test
  void aConnectionRetiresBeforeTheDriverLosesCountOfItsResets() throws SQLException {
    for (int i = 0; i < 4; i++) {
      assertThat(pools.stats().totals().logins()).isLessThan(2);
      request("deallocate all;".repeat(8191));
    }
    assertThat(SERVER.sessions(tenant)).isZero();
  }

  @Test
  void stateThatNoResetClearsEndsTheConnection() throws SQLException {
    pool = pools.dataSource(SERVER.superuser().url());
    String backend = request("select pg_backend_pid()");
    request("load 'auto_explain'");
    assertThat(request("select pg_backend_pid()")).isNotEqualTo(backend);
  }

  @ParameterizedTest
  @EnumSource
  void aBorrowerThatAsksForReadOnlyIsNoDemotion(SessionReset mode) throws SQLException {
    outside(SCHEMA);
    pool =
        registries
            .build(it -> it.sessionReset(mode))
            .dataSource(tenant.jdbcUrl() + "&readOnlyMode=always");
    String backend = request("select pg_backend_pid()");
    for (Borrower asks :
        List.<Borrower>of(
            c -> c.setReadOnly(true),
            c -> run(c, "begin read only"),
            c -> run(c, "set default_transaction_read_only = on"))) {
      request("delete from item");
      borrow(
          connection -> {
            asks.use(connection);
            fails("25006", () -> run(connection, "delete from item"));
          });
    }
    assertThat(request("select pg_backend_pid()")).isEqualTo(backend);
  }

  @Test
  void aResetThatWaitsForTheNextBorrowerIsSentIfNoneComes() throws SQLException {
    outside(SCHEMA);
    warm("delete from item");
    outside(
        """
        create function grab() returns trigger language plpgsql as 'begin perform pg_advisory_lock(4711); return null; end';
        create trigger t after delete on item execute function grab()""");
    String locks = "select count(*) from pg_locks where locktype = 'advisory' and objid = 4711";

    borrow(
        connection -> {
          run(connection, "delete from item");
          assertThat(SERVER.value(Long.class, locks)).isOne();
        });

    eventually(() -> assertThat(SERVER.value(Long.class, locks)).isZero());
    assertThat(request("select count(*) from item")).isEqualTo("0");
    assertThat(pools.stats().totals().logins()).isOne();
  }
}
