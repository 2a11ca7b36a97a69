package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionString;
import io.rockpool.Database;
import io.rockpool.SessionReset;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** A connection that is switched between targets equals a fresh one for each. */
class SwitchTest extends Borrowers {
  private static final String WHO =
      "select concat_ws(' ', current_schema, current_setting('app.tenant'))";

  private ConnectionString base;

  @BeforeEach
  void twoTenantsOnOneBackend() throws SQLException {
    outside(
        """
        create schema a; create schema b;
        create type a.mood as enum ('a'); create type b.mood as enum ('b');
        create table a.t as select 'a'::a.mood v, 1 n; create table b.t as select 'b'::b.mood v; create table public.t as select 'public' v;
        create function a.f() returns text return 'a'; create function b.f() returns text return 'b';
        create function public.forget() returns int language plpgsql as 'begin reset all; return 1; end';
        create table public.note as select unnest('{a,b}'::text[]) as owner;
        create table public.folded as table public.note;
        create function public.me() returns text immutable language plpgsql as $$ begin return current_setting('app.tenant'); end $$;
        alter table public.note enable row level security, force row level security;
        alter table public.folded enable row level security, force row level security;
        create policy p on public.note using (owner = current_setting('app.tenant'));
        create policy p on public.folded using (owner = public.me())""");
    base = ConnectionString.parse(tenant.url());
    pools = registries.build(it -> it.maxConnections(1).shareAcrossRoles(true));
  }

  private DataSource of(String name) throws SQLException {
    return pools.dataSource(base.withSchema(name).withSetting("app.tenant", name));
  }

