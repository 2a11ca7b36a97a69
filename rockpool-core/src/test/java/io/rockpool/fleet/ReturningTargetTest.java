package io.rockpool.fleet;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.request;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReturningTargetTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();

  @Test
  void anEvictedPoolsClosingConnectionStillCountsAgainstPoolSize() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxPools(2).poolSize(1));
    List<Tenant> tenants = server.newTenants(3);
    try (Relay relay = Relay.to(server)) {
      String returning = tenants.get(0).via(relay).url();
      request(pools, returning);
      request(pools, tenants.get(1).url());
      relay.freeze(); // so that closing takes all the time that it may
      Future<Integer> evicting = inThread(() -> request(pools, tenants.get(2).url()));
      eventually(() -> assertThat(pools.stats().totals().poolEvictions()).isOne());

      request(pools, returning);

      assertThat(pools.stats().perServer())
          .filteredOn(each -> each.address().equals(relay.address()))
          .singleElement()
          .satisfies(each -> assertThat(each.usage().total()).isOne());
      evicting.get(30, SECONDS);
    }
  }
}
