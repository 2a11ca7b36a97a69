package io.rockpool.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections that outlive a change of the schema, or of the login's settings. */
class MigrationTest extends Borrowers {
  private static final String NOTE =
      "create type mood as enum ('calm'); create table note (mood mood)";

  /** Another pool of the same registry, on the same database. */
  private DataSource migrator() throws SQLException {
    return pools.dataSource(SERVER.superuser().withDatabase(tenant.database()).url());
  }

  private void failsAtMostOnce(Borrower borrower) throws SQLException {
    try {
      borrow(borrower);
    } catch (SQLException allowed) {
      // Only this first request may fail.
    }
    repeat(borrower);
  }

  @Test
  void aTypeMadeAgainFromOutsideFailsAtMostOneRequest() throws SQLException {
    outside(NOTE);
    Borrower insert = c -> run(c, "insert into note(mood) values (?)", "calm");
    Borrower array = c -> run(c, "select ?", c.createArrayOf("mood", new String[] {"calm"}));
    for (Borrower borrower : List.of(insert, array)) {
      repeat(borrower);
      outside("drop table note; drop type mood;" + NOTE);
      failsAtMostOnce(borrower);
    }
  }

  @Test
  void aColumnAddedFromOutsideFailsAtMostOneTransaction() throws SQLException {
    outside("create table t as select 1 a; create table u as select 1 a");
    Borrower both = c -> transaction(c, "select * from t", "select * from u");
    repeat(both);
    outside("alter table t add b int; alter table u add b int");

    failsAtMostOnce(both);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alter table t add b int",
        "begin; alter table t add b int; commit",
        "do $$ begin execute 'alter table t add b int'; end $$"
      })
  void ddlThroughTheRegistryFailsNoSiblingIdleOrBorrowed(String ddl) throws SQLException {
    outside("create table t as select 1 a");
    repeat(c -> transaction(c, "select * from t"));
    try (Connection held = pools.dataSource(tenant.url() + "?connect_timeout=9").getConnection();
        PreparedStatement kept = held.prepareStatement("select * from t");
        Connection migrating = migrator().getConnection()) {
      for (int i = 0; i < 8; i++) {
        kept.execute();
      }

      run(migrating, ddl);

      borrow(c -> assertThat(transaction(c, "select * from t")).isEqualTo("1|null"));
      held.setAutoCommit(false);
      assertThat(kept.executeQuery().getMetaData().getColumnCount()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alter database DB set search_path = a",
        "alter role ME set search_path = a",
        "alter user \"ME\" in database DB set search_path = a",
        "do $$ begin execute format('alter database %I set search_path = a', current_database()); end $$"
      })
  void aNewDefaultSetThroughTheRegistryAppliesToTheNextRequest(String ddl) throws SQLException {
    outside(
        "create schema a; create table a.t as select 'a' v; create table t as select 'public' v");
    warm("select v from t");

    request(migrator(), ddl.replace("DB", tenant.database()).replace("ME", tenant.user()));

    assertThat(request("select v from t")).isEqualTo("a");
  }

  @Test
  void anotherRolesNewDefaultCostsNoConnection() throws SQLException {
    String backend = request("select pg_backend_pid()");

    request(migrator(), "alter role " + SERVER.newTenant().user() + " set search_path = a");

    assertThat(request("select pg_backend_pid()")).isEqualTo(backend);
  }

  @Test
  void aSchemaPathChangedFromOutsideFailsAtMostOneRequest() throws SQLException {
    outside("create schema a; create table t ()");
    warm("select from t");
    outside(
        "alter table t set schema a; alter database " + tenant.database() + " set search_path = a");

    failsAtMostOnce(c -> run(c, "select from t"));

    outside(
        "alter table a.t set schema public; alter database " + tenant.database() + " reset all");

    failsAtMostOnce(c -> run(c, "select from t"));
  }

  @Test
  void aMistakeInTheSqlCostsNoConnection() throws SQLException {
    outside("alter role current_user set search_path = \"$user\", a, public");
    String backend = request("select pg_backend_pid()");

    fails("42P01", () -> request("select from nothing"));

    assertThat(request("select pg_backend_pid()")).isEqualTo(backend);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRoleDroppedAndMadeAgainGetsANewSession(boolean seen) throws SQLException {
    Tenant role = SERVER.newTenant().withDatabase(tenant.database());
    String grant =
        "grant usage on schema public to %1$s; grant select on t to %1$s".formatted(role.user());
    asSuperuser("create table t ();" + grant);
    SERVER.execute("drop owned by " + role.user());
    pool = pools.dataSource(role.url());
    warm("select from t");
    String again =
        "drop owned by %1$s; drop role %1$s; create role %1$s login password '%2$s';"
                .formatted(role.user(), role.password())
            + grant;

    if (seen) {
      request(migrator(), again);
      warm("select from t");
    } else {
      asSuperuser(again);
      failsAtMostOnce(c -> run(c, "select from t"));
    }

    assertThat(request("select current_user")).isEqualTo(role.user());
  }
}
