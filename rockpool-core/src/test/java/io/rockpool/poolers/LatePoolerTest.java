package io.rockpool.poolers;

import static io.rockpool.poolers.Fronts.assertServes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.poolers.Customer.Kind;
import io.rockpool.testkit.SecondClient;
import io.rockpool.testkit.mock.Imitation;
import io.rockpool.testkit.mock.MockPooler;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A pooler that passes for a direct connection at first is treated as one once it shows itself. */
class LatePoolerTest extends BehindPoolers {
  @AutoClose final MockPooler pooler = new MockPooler(Shop.server.port(), Imitation.DISGUISED);

  private final ConnectionString url = Fronts.url(pooler.front(Shop.login));

  LatePoolerTest() throws IOException, SQLException {}

  @ParameterizedTest
  @EnumSource(names = {"SCHEMA", "ROW"})
  void afterAChangeOfBackendNoAnswerIsWrongAndSoonNoneFails(Kind kind) throws Exception {
    List<Customer> customers = kind.customers(3);
    assertServes(pools, url, customers, Visit.LOOK);

    pooler.startPooling();

    assertThat(failures(customers, Visit.LOOK)).hasSizeLessThanOrEqualTo(2);
    assertServes(pools, url, customers, Shape.AUTO_COMMIT);
    assertServes(pools, url, customers, Shape.SEVERAL_TRANSACTIONS);
  }

  /** With one target nothing is switched, so the driver's named statement is the only sign. */
  @Test
  void afterAStatementNameFromAnotherBackendSoonNoRequestFails() throws Exception {
    List<Customer> nobody = List.of(Customer.NOBODY);
    Visit.Script transaction =
        visit -> {
          visit.connection.setAutoCommit(false);
          visit.look();
          visit.look();
          visit.connection.commit();
        };
    assertServes(pools, url, nobody, Shape.AUTO_COMMIT);

    pooler.startPooling();

    assertThat(failures(nobody, transaction)).hasSizeLessThanOrEqualTo(1);
    assertThat(failures(nobody, transaction)).isEmpty();
  }

  @Test
  void aStringThatSaysPgbouncerIsBelievedFromTheStart() throws Exception {
    ConnectionString told =
        ConnectionString.parse(
            pooler.front(Shop.login).url() + "?pgbouncer=true&" + Fronts.PATIENCE);

    assertNeverTakenForDirect(pools, pooler, told);
  }

  /** Any session that had a tenant of its own would now show it to other clients. */
  static void assertNeverTakenForDirect(PoolRegistry pools, MockPooler pooler, ConnectionString url)
      throws SQLException {
    assertServes(pools, url, Customer.inTurn(), Shape.AUTO_COMMIT);

    pooler.startPooling();

    assertServes(pools, url, Customer.inTurn(), Shape.AUTO_COMMIT);
    int backends = MockPooler.BACKENDS + pools.stats().connections();
    try (SecondClient second = new SecondClient(pooler.front(Shop.login), backends, "app.tenant")) {
      assertThat(second.leftovers()).isEmpty();
    }
  }

  /** Makes twelve requests, each of which must be right if it succeeds. */
  private List<SQLException> failures(List<Customer> customers, Visit.Script script) {
    List<SQLException> failures = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      try {
        assertServes(pools, url, List.of(customers.get(i % customers.size())), script);
      } catch (SQLException e) {
        failures.add(e);
      }
    }
    return failures;
  }
}
