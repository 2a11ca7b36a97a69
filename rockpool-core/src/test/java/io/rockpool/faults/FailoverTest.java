package io.rockpool.faults;

import static io.rockpool.Support.inThreads;
import static io.rockpool.Support.request;
import static io.rockpool.faults.Faults.fails;
import static io.rockpool.faults.Faults.hosts;
import static io.rockpool.faults.Faults.usage;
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
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class FailoverTest {
  private static final PostgresServer server = PostgresServer.shared();

  @RegisterExtension final Registries registries = new Registries();
  @AutoClose private final Relay first = Relay.to(server);
  @AutoClose private final Relay second = Relay.to(server);

  private final Tenant tenant = server.newTenant();
  private final String url = hosts(tenant, first.address(), second.address());

  @ParameterizedTest
  @ValueSource(strings = {"refuse", "stall", "drip"})
  void everyCallerFailsOverWithinTheDeadlineAndCountsAgainstTheServerReached(String fault)
      throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(1).acquireTimeout(ofSeconds(4)));
    switch (fault) {
      case "refuse" -> first.refuse();
      case "stall" -> first.stall();
      default -> first.drip(ofMillis(20));
    }

    inThreads(20, i -> request(pools, url));

    assertThat(usage(pools, first.address())).isZero();
    assertThat(usage(pools, second.address())).isEqualTo(1);
    assertThat(second.open()).isEqualTo(1);
  }

  @Test
  void theBudgetOfTheServerReachedHoldsAcrossSingleAndMultiHostStrings() throws Exception {
    PoolRegistry pools = registries.build(it -> it.maxConnectionsPerServer(second.address(), 2));
    first.refuse();
    List<String> urls = List.of(url, tenant.via(second).url());

    try (SessionSampler sessions = server.sample(ofMillis(2), tenant)) {
      inThreads(
          8,
          i -> {
            try (Database db = pools.connect(urls.get(i % 2))) {
              db.query("select pg_sleep(0.02)");
            }
          });
      assertThat(sessions.peak()).isBetween(1, 2);
    }
  }

  @Test
  void aHostThatFailedGoesLastAndIsTriedFirstAgainLater() throws Exception {
    PoolRegistry pools = registries.build();
    first.refuse();
    request(pools, url);
    first.pass();

    registries.skip(ofSeconds(3));
    request(pools, url + "?application_name=soon");
    assertThat(first.accepted()).isZero();

    registries.skip(ofSeconds(10));
    request(pools, url + "?application_name=later");
    assertThat(first.open()).isEqualTo(1);
  }

  @Test
  void whenEveryHostFailsTheErrorNamesEach() {
    PoolRegistry pools = registries.build();
    first.refuse();
    second.refuse();

    Throwable error = fails("08001", () -> pools.connect(url));

    assertThat(error).hasMessageContaining(second.address());
    assertThat(error.getSuppressed()[0]).hasMessageContaining(first.address());
  }

  @Test
  void aWrongPasswordIsNotSentToTheNextHost() {
    PoolRegistry pools = registries.build();
    String wrong = hosts(tenant.withPassword("wrong"), first.address(), second.address());

    fails("28P01", () -> pools.connect(wrong));

    assertThat(second.accepted()).isZero();
  }

  @Test
  void loadBalanceHostsSpreadsConnectionsAndCountsEachWhereItWent() throws Exception {
    PoolRegistry pools = registries.build(it -> it.poolSize(24));

    try (Database db = pools.connect(url + "?loadBalanceHosts=true")) {
      List<Connection> held = new ArrayList<>();
      while (held.size() < 24) {
        held.add(db.getConnection());
      }

      assertThat(usage(pools, first.address())).isPositive().isEqualTo(first.open());
      assertThat(usage(pools, second.address())).isPositive().isEqualTo(second.open());
    }
  }
}
