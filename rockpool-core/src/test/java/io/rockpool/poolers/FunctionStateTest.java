package io.rockpool.poolers;

import static io.rockpool.Support.preparesOnce;
import static io.rockpool.poolers.SharedPlansTest.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What a function opens stays on its backend, which may serve another tenant's next transaction.
 */
class FunctionStateTest extends BehindPoolers {
  @ParameterizedTest
  @MethodSource(TYPICAL)
  void noTenantRunsAStatementThatAFunctionHasPreparedForAnother(Front front) throws Exception {
    assertTwoBorrowersAreKeptApart(front, preparesOnce("app.tenant"));
  }

  @ParameterizedTest
  @MethodSource(TYPICAL)
  void noTenantReadsACursorThatAFunctionHoldsForAnother(Front front) throws Exception {
    assertTwoBorrowersAreKeptApart(
        front,
        """
        create function me() returns text language plpgsql as $$ declare tenant text; begin
          if not exists (select from pg_cursors where name = 'me') then
            execute 'declare me scroll cursor with hold for select current_setting(''app.tenant'')';
          end if;
          execute 'fetch first from me' into tenant;
          return tenant;
        end $$""");
  }

  @ParameterizedTest
  @EnumSource(names = {"PGBOUNCER_TRANSACTION", "MOCK_PGDOG"})
  void noTenantUsesALinkThatAFunctionHasOpenedForAnother(Front front) throws Exception {
    Tenant remote = Shop.server.newTenant();
    assertTwoBorrowersAreKeptApart(
        front,
        """
        create extension dblink;
        create function me() returns text language plpgsql as $$ begin
          if dblink_get_connections() is null then
            perform dblink_connect('me', '%s?application_name=' || current_setting('app.tenant'));
          end if;
          return (select name from dblink('me', 'show application_name') shown (name text));
        end $$"""
            .formatted(remote.url()));
  }

  private void assertTwoBorrowersAreKeptApart(Front front, String function) throws Exception {
    Shop.server.execute(Shop.login.database(), function);
    List<Connection> borrowed = new ArrayList<>();
    try {
      // Neither is returned meanwhile, so no reset on return can help.
      for (int i = 0; i < 2; i++) {
        Customer customer = Customer.Kind.ROW.customer(1 + i);
        borrowed.add(pools.dataSource(customer.in(fronts.url(front))).getConnection());
      }
      for (int i = 0; i < 4 * Front.BACKENDS; i++) {
        assertThat(value(borrowed.get(i % 2), "select me()")).isEqualTo("t" + (1 + i % 2));
      }
    } finally {
      for (Connection connection : borrowed) {
        connection.close();
      }
      Shop.server.execute(
          Shop.login.database(), "drop function me; drop extension if exists dblink");
      // What the function made last stays on its backend, as it would with the bare driver.
      fronts.stop(front);
    }
  }
}
