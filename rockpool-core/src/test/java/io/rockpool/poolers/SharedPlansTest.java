package io.rockpool.poolers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.Tenant;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A policy that calls a falsely {@code IMMUTABLE} function puts the tenant into the plan. A plan
 * stays on its backend, where a pooler hands it to the next client.
 */
class SharedPlansTest {
  private static final String DATABASE = "folding";
  private static final String READ = "select tenant from folded";

  /** The function keeps a plan of its own, with no help from the pooler or the driver. */
  private static final String READ_IN_FUNCTION = "select read_folded()";

  private static final String TABLES =
      """
      create table folded as select 't' || n as tenant from generate_series(1, 9) n;
      create function tenant() returns text immutable language plpgsql
        as $$ begin return current_setting('app.tenant', true); end $$;
      create policy own on folded using (tenant = tenant());
      alter table folded enable row level security;
      grant select on folded to public;
      create function read_folded() returns text language plpgsql
        as $$ begin return (select tenant from folded); end $$;
      """;

  @TempDir static Path scratch;

  @RegisterExtension
  static final Fronts fronts = new Fronts(() -> scratch, () -> Shop.login.withDatabase(DATABASE));

  @RegisterExtension final Registries registries = new Registries();

  private final PoolRegistry pools = registries.build();

  @BeforeAll
  static void createDatabase() {
    Shop.server.execute("create database " + DATABASE + " strategy file_copy");
    Shop.server.execute(DATABASE, TABLES);
  }

  @ParameterizedTest
  @MethodSource(BehindPoolers.TYPICAL)
  void noTenantGetsAnothersPlanOfAStatement(Front front) throws Exception {
    assertEachReadsItsOwn(front, READ);
  }

  @ParameterizedTest
  @MethodSource(BehindPoolers.TYPICAL)
  void noTenantGetsAnothersPlanInsideAFunction(Front front) throws Exception {
    assertEachReadsItsOwn(front, READ_IN_FUNCTION);
  }

  @ParameterizedTest
  @EnumSource(names = {"MOCK_TRACKING_PGBOUNCER", "MOCK_PGDOG"})
  void noPlanPassesBetweenUsAndAnotherClient(Front front) throws Exception {
    // A text of this test's own, which nobody has prepared yet.
    String read = READ + " as fresh";
    assertEachReadsItsOwn(front, read);

    Tenant login = fronts.login(front);
    try (Connection other = DriverManager.getConnection(login.jdbcUrl() + "&prepareThreshold=1");
        Statement statement = other.createStatement()) {
      other.setAutoCommit(false);
      for (int backend = 0; backend < Front.BACKENDS; backend++) {
        statement.execute("set local app.tenant = t9");
        assertThat(value(other, read)).as("the other client's rows").isEqualTo("t9");
        other.commit();
      }
    }

    assertEachReadsItsOwn(front, read);
  }

  /** Such a pooler learns of a DEALLOCATE ALL only from its answer. */
  @Test
  void aTargetThatAsksToPrepareKeepsItsStatementsFromItsFirstBorrower() throws Exception {
    String url = fronts.login(Front.MOCK_TRACKING_PGBOUNCER).jdbcUrl() + "&prepareThreshold=1";
    for (int borrower = 0; borrower < 20; borrower++) {
      try (Connection connection = pools.dataSource(url).getConnection()) {
        assertThat(value(connection, "select 1") + value(connection, "select 1")).isEqualTo("11");
      }
    }
  }

  @Test
  void aNewFunctionGivesNoSchemaAnothersColumn() throws Exception {
    ConnectionString url = fronts.url(Front.PGBOUNCER_TRANSACTION);
    Shop.server.execute(
        DATABASE,
        """
        create schema x; create table x.item as select 'x' as name, 'cost' as cost;
        create schema y; create table y.item as select 'cost' as cost, 'y' as name;
        grant usage on schema x, y to public; grant select on x.item, y.item to public""");
    try (Connection y = pools.dataSource(url.withSchema("y")).getConnection()) {
      value(y, "select 1");
    }
    Shop.server.execute(
        DATABASE,
        """
        set local check_function_bodies = off;
        create function name_of() returns text language plpgsql
          as $$ declare r item%rowtype; begin select * into r from item; return r.name; end $$""");
    try (Connection other =
            DriverManager.getConnection(
                fronts.login(Front.PGBOUNCER_TRANSACTION).jdbcUrl() + "&prepareThreshold=0");
        Statement statement = other.createStatement()) {
      for (int backend = 0; backend < Front.BACKENDS; backend++) {
        statement.execute("begin; set local search_path = x; select public.name_of(); commit");
      }

      assertThatThrownBy(
              () -> {
                try (Connection y = pools.dataSource(url.withSchema("y")).getConnection()) {
                  value(y, "select public.name_of()");
                }
              })
          .hasMessageContaining("name_of");
    } finally {
      Shop.server.execute(DATABASE, "drop function name_of");
    }
  }

  /** Each reads often enough for the driver to name the statement on every backend. */
  private void assertEachReadsItsOwn(Front front, String read) throws Exception {
    for (int turn = 0; turn < 4; turn++) {
      Customer customer = Customer.Kind.ROW.customer(1 + turn % 3);
      try (Connection connection =
          pools.dataSource(customer.in(fronts.url(front))).getConnection()) {
        for (int i = 0; i < 5 + Front.BACKENDS; i++) {
          assertThat(value(connection, read)).isEqualTo(customer.name());
        }
      }
    }
  }

  static String value(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql);
        ResultSet row = statement.executeQuery()) {
      return row.next() ? row.getString(1) : null;
    }
  }
}
