package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.Support;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What works on a connection of one's own also works on a shared one, and harms no neighbour. */
class SharedConnectionTest extends Neighbours {
  private static final Request TENANT = sql("select current_setting('app.tenant')");
  private static final Request BACKEND = sql("select pg_backend_pid()");

  @ParameterizedTest(name = "with requests after every {0} schemas")
  @ValueSource(ints = {20, 1})
  void wideningAColumnInEverySchemaFailsAtMostOneTransaction(int atOnce) throws SQLException {
    List<String> targets = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      outside("create schema s%1$d; create table s%1$d.item as select %1$d as id".formatted(i));
      targets.add(target("search_path=s" + i));
    }
    Request read = transaction("select id from item");
    rounds(12, targets, read, Duration.ofMillis(2));
    List<String> failures = new ArrayList<>();

    for (int migrated = 1; migrated <= targets.size(); migrated++) {
      outside("alter table s%d.item alter id type bigint".formatted(migrated - 1));
      // Six rounds are enough for the driver to prepare every schema's statement again.
      for (int i = 0; migrated % atOnce == 0 && i < 6 * targets.size(); i++) {
        int schema = i % targets.size();
        try {
          assertThat(pooled(targets.get(schema), read)).isEqualTo(String.valueOf(schema));
        } catch (SQLException e) {
          failures.add(e.getSQLState());
        }
        registries.skip(Duration.ofMillis(5));
      }
    }

