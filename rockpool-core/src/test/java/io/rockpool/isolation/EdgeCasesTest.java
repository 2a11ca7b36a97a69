package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** Rare schemas, driver options and orders of events, under which the usual promises still hold. */
class EdgeCasesTest extends Neighbours {
  private static final Request READ = sql("select owner from note");
  private static final String FOLDED =
      """
      create function me() returns text immutable language plpgsql
        as $$ begin return current_setting('app.tenant'); end $$;""";
  private static final String POLICY = "alter policy own on note using (owner = me());";

  @AutoClose private final Relay relay = Relay.to(SERVER);

  private List<String> relayedRowTenants() {
    return NAMES.stream()
        .map(name -> LOGIN.via(relay).jdbcUrl() + options("app.tenant=" + name))
        .toList();
  }

  private static Request readOnly(String sql) {
    return connection -> {
      connection.setReadOnly(true);
      String answer = transaction(sql).on(connection);
      connection.setReadOnly(false);
      return answer;
    };
  }

  /** An error is an answer too. */
  private static Request orState(Request request) {
    return connection -> {
      try {
        return request.on(connection);
      } catch (SQLException e) {
        return e.getSQLState();
      }
    };
  }

  /** Targets whose roles are named by the prefix, followed by a, b and c. */
  private List<String> roleTenants(String prefix) throws SQLException {
    pools = registries.build(builder -> builder.maxConnections(1).shareAcrossRoles(true));
    asSuperuser(forEachTenant("create role %s@ role %s".formatted(prefix, LOGIN.user())));
    return targets("role=" + prefix + "@");
  }

  @Test
  void aResetRoleInADoBlockKeepsTheTenantsRole() throws SQLException {
    String reset = "do $$ begin reset role; end $$";
    List<String> targets = roleTenants("tidy" + LOGIN.user());
    outside(
        """
        create table note as select unnest('{a,b,c}'::text[]) as owner;
        alter table note enable row level security; grant select on note to public;
        create policy own on note using (owner = right(current_user, 1))""");
    warm(targets, READ);

    assertAnswersAsFresh(targets, sql(reset, "select owner from note"));
  }

  @Test
  void aResetAfterALongCommentKeepsTheTenant() throws SQLException {
    outside(NOTES);
    warm(rowTenants(), READ);

    assertAnswersAsFresh(
        rowTenants(), sql("/* " + "x".repeat(5000) + " */ reset all", "select owner from note"));
  }

  @Test
  void aCommonFunctionDeclaresTheTypeOfEachRolesOwnSchema() throws SQLException {
    String role = "owner" + LOGIN.user();
    List<String> targets = roleTenants(role);
    asSuperuser(forEachTenant("create schema %1$s@ authorization %1$s@".formatted(role)));
    asSuperuser(
        """
        create table %1$sa.item as select 'a' as name, 'secret of a' as secret;
        create table %1$sb.item as select 'secret of b' as secret, 'b' as name;
        create table %1$sc.item as select 'c' as name, 'secret of c' as secret;"""
                .formatted(role)
            + forEachTenant("grant select on %s@.item to public".formatted(role)));
    outside(
        """
        set local check_function_bodies = off;
        create function item_name() returns text language plpgsql
          as $$ declare r item%rowtype; begin select * into r from item; return r.name; end $$""");
    warm(targets, sql("select item_name()"));

    assertAnswersAsFresh(targets, sql("select item_name()"));
  }

  @Test
  void aDomainsCheckAnswersForEachTenant() throws SQLException {
    outside(FOLDED + "create domain mine as text check (value = me())");
    Request cast = orState(sql("select current_setting('app.tenant')::mine"));
    warm(rowTenants(), cast);

    assertAnswersAsFresh(rowTenants(), cast);
  }

  @Test
  void aFunctionThatCommitsAfterALaterExtensionServesNoOtherTenant() throws SQLException {
    outside(NOTES);
    try (Connection slow = SERVER.admin(LOGIN.database())) {
      slow.setAutoCommit(false);
      run(slow, FOLDED);
      asSuperuser("create extension citext");
      warm(rowTenants(), READ);
      run(slow, POLICY);
      slow.commit();
    }

    assertAnswersAsFresh(rowTenants(), READ);
  }

  @Test
  void aBorrowerThatNamesATenantGetsNoPlanFromOneThatDidNot() throws SQLException {
    outside(NOTES + FOLDED + POLICY);
    String target = rowTenants().get(0);
    Request asB = transaction("set local app.tenant = 'b'", "select owner from note");
    warm(List.of(target), READ);
    warm(List.of(target), READ);

    assertThat(pooled(target, asB)).isEqualTo(fresh(target, asB));
  }

  @Test
  void aNewExtensionsLinkReachesNoOtherTenant() throws SQLException {
    warm(rowTenants(), sql("select 1"));
    asSuperuser("create extension dblink");
    pooled(
        rowTenants().get(2),
        sql(
            "select dblink_connect('of_c', 'host=127.0.0.1 port=%d dbname=%s user=%s password=%s')"
                .formatted(SERVER.port(), LOGIN.database(), LOGIN.user(), LOGIN.password())));

    assertThat(pooled(rowTenants().get(1), sql("select dblink_get_connections()")))
        .doesNotContain("of_c");
  }

