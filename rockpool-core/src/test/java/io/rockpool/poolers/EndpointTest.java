package io.rockpool.poolers;

import static io.rockpool.poolers.Fronts.assertServes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.Endpoint;
import io.rockpool.PoolRegistry;
import io.rockpool.poolers.Customer.Kind;
import io.rockpool.testkit.mock.Imitation;
import io.rockpool.testkit.mock.MockPooler;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A target can say outright whether it leads to a pooler. */
class EndpointTest extends BehindPoolers {
  private static final Visit.Script CALL = visit -> visit.run("call public.write_twice()");

  @Test
  void aPoolerThatNothingGivesAwayIsServedSafelyOnceNamed() throws Exception {
    try (MockPooler pooler = new MockPooler(Shop.server.port(), Imitation.DISGUISED)) {
      LatePoolerTest.assertNeverTakenForDirect(
          connectingTo(Endpoint.POOLER), pooler, Fronts.url(pooler.front(Shop.login)));
    }
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void sayingPoolerIsRightEverywhere(Front front) throws Exception {
    assertServes(
        connectingTo(Endpoint.POOLER),
        fronts.url(front),
        Customer.inTurn(),
        Shape.SEVERAL_TRANSACTIONS);
  }

  /** Neon's proxy makes up a process id, but leaves the session with its client. */
  @ParameterizedTest
  @EnumSource(names = {"DIRECT", "MOCK_NEON"})
  void sayingDirectGivesTheSessionItsTenantSoThatAProcedureCanCommit(Front front) throws Exception {
    assertServes(connectingTo(Endpoint.DIRECT), fronts.url(front), Customer.inTurn(), CALL);
  }

  @ParameterizedTest
  @EnumSource(names = {"PGBOUNCER_SESSION", "IGNORING_PGBOUNCER_SESSION", "MOCK_ODYSSEY"})
  void sayingDirectDoesNotExcuseASettingThatWasLost(Front front) throws Exception {
    PoolRegistry direct = connectingTo(Endpoint.DIRECT);
    ConnectionString url = fronts.url(front);
    Map<Kind, String> names =
        Map.of(Kind.SCHEMA, "search_path", Kind.ROW, "app.tenant", Kind.ROLE, "role");
    for (Kind kind : Customer.kinds()) {
      try {
        assertServes(direct, url, kind.customers(1), Shape.ISOLATION_BY_JDBC);
        assertServes(direct, url, kind.customers(3), Visit.LOOK);
      } catch (SQLException refusal) {
        assertThat(refusal.getMessage()).contains(names.get(kind));
      }
    }
  }

  @Test
  void targetsOfOneLoginThatSayDifferentThingsAreEachServedAsTheySay() throws Exception {
    PoolRegistry mixed =
        registries.build(
            it ->
                it.perTarget(
                    (url, target) ->
                        target.connectsTo(
                            url.sessionSettings().containsValue("t1")
                                ? Endpoint.DIRECT
                                : Endpoint.POOLER)));
    ConnectionString url = fronts.url(Front.MOCK_NEON);

    for (int round = 0; round < 2; round++) {
      assertServes(mixed, url, List.of(Kind.ROW.customer(2), Kind.ROW.customer(3)), Visit.LOOK);
      assertServes(mixed, url, Kind.ROW.customers(1), CALL);
    }
  }

  private PoolRegistry connectingTo(Endpoint endpoint) {
    return registries.build(it -> it.perTarget((url, target) -> target.connectsTo(endpoint)));
  }
}
