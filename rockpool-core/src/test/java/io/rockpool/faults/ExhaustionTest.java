package io.rockpool.faults;

import static io.rockpool.Support.eventually;
import static io.rockpool.Support.inThread;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.virtualThreads;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.Registries;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.SessionSampler;
import io.rockpool.testkit.Tenant;
import java.sql.Connection;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ExhaustionTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();

  private final Tenant tenant = server.newTenant();

  @Test
  void tenThousandVirtualThreadsOverTenConnectionsAllFinish() throws Exception {
    ThreadFactory threads = virtualThreads();
    PoolRegistry pools = registries.build(it -> it.poolSize(10).acquireTimeout(ofSeconds(100)));
    String url = tenant.url();
    List<FutureTask<Integer>> requests = new ArrayList<>();

    try (SessionSampler sessions = server.sample(ofMillis(20), tenant)) {
      // With every connection out, all of them queue before the first is served.
      try (Database all = pools.connect(url)) {
        List<Connection> held = new ArrayList<>();
        while (held.size() < 10) {
          held.add(all.getConnection());
        }
        for (int i = 0; i < 10_000; i++) {
          requests.add(new FutureTask<>(() -> request(pools, url)));
          threads.newThread(requests.get(i)).start();
        }
        eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(10_000));
        for (Connection connection : held) {
          connection.close();
        }
      }
      Set<Integer> backends = new HashSet<>();
      for (Future<Integer> request : requests) {
        backends.add(request.get());
      }

      assertThat(backends).hasSize(10);
      assertThat(sessions.peak()).isEqualTo(10);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"poolSize", "maxConnectionsPerServer", "maxConnections"})
  void aNestedBorrowThatExhaustsALimitSaysSo(String limit) throws Exception {
    try (Relay otherServer = Relay.to(server)) {
      PoolRegistry pools = registries.build(it -> it.maxConnections(1));
      String inner =
          switch (limit) {
            case "poolSize" -> tenant.url();
            case "maxConnectionsPerServer" -> server.newTenant().url();
            default -> tenant.via(otherServer).url();
          };

      try (Connection unused = pools.dataSource(tenant.url()).getConnection()) {
        assertThat(timeOut(pools, inner)).hasMessageContainingAll("nested borrow", limit + "=1");
      }
    }
  }

  @Test
  void aConnectionHeldElsewhereIsNotBlamedOnNesting() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1));
    DataSource full = pools.dataSource(tenant.url());

    try (Connection unused = inThread(full::getConnection).get();
        Connection unusedToo = pools.dataSource(server.newTenant().url()).getConnection()) {
      assertThat(timeOut(pools, tenant.url()))
          .hasMessageContaining("poolSize=1")
          .hasMessageNotContaining("nested");
    }
  }

  /** Borrows on this thread, and has the deadline pass as soon as it waits. */
  private Throwable timeOut(PoolRegistry pools, String url) {
    Future<?> unused =
        inThread(
            () -> {
              eventually(() -> assertThat(pools.stats().waiters()).isEqualTo(1));
              registries.skip(ofSeconds(10));
              return null;
            });
    Throwable error = fails("HYT00", () -> request(pools, url));
    assertThat(error).isInstanceOf(SQLTransientConnectionException.class);
    return error;
  }
}
