package io.rockpool.fleet;

import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What the soak runs against: one server, reached directly and through a relay, and its tenants.
 */
final class Estate implements AutoCloseable {
  private static final int DATABASES = 4;

  enum Route {
    DIRECT,
    RELAYED,
    /** A multi-host string: the relay, then the server. */
    FAILOVER
  }

  record Target(Tenant tenant, Route route, String url) {}

  final PostgresServer server = PostgresServer.builder().start();
  final Relay relay = Relay.to(server);

  /** The busiest first. */
  final List<Target> targets;

  /** Its tenants go direct, so that no frozen link keeps a session in it. */
  final String droppable;

  /** The targets that the server itself limits, to less than the registry would take. */
  final Target limitedRole;

  final String limitedDatabase;

  Estate(int size) {
    server.execute("template1", Ledger.TABLE);
    List<Tenant> tenants = server.newTenants(size, DATABASES);
    droppable = tenants.get(DATABASES - 1).database();
    targets = IntStream.range(0, size).mapToObj(i -> target(tenants.get(i), i)).toList();
    limitedRole = targets.get(1);
    limitedDatabase = tenants.get(2).database();
    server.execute(
        "alter role %s connection limit 2; alter database %s connection limit 3"
            .formatted(limitedRole.tenant.user(), limitedDatabase));
  }

  private Target target(Tenant tenant, int rank) {
    if (tenant.database().equals(droppable) || rank % 5 < 2) {
      return new Target(tenant, Route.DIRECT, rank % 2 == 0 ? tenant.url() : tenant.jdbcUrl());
    }
    return rank % 5 < 4
        ? new Target(tenant, Route.RELAYED, tenant.via(relay).url())
        : new Target(
            tenant, Route.FAILOVER, tenant.url().replace("@", "@" + relay.address() + ","));
  }

  List<String> databases() {
    return targets.stream().map(target -> target.tenant.database()).distinct().toList();
  }

  @Override
  public void close() {
    relay.close();
    server.close();
  }
}
