package io.rockpool.poolers;

import static io.rockpool.poolers.Fronts.assertServes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.ConnectionString;
import io.rockpool.PoolRegistry;
import io.rockpool.poolers.Customer.Kind;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Behind a transaction pooler a tenant costs neither a login nor a round trip. */
class CostBehindPoolersTest extends BehindPoolers {
  private static final Visit.Script TRANSACTION =
      visit -> {
        visit.connection.setAutoCommit(false);
        visit.run(Visit.write(1));
        visit.connection.commit();
      };

  private final PoolRegistry sharing = registries.build(it -> it.shareAcrossRoles(true));

  @ParameterizedTest
  @MethodSource(TRANSACTION_POOLERS)
  void targetsShareConnections(Front front) throws Exception {
    Tenant login = fronts.login(front);
    try (Relay relay = Relay.to(login.port())) {
      ConnectionString url = Fronts.url(login.via(relay));
      for (Kind kind : Customer.kinds()) {
        // The first targets may take a few logins to find the pooler.
        assertServes(sharing, url, kind.customers(3), Visit.LOOK);
        int logins = relay.accepted();

        assertServes(sharing, url, kind.customers(Shop.CUSTOMERS), Visit.LOOK);

        assertThat(relay.accepted()).as("logins for more %s tenants", kind).isEqualTo(logins);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "PGBOUNCER_TRANSACTION, SCHEMA",
    "PGBOUNCER_TRANSACTION, ROW",
    "PGBOUNCER_TRANSACTION, ROLE",
    "MOCK_TRACKING_PGBOUNCER, SCHEMA"
  })
  void aRequestTakesOnlyTheRoundTripsOfItsOwnStatements(Front front, Kind kind) throws Exception {
    Tenant login = fronts.login(front);
    List<Customer> customers = kind.customers(Shop.CUSTOMERS);
    try (Relay relay = Relay.to(login.port())) {
      ConnectionString url = Fronts.url(login.via(relay));
      for (Visit.Script script : List.of(Visit.LOOK, TRANSACTION)) {
        assertServes(sharing, url, customers, script);
        long before = relay.roundTrips();

        assertServes(sharing, url, customers, script);

        int own = customers.size() * (script.equals(TRANSACTION) ? 2 : 1);
        // One more is allowed for the whole round, which a pause may make check a connection.
        assertThat(relay.roundTrips() - before).isLessThanOrEqualTo(own + 1);
      }
    }
  }
}