  @Test
  void aNotificationThatArrivesBetweenTwoStatementsIsDelivered() throws Exception {
    List<String> targets = relayedRowTenants();
    warm(targets, sql("select 1"));
    try (Connection connection = borrow(targets.get(0))) {
      PGConnection driver = connection.unwrap(PGConnection.class);
      run(connection, "listen news");
      asSuperuser("notify news");
      Thread.sleep(200);
      run(connection, "select 1");

      assertThat(driver.getNotifications(200)).hasSize(1);
    }
  }

  @Test
  void aTransactionBehindAPoolerMayChooseItsModeAfterASetting() throws SQLException {
    List<String> targets = rowTenants().stream().map(url -> url + "&pgbouncer=true").toList();

    assertAnswersAsFresh(
        targets,
        transaction(
            "set local lock_timeout = 1000",
            "set transaction isolation level repeatable read",
            "show transaction_isolation"));
  }

  @Test
  void tenantsAreServedWhereTheLocaleHasOtherDigits() throws SQLException {
    outside(NOTES);
    Locale usual = Locale.getDefault(Locale.Category.FORMAT);
    List<String> targets = relayedRowTenants();
    Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("ar-EG"));
    try {
      assertAnswersAsFresh(targets, READ);
    } finally {
      Locale.setDefault(Locale.Category.FORMAT, usual);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"pg_stat_statements", "pg_buffercache"})
  void aCommonExtensionCostsAReadOnlyTransactionNoRoundTrip(String extension) throws SQLException {
    outside(NOTES);
    asSuperuser("create extension " + extension);
    List<String> targets = relayedRowTenants();
    warm(targets, readOnly("select owner from note"));
    long before = relay.roundTrips();

    rounds(20, targets, readOnly("select owner from note"), Duration.ZERO);

    assertThat(Math.round((relay.roundTrips() - before) / 60.0)).isEqualTo(1);
  }

  @Test
  void aLoneTargetKeepsItsPlansBesideATableInALaterSchema() throws SQLException {
    ServerLog.turnOn();
    outside("create schema app; create table app.item (id int); create table history (id int)");
    List<String> lone = List.of(target("search_path=app,public"));
    warm(lone, sql("select id from item"));
    warm(lone, sql("select id from item"));
    ServerLog log = ServerLog.fromNow();

    rounds(5, lone, sql("select id from item"), Duration.ZERO);

    log.assertKept("select id from item");
  }

  @Test
  void migrationsFromOutsideLeaveNoStatementsBehindOnTheBackend() throws SQLException {
    outside(
        "create function kept() returns int8 language plpgsql as $$ declare n int8; begin"
            + " execute 'select count(*) from pg_prepared_' || 'statements' into n; return n; end $$");
    for (int i = 0; i < 20; i++) {
      registries.skip(Duration.ofSeconds(30));
      rounds(2, rowTenants(), sql("select 1"), Duration.ZERO);
      outside("create function f" + i + "() returns int return 1");
      rounds(1, rowTenants(), sql("select 1"), Duration.ZERO);
    }

    assertThat(Integer.parseInt(pooled(rowTenants().get(0), sql("select kept()")))).isLessThan(80);
  }

  @Test
  void readOnlyTransactionsWorkWhereTheDriverReleasesItsSavepoints() throws SQLException {
    outside(NOTES);
    String options = "&autosave=always&cleanupSavepoints=true&socketTimeout=2";
    List<String> targets = rowTenants().stream().map(url -> url + options).toList();
    warm(targets, readOnly("select owner from note"));

    assertAnswersAsFresh(targets, readOnly("select owner from note"));
  }

  @Test
  void oneTenantsTemporaryTableCostsTheOthersNoConnection() throws SQLException {
    outside(
        """
        create table price (v numeric);
        create function zero() returns numeric language plpgsql
          as 'declare x price.v%type := 0; begin return x; end'""");
    Request backend = sql("select pg_backend_pid()");
    warm(rowTenants(), backend);
    String before = pooled(rowTenants().get(1), backend);

    pooled(rowTenants().get(0), sql("create temp table scratch (id int)", "drop table scratch"));

    assertThat(pooled(rowTenants().get(1), backend)).isEqualTo(before);
  }

  @Test
  void oneTenantsOpenDdlCostsTheOthersNoStatement() throws SQLException {
    ServerLog.turnOn();
    pools = registries.build(builder -> builder.maxConnections(2));
    outside(forEachTenant("create schema @; create table @.item (id int)"));
    Request read = sql("select id from item");
    List<String> other = List.of(schemaTenants().get(1));
    try (Connection migrating = borrow(schemaTenants().get(0))) {
      migrating.setAutoCommit(false);
      run(migrating, "create index on item (id)");
      warm(other, read);
      ServerLog log = ServerLog.fromNow();

      rounds(5, other, read, Duration.ZERO);

      log.assertKept("select id from item");
    }
  }
}
