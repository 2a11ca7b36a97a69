package io.rockpool.isolation;

import static io.rockpool.Support.preparesOnce;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A migration adds a function that keeps its first caller's tenant in a prepared statement. */
class PreparingFunctionsTest extends Neighbours {
  private static final Request CALL = sql("select public.me()");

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
