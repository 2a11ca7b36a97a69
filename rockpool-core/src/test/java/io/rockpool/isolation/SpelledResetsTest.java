package io.rockpool.isolation;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tenant holds after a reset, however the statement spells the setting's name or the NULL. */
class SpelledResetsTest extends Neighbours {
  private static final Request STATE =
      sql("select current_setting('search_path'), current_setting('app.tenant'), current_user");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "set session session authorization default",
        "begin | set local session authorization default",
        "do $$ begin execute format('set %I to default', 'search_path'); end $$",
        "do $$ begin execute format('set app.%I = default', 'tenant'); end $$",
        "select set_config('app.'::text || 'tenant', null, false)",
        "select set_config('app.tenant', (null)::text, false)",
        "set role none | do 'begin perform set_config(''app.user'', null, false); end'"
      })
  void aResetTakesWhatItTakesOnTheBareDriver(String statements) throws SQLException {
    List<String> tenants =
        NAMES.stream()
            .map(name -> target("search_path=" + name, "app.tenant=" + name, "role=pg_monitor"))
            .toList();
    asSuperuser("grant pg_monitor to " + LOGIN.user());
    pools = registries.build(builder -> builder.maxConnections(1).shareAcrossRoles(true));
    rounds(2, tenants, STATE, Duration.ZERO);

    assertAnswersAsFresh(
        tenants,
        connection -> {
          sql(statements.split(" \\| ", -1)).on(connection);
          return STATE.on(connection);
        });
  }
}
