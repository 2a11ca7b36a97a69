package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.pid;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.failure;
import static io.rockpool.faults.Faults.hosts;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.Drain;
import io.rockpool.Names;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.RegistryStats;
import io.rockpool.Seams;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One tenant's trouble stays its own. The deadline is so long that only a free slot can help. */
@Timeout(60)
class NeighboursTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  private final Tenant healthy = server.newTenant();

  @Test
  void tenantsBlockedOnALockLeaveANewcomerItsConnection() throws Exception {
    PoolRegistry pools =
        registries.build(
            it -> it.maxConnectionsPerServer(20).poolSize(5).acquireTimeout(ofSeconds(50)));
    List<Future<?>> callers = new ArrayList<>();
    try (Connection admin = server.admin();
        Statement lock = admin.createStatement()) {
      lock.execute("select pg_advisory_lock(4711)");
      for (Tenant stuck : server.newTenants(4)) {
        for (int i = 0; i < 5; i++) {
          callers.add(
              inThread(
                  () -> {
                    try (Database db = pools.connect(stuck.url())) {
                      return db.query("select pg_advisory_xact_lock_shared(4711)::text");
                    }
                  }));
        }
      }
      eventually(() -> assertThat(pools.stats().usage().borrowed()).isGreaterThan(15));
      eventually(() -> assertThat(pools.stats().usage().opening()).isZero());

      assertThat(inThread(() -> request(pools, healthy.url())).get(20, SECONDS)).isPositive();
    }
    for (Future<?> caller : callers) {
      caller.get();
    }
  }

  @Test
  void aTimeoutAtTheReserveSaysSo() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxConnectionsPerServer(12).poolSize(7));
    try (Database one = pools.connect(server.newTenant().url());
        Database other = pools.connect(healthy.url())) {
      List<Connection> held = new ArrayList<>();
      while (held.size() < 11) {
        held.add((held.size() < 7 ? one : other).getConnection());
      }
      Future<Integer> waiter = inThread(() -> pid(other));
      eventually(() -> assertThat(pools.stats().waiters()).isOne());
      registries.skip(ofSeconds(10));

      assertThat(fails("HYT00", waiter))
          .hasMessageContaining("the rest of maxConnectionsPerServer=12 is kept");
    }
  }

  @Test
  void aThousandSilentHostsBlockNeitherAKnownServerNorANewOne() throws Exception {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(ofSeconds(50)));
    request(pools, healthy.url());
    List<ServerSocket> silent = new ArrayList<>();
    try (Relay unseen = Relay.to(server)) {
      for (int i = 0; i < 1000; i++) {
        ServerSocket listener = new ServerSocket(0, 50, InetAddress.getAllByName(Tenant.HOST)[0]);
        silent.add(listener);
        var unused =
            inThread(() -> request(pools, healthy.withPort(listener.getLocalPort()).url()));
      }
      eventually(() -> assertThat(pools.stats().perServer()).hasSize(1001));

      for (Tenant tenant : List.of(server.newTenant(), healthy.via(unseen))) {
        assertThat(inThread(() -> request(pools, tenant.url())).get(20, SECONDS)).isPositive();
      }
      assertThat(pools.stats().usage().opening()).isLessThanOrEqualTo(100);
      pools.close();
    } finally {
      for (ServerSocket listener : silent) {
        listener.close();
      }
    }
  }

  @Test
  void namesWhoseLookupHangsDoNotUseUpTheBudget() throws Exception {
    try (Names names = new Names()) {
      PoolRegistry pools =
          registries.build(
              it -> Seams.nameLookup(it, names).maxConnections(20).acquireTimeout(ofSeconds(50)));
      for (int i = 0; i < 30; i++) {
        String url = hosts(healthy, "hangs" + i + ".test:" + server.port());
        var unused = inThread(() -> request(pools, url));
      }
      eventually(() -> assertThat(pools.stats().perServer()).hasSize(30));

      String url = hosts(healthy, "new.test:" + server.port());
      assertThat(inThread(() -> request(pools, url)).get(20, SECONDS)).isPositive();
      pools.close();
    }
  }

  @Test
  void aStalledSocketFactoryHoldsUpItsOwnRouteOnly() throws Exception {
    PoolRegistry pools =
        registries.build(
            it ->
                it.trustedParameters("socketFactory", "socketFactoryArg")
                    .acquireTimeout(ofSeconds(2)));
    try (Relay stalled = Relay.to(server)) {
      stalled.stall();
      String url =
          healthy.url()
              + "?socketFactory="
              + Detour.class.getName()
              + "&socketFactoryArg="
              + stalled.port();
      Future<Integer> caller = inThread(() -> request(pools, url));
      eventually(() -> assertThat(stalled.accepted()).isPositive());

      request(pools, healthy.url());
      fails("08001", caller);

      assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::reachable);
      assertThat(request(pools, server.newTenant().url())).isPositive();
    }
  }

  /** Dials the loopback port in its argument, whatever it is asked for. */
  public static final class Detour extends SocketFactory {
    private final int port;

    public Detour(String port) {
      this.port = Integer.parseInt(port);
    }

    @Override
    public Socket createSocket() throws IOException {
      return new Socket(InetAddress.getAllByName(Tenant.HOST)[0], port);
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
      return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
      return createSocket();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress from, int fromPort)
        throws IOException {
      return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress from, int fromPort)
        throws IOException {
      return createSocket();
    }
  }

  @Test
  void anOversizedStartupPacketFailsItsOwnStringOnly() throws Exception {
    PoolRegistry pools = registries.build();
    failure(() -> pools.connect(healthy.url() + "?options=-c%20app.big%3D" + "x".repeat(11_000)));

    assertThat(pools.stats().perServer()).allMatch(RegistryStats.Server::reachable);
    assertThat(request(pools, healthy.url())).isPositive();
  }

  @Test
  void oneLateValidationCostsOneConnection() throws Exception {
    PoolRegistry pools = registries.build(it -> it.acquireTimeout(ofSeconds(2)));
    try (Relay relay = Relay.to(server);
        Database db = pools.connect(healthy.via(relay).url())) {
      List<Connection> held = new ArrayList<>(List.of(db.getConnection()));
      relay.freeze();
      held.addAll(List.of(db.getConnection(), db.getConnection()));
      for (Connection connection : held) {
        connection.close();
      }
      registries.skip(ofSeconds(1));
      held.clear();

      for (int i = 0; i < 2; i++) {
        held.add(db.getConnection());
      }

      assertThat(pools.stats().totals().logins()).isEqualTo(3);
      db.getConnection();
      assertThat(pools.stats().totals().discards()).isOne();
    }
  }

  @Test
  void aDrainTellsPoolerProjectsApartButNotOrdinaryDottedNames() throws Exception {
    PoolRegistry pools = registries.build();
    String one = role("postgres.a" + healthy.user());
    String two = role("postgres.b" + healthy.user());
    String john = role("john." + healthy.user());
    int backend = request(pools, two);
    request(pools, one);

    try (Drain unused = pools.drain(one, ofSeconds(20))) {
      fails("57P03", () -> request(pools, one));
      assertThat(request(pools, two)).isEqualTo(backend);
    }
    try (Drain unused = pools.drain(healthy.url(), ofSeconds(20))) {
      fails("57P03", () -> request(pools, john));
    }
  }

  private String role(String name) {
    server.execute("create role \"%s\" login password 'secret'".formatted(name));
    return new Tenant(name, "secret", healthy.database(), healthy.port()).url();
  }

  @Test
  void aStringWithTwoHostsUsesTheSecondWhileTheFirstIsFull() throws Exception {
    try (Relay second = Relay.to(server)) {
      PoolRegistry pools =
          registries.build(it -> it.maxConnectionsPerServer(1).acquireTimeout(ofSeconds(50)));
      try (Connection unused = pools.dataSource(server.newTenant().url()).getConnection()) {
        String url = hosts(healthy, server.address(), second.address());

        assertThat(inThread(() -> request(pools, url)).get(20, SECONDS)).isPositive();
        assertThat(second.open()).isOne();
      }
    }
  }

  @Test
  void closingAHandleEndsItsOwnWaitAndNoOther() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1).acquireTimeout(ofSeconds(50)));
    Connection held = pools.dataSource(healthy.url()).getConnection();
    Future<Integer> other = inThread(() -> request(pools, healthy.url()));
    eventually(() -> assertThat(pools.stats().waiters()).isOne());
    Database db = pools.connect(healthy.url());
    Future<Integer> own = inThread(() -> pid(db));
    eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(2));

    db.close();

    fails("08003", own);
    held.close();
    assertThat(other.get()).isPositive();
  }
}