    assertThat(failures).hasSizeLessThanOrEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {8_100, 8_300, 9_400})
  void aLongSettingArrivesWhole(int bytes) throws SQLException {
    List<String> targets = targets("app.claims=@" + "x".repeat(bytes));
    String digest = "select md5(current_setting('app.claims'))";

    assertAnswersAsFresh(targets, sql(digest));
    assertAnswersAsFresh(targets, sql("set work_mem = '5MB'", digest));
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant", "search_path"})
  void tenantsAreServedWhereSetConfigIsRevoked(String setting) throws SQLException {
    pools = registries.build();
    String right = "execute on function pg_catalog.set_config(text, text, boolean)";
    asSuperuser("revoke " + right + " from public");
    try {
      outside("create table entry ()");
      List<String> targets = targets(setting + "=@");
      String show = "show " + setting;

      assertAnswersAsFresh(targets, sql(show));
      assertAnswersAsFresh(targets, sql("insert into public.entry default values", show));
    } finally {
      asSuperuser("grant " + right + " to public");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"drop role %s", "revoke %s from %s"})
  void aRoleThatIsGoneCostsItsNeighboursAtMostOneConnection(String removal) throws SQLException {
    pools = registries.build(builder -> builder.maxConnections(1).shareAcrossRoles(true));
    String role = "leaver_" + removal.length() + "_" + LOGIN.user();
    asSuperuser("create role %s role %s".formatted(role, LOGIN.user()));
    String stays = target("role=" + LOGIN.user());
    String leaves = target("role=" + role);
    warm(List.of(leaves, stays), BACKEND);
    asSuperuser(removal.formatted(role, LOGIN.user()));
    Set<String> backends = new HashSet<>(Set.of(pooled(stays, BACKEND)));

    for (int i = 0; i < 6; i++) {
      assertThatThrownBy(() -> pooled(leaves, BACKEND)).hasMessageContaining(role);
      backends.add(pooled(stays, BACKEND));
    }

    assertThat(backends).hasSizeLessThanOrEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"reset all", "reset app.tenant", "set app.tenant to default"})
  void aResetInABatchKeepsTheTenant(String reset) throws SQLException {
    outside("create table entry (id serial, author text default current_setting('app.tenant'))");
    warm(rowTenants(), TENANT);
    String insert = "insert into entry default values";

    assertAnswersAsFresh(rowTenants(), batch(TENANT, insert, reset));
    assertAnswersAsFresh(
        rowTenants(),
        batch(sql("select author from entry order by id desc limit 1"), reset, insert));
  }

  /** Each text is a borrower's statements, of which one takes back less than the session's all. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "set search_path = x | set local search_path to default",
        "set app.tenant = x | begin | set local app.tenant = default | commit",
        "set app.tenant = x | begin | set local app.tenant = default",
        "set app.tenant = x | select set_config('app.tenant', null, true) is null",
        "set app.tenant = x | do 'begin set local app.tenant to default; end'",
        "set app.tenant = x | do 'begin set app.tenant to default; end'",
        "set app.tenant = '' | reset work_mem",
        "set app.tenant = '' | reset search_path | select",
        "set app.tenant = '' | discard plans",
        "set search_path = \"$user\", public | reset \"App.Tenant\"",
        "begin | reset app.tenant | set app.tenant = '' | commit",
        "set role none | reset all",
        "set role none | reset role",
        "set role none | reset session authorization",
        "set role none | discard all"
      })
  void aResetGivesBackOnlyWhatItTookAndForAsLong(String statements) throws SQLException {
    asSuperuser("grant pg_monitor to " + LOGIN.user());
    pools = registries.build(builder -> builder.maxConnections(1).shareAcrossRoles(true));
    List<String> tenants =
        NAMES.stream()
            .map(name -> target("search_path=" + name, "app.tenant=" + name, "role=pg_monitor"))
            .toList();
    Request state =
        sql("select current_setting('search_path'), current_setting('app.tenant'), current_user");
    rounds(2, tenants, state, Duration.ZERO);

    assertAnswersAsFresh(tenants, c -> sql(statements.split(" \\| ", -1)).on(c) + state.on(c));
  }

  /** Also answers with the update counts, of which there must be one for each statement. */
  private static Request batch(Request then, String... statements) {
    return connection -> {
      try (Statement batch = connection.createStatement()) {
        for (String sql : statements) {
          batch.addBatch(sql);
        }
        return IntStream.of(batch.executeBatch()).boxed().toList() + then.on(connection);
      }
    };
  }

  @Test
  void partitionsCountTowardABackendsRetirement() throws SQLException {
    // Dropping a database is much quicker than dropping thousands of tables.
    Tenant owner = SERVER.newTenantWithDatabase();
    try {
      List<String> targets = new ArrayList<>();
      try (Connection connection = owner.open()) {
        for (int schema = 0; schema < 40; schema++) {
          run(
              connection,
              """
              do $$ begin
                create schema s%1$d; create table s%1$d.event (day int) partition by list (day);
                for i in 1..100 loop
                  execute format('create table s%1$d.event_%%s partition of s%1$d.event for values in (%%s)', i, i);
                end loop;
              end $$"""
                  .formatted(schema));
          targets.add(owner.jdbcUrl() + "&currentSchema=s" + schema);
        }
      }
      List<String> backends = new ArrayList<>();

      for (String target : targets) {
        backends.add(pooled(target, sql("select pg_backend_pid(), count(*) from event")));
      }

      // The first tenants may have had connections of their own.
      assertThat(Set.copyOf(backends.subList(3, backends.size()))).hasSizeBetween(2, 10);
    } finally {
      SERVER.execute("drop database " + owner.database() + " with (force)");
    }
  }

  @Test
  void anotherThreadMayCloseStatementsWhileTheBorrowerMigrates() throws Exception {
    outside("create table item ()");
    AtomicBoolean done = new AtomicBoolean();
    try (Connection connection = borrow(target())) {
      Future<Integer> closer =
          Support.inThread(
              () -> {
                int closed = 0;
                while (!done.get()) {
                  connection.prepareStatement("select " + closed++ % 250).close();
                }
                return closed;
              });
      try {
        for (int i = 0; i < 300; i++) {
          run(connection, "alter table item set (fillfactor = 90)");
          assertThat(run(connection, "select count(*) from item")).isEqualTo("0");
        }
      } finally {
        done.set(true);
      }
      assertThat(closer.get()).isPositive();
    }
  }
}