  /** Serves each in turn until they share a backend, and returns that backend. */
  private String share(DataSource... targets) throws SQLException {
    Set<String> backends = new HashSet<>();
    for (int round = 0; round < 3; round++) {
      backends.clear();
      for (DataSource target : targets) {
        backends.add(request(target, "select pg_backend_pid()"));
      }
    }
    assertThat(backends).hasSize(1);
    return backends.iterator().next();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select v from t",
        "select f()",
        "select enum_first(null::mood)",
        "select owner from public.note",
        "select owner from public.folded",
        "update t set v = v returning v"
      })
  void warmStatementsAnswerForTheTenantThatRunsThem(String sql) throws SQLException {
    String backend = share(of("a"), of("b"));
    for (String name : List.of("a", "b", "a", "b")) {
      pool = of(name);
      repeat(c -> assertThat(transaction(c, sql)).isEqualTo(name));
      repeat(c -> assertThat(transaction(c, "select * from t")).startsWith(name));
      registries.skip(Duration.ofMillis(300));
    }
    for (int i = 0; i < WARM; i++) {
      assertThat(request(of("a"), sql) + request(of("b"), sql)).isEqualTo("ab");
    }
    assertThat(request("select pg_backend_pid()")).isEqualTo(backend);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "b",
        "b, a",
        "b,a",
        "B",
        "\"b\"",
        "\"B\", b",
        "\"$user\", b",
        "\"it's, \\ odd\", b",
        "\"x\"\"y\", b",
        "\"9\", b",
        "\"default\", b"
      })
  void aSwitchedPathIsTheOneThatALoginGets(String path) throws SQLException {
    String sql =
        "select concat(current_setting('search_path'), current_schemas(false), (select v::text from public.t))";
    ConnectionString target = base.withSetting("search_path", path);
    String fresh = request(registries.build(it -> {}).dataSource(target), sql);
    DataSource a = pools.dataSource(base.withSchema("a"));
    DataSource other = pools.dataSource(target);
    share(a, other);
    for (int i = 0; i < 3; i++) {
      assertThat(request(a, "select v from t")).isEqualTo("a");
      assertThat(request(other, sql)).isEqualTo(fresh);
    }
  }

  @Test
  void aSchemaMayBeNamedLikeAKeyword() throws SQLException {
    outside("create schema \"default\"; create table \"default\".t as select 'default' v");
    DataSource a = pools.dataSource(base.withSchema("a"));
    DataSource keyword = pools.dataSource(base.withSchema("default"));
    share(a, keyword);
    assertThat(request(a, "select v from t")).isEqualTo("a");
    assertThat(request(keyword, "select v from t")).isEqualTo("default");
  }

  @Test
  void aSeedThatAViewHasSetStaysBehind() throws SQLException {
    outside("create view public.seeding as select setseed(0.5)::text");
    DataSource a = pools.dataSource(base.withSchema("a"));
    DataSource b = pools.dataSource(base.withSchema("b"));
    share(a, b);
    Set<String> drawn = new HashSet<>();
    for (int i = 0; i < 3; i++) {
      request(a, "select * from public.seeding");
      drawn.add(request(b, "select random()"));
    }
    assertThat(drawn).hasSize(3);
  }

  @Test
  void theDriversTypesNameAndTemporaryTablesStayBehind() throws SQLException {
    Function<String, ConnectionString> named =
        name -> base.withSchema(name).withParameter("ApplicationName", name);
    share(pools.dataSource(named.apply("a")), pools.dataSource(named.apply("b")));
    for (String name : List.of("a", "b", "a")) {
      pool = pools.dataSource(named.apply(name));
      borrow(c -> assertThat(c.getClientInfo("ApplicationName")).isEqualTo(name));
      borrow(
          c ->
              assertThat(c.unwrap(PGConnection.class).getParameterStatus("application_name"))
                  .isEqualTo(name));
      borrow(c -> run(c, "create temp table t as select 'temp' v"));
      repeat(
          c ->
              assertThat(
                      run(
                          c,
                          "select v from t where v = any(?)",
                          c.createArrayOf("mood", new String[] {name})))
                  .isEqualTo(name));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "reset all",
        "discard all",
        "set search_path to default; set app.tenant = default",
        "reset app.tenant",
        "select set_config('app.tenant', null, false)",
        "begin; reset all; rollback",
        "begin; select 1; rollback"
      })
  void theSettingsHoldAfterTheBorrowersOwnReset(String sql) throws SQLException {
    share(of("b"), of("a"));
    for (String name : List.of("b", "a")) {
      pool = of(name);
      borrow(
          connection -> {
            connection.createStatement().execute(sql);
            assertThat(run(connection, WHO)).isEqualTo(name + " " + name);
            run(connection, sql);
            assertThat(run(connection, WHO)).isEqualTo(name + " " + name);
            if (!sql.contains("set_config")) {
              assertThat(run(connection, sql + ";" + WHO)).isEqualTo(name + " " + name);
            }
          });
    }
  }

  @Test
  void theSettingsHoldThroughARollbackOfTheFirstStatementAndThroughSetSchema() throws SQLException {
    share(of("b"), of("a"));
    pool = of("b");
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          fails("22012", () -> run(connection, "select 1 / 0"));
          connection.rollback();
          assertThat(run(connection, WHO)).isEqualTo("b b");
          connection.setSchema("a");
          connection.setSchema(null);
          assertThat(run(connection, WHO)).isEqualTo("b b");
        });
    pool = of("a");
    borrow(
        connection -> {
          fails("22012", () -> run(connection, "select 1 / 0"));
          assertThat(run(connection, WHO)).isEqualTo("a a");
        });
    try (Database db = pools.connect(base.withSchema("b").withSetting("app.tenant", "b"))) {
      assertThat(db.query("reset all; select v from t")).containsExactly(Map.of("v", "b"));
    }
  }

  @Test
  void aBorrowerWhoseSettingsCannotBeGivenBackIsToldWhyAndRunsNothingMore() throws SQLException {
    share(of("b"), of("a"));
    String needed = "execute on function pg_catalog.current_setting(text, boolean)";
    try (Connection connection = of("a").getConnection()) {
      asSuperuser("revoke " + needed + " from public");
      fails("42501", () -> connection.setSchema(null));
      assertThatThrownBy(() -> run(connection, "select 1")).isInstanceOf(SQLException.class);
    } finally {
      asSuperuser("grant " + needed + " to public");
    }
    assertThat(request(of("a"), WHO)).isEqualTo("a a");
  }

  @Test
  void aResetThatWeCannotSeeLeadsToNoTenant() throws SQLException {
    share(of("b"), of("a"));
    pool = of("a");
    borrow(
        connection -> {
          run(connection, "select public.forget()");
          assertThat(run(connection, "select count(*) from public.note")).isEqualTo("0");
          fails("42P01", () -> run(connection, "select * from t"));
        });
    assertThat(request(WHO)).isEqualTo("a a");
  }

  @Test
  void aSwitchThatFailsOnItsWayRunsNothing() throws SQLException {
    Tenant role = SERVER.newTenant();
    asSuperuser(
        "grant %s to %s; create table public.log (); grant all on public.log to public"
            .formatted(role.user(), tenant.user()));
    DataSource other = pools.dataSource(base.withRole(role.user()));
    DataSource own = pools.dataSource(base.withRole(tenant.user()));
    share(other, own);
    asSuperuser("revoke %s from %s".formatted(role.user(), tenant.user()));

    fails("42501", () -> request(other, "insert into public.log default values"));

    assertThat(request(own, "select count(*), current_user from public.log"))
        .isEqualTo("0|" + tenant.user());
  }

  @Test
  void whatATargetLeavesUnderNeverReachesNoOtherTarget() throws SQLException {
    pools = registries.build(it -> it.maxConnections(1).sessionReset(SessionReset.NEVER));
    share(of("b"), of("a"));
    request(of("a"), "set app.x = 'kept'");
    String probe = "select current_setting('app.x')";

    assertThat(request(of("a"), probe)).isEqualTo("kept");
    assertThat(request(of("b"), probe)).isEmpty();
  }

  @Test
  void aBackendThatHasSeenThousandsOfTablesIsRetired() throws SQLException {
    String backend = share(of("b"), of("a"));
    String tables =
        IntStream.range(0, 20)
            .mapToObj(i -> "select from t" + i)
            .collect(Collectors.joining(" union "));
    int schemas = 0;
    do {
      // Preparing is enough to be counted, and spares this test the tables.
      try (Connection connection = of("s" + schemas++).getConnection()) {
        connection.prepareStatement(tables).close();
      }
    } while (SERVER.pids(tenant).contains(Integer.valueOf(backend)) && schemas < 1000);

    assertThat(schemas).isBetween(100, 200);
  }
}
