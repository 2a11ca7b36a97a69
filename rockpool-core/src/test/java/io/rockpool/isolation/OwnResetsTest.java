package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A borrower's own reset leads to the settings that it would lead to on the bare driver. */
class OwnResetsTest extends Neighbours {
  private static final Request STATE =
      sql("select current_setting('search_path'), current_setting('app.tenant'), current_user");

  private final List<String> tenants =
      NAMES.stream()
          .map(name -> target("search_path=" + name, "app.tenant=" + name, "role=pg_monitor"))
          .toList();

  @BeforeEach
  void share() throws SQLException {
    asSuperuser("grant pg_monitor to " + LOGIN.user());
    pools = registries.build(builder -> builder.maxConnections(1).shareAcrossRoles(true));
    rounds(2, tenants, STATE, Duration.ZERO);
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant", "search_path"})
  void aNullThatIsBoundToSetConfigLeadsToNoTenant(String setting) throws SQLException {
    try (Connection connection = borrow(tenants.get(1));
        PreparedStatement clear = connection.prepareStatement("select set_config(?, ?, false)")) {
      clear.setString(1, setting);
      clear.setString(2, null);
      clear.execute();

      assertThat(run(connection, "select current_setting('" + setting + "')")).isIn("", "\"\"");
    }
    assertAnswersAsFresh(tenants, STATE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select set_config('App.' || 'tenant', cast(null as text), false)",
        "do $$ begin execute 'reset ' || 'app.tenant'; end $$",
        "do $$ begin execute format('reset app.%I', 'tenant'); end $$",
        "do 'begin perform set_config(''app.tenant'', null, false); end'",
        "set app.tenant = '' | select set_config('app.user', null, false)",
        "set role none | select set_config('app.user', null, false)",
        "set role none | do 'begin reset work_mem; end'",
        "set app.tenant = x | begin | select set_config('app.tenant', null::text, true) | commit",
        "begin | savepoint s | reset all | rollback to s | commit",
        "set app.tenant = x; reset app.tenant; select 1",
        "begin | set local role none | reset role | commit",
        "begin | set local app.tenant = x | reset app.tenant | rollback",
        "/* note */ RESET ALL;",
        "set session session authorization default",
        "begin | set local session authorization default",
        "do $$ begin execute format('set %I to default', 'search_path'); end $$",
        "do $$ begin execute format('set app.%I = default', 'tenant'); end $$",
        "select set_config('app.'::text || 'tenant', null, false)",
        "select set_config('app.tenant', (null)::text, false)",
        "set role none | do 'begin perform set_config(''app.user'', null, false); end'",
        "do $$ begin if '' = '' then reset app.tenant; end if; end $$",
        "do $$ begin if user <> '' then reset app.tenant; end if; end $$",
        "set session app.tenant=default",
        "set session authorization default"
      })
  void aResetTakesWhatItTakesOnTheBareDriver(String statements) throws SQLException {
    assertAnswersAsFresh(
        tenants,
        connection -> {
          sql(statements.split(" \\| ", -1)).on(connection);
          return STATE.on(connection);
        });
  }
}
