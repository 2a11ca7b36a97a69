package io.rockpool.isolation;

import static io.rockpool.Support.preparesOnce;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement that a function has prepared outlives a light reset, and may hold a tenant. */
class PreparingFunctionsTest extends Neighbours {
  private static final Request CALL = sql("select public.me()");
  private static final String RUNS =
      "create function me() returns int language plpgsql as $$ begin %s; return 1; end $$";

  @ParameterizedTest
  @ValueSource(strings = {"app.tenant", "search_path"})
  void theNextTenantNeverRunsTheStatement(String setting) throws SQLException {
    List<String> tenants = targets(setting + "=@");
    warm(tenants, sql("select 1"));
    try (var held = borrow(tenants.get(2))) {
      run(held, "select 1");
      outside(preparesOnce(setting));
      assertThat(CALL.on(held)).isEqualTo("c");
    }

    assertAnswersAsFresh(tenants, CALL, 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "execute 'prepare ' || 'p' || ' as select 1'",
        "execute 'prepare '||'p'||' as select 1'",
        "-- A comment comes first.\n prepare p as select 1",
        "/* A comment comes first. */ prepare p as select 1",
        "perform '--'; prepare p as select 1",
        "perform '/*'; prepare p as select 1; perform '*/'"
      })
  void theSurveyFindsEachWayToPrepare(String statement) throws SQLException {
    outside(RUNS.formatted(statement));

    assertAnswersAsFresh(rowTenants(), CALL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/*\n Prepare rows as JSON. */ null", "-- We deallocate it.\n null"})
  void aCommentCostsNoFullReset(String statement) throws SQLException {
    outside(RUNS.formatted(statement));

    warm(rowTenants(), CALL);

    assertThat(pools.stats().totals().resetsByReason().values()).allMatch(count -> count == 0);
  }

  @Test
  void aStatementThatNoSurveyCanFindFailsOnlyOneRequestWhereThereIsNoGuard() throws SQLException {
    asSuperuser(ANCIENT);
    outside(RUNS.formatted("execute reverse('1 tceles sa p eraperp')"));

    assertAnswersAsFresh(rowTenants(), CALL, 1);
  }

  @Test
  void theSurveyThatFindsTheFunctionEndsWhatItHasLeft() throws SQLException {
    List<String> tenants = rowTenants();
    warm(tenants, sql("select 1"));
    try (var held = borrow(tenants.get(2))) {
      run(held, "select 1");
      outside(preparesOnce("app.tenant"));
      assertThat(CALL.on(held)).isEqualTo("c");
    }

    registries.skip(Duration.ofMinutes(1));

    assertAnswersAsFresh(tenants, CALL);
  }
}
