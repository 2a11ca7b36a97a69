package io.rockpool.tenant;

import static io.rockpool.tenant.TenantsTest.PATIENCE;
import static io.rockpool.tenant.TenantsTest.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rockpool.PoolRegistry;
import io.rockpool.RegistryStats;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Relay;
import io.rockpool.testkit.Tenant;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A primary, and a real standby made from a copy of it. */
class ReplicaTest extends Fixture {
  static final String WHERE =
      "select case when pg_is_in_recovery() then 'replica' else 'primary' end";
  static final String WRITE = "insert into item values (1) returning id";

  static PostgresServer primary;
  static PostgresServer standby;
  static List<Tenant> logins;

  @BeforeAll
  static void start(@TempDir Path backup) throws IOException {
    primary = PostgresServer.builder().start();
    standby = PostgresServer.builder().start();
    logins = primary.newTenants(2);
    primary.execute("create table item (id int); grant all on item to public");
    DataDirectory.backUp(primary, backup);
    DataDirectory.restore(standby, backup, DataDirectory.Start.AS_STANDBY);
  }

  @AfterAll
  static void stop() {
    primary.close();
    standby.close();
  }

  @Test
  void onlyReadOnlyWorkOfThatTenantGoesToTheReplica() throws SQLException {
    Tenants tenants = tenants(directory(login -> login.withPort(standby.port())));
    tenants.run(
        "0",
        () -> {
          assertThat(tenants.hasReplica()).isTrue();
          assertThat(tenants.readOnly(() -> value(tenants, WHERE))).isEqualTo("replica");
          assertThat(tenants.readOnly(() -> where(tenants, "0"))).isEqualTo("replica");
          assertThat(tenants.readOnly(() -> where(tenants, "1"))).isEqualTo("primary");
          assertThat(value(tenants, WHERE)).isEqualTo("primary");
          assertThat(value(tenants, WRITE)).isEqualTo("1");
        });
  }

  @Test
  void keyComesFromThePrimaryAndHoldsOnTheReplica() throws SQLException {
    Tenants tenants = tenants(directory(login -> login.withPort(standby.port())));
    Tenants plain = tenants(directory(login -> null));
    TenantKey key = tenants.call("0", () -> tenants.readOnly(tenants::key));
    assertThat(key).isEqualTo(plain.call("0", plain::key));

    tenants.addListener(
        new TenantListener() {
          @Override
          public boolean prefersReplica() {
            return true;
          }
        });
    try (Connection connection = tenants.connect(key)) {
      assertThat(standby.sessions(logins.get(0))).isOne();
      assertThat(connection.getAutoCommit()).isTrue();
    }
    assertFails("57P03", () -> tenants.connect(new TenantKey("0", "another")));
  }

  @Test
  void stringThatAlsoReachesAStandbyKeepsItsKey() throws SQLException {
    try (Relay balancer = Relay.to(primary)) {
      Tenants tenants = tenants(id -> logins.get(0).via(balancer).url());
      TenantKey key = tenants.call("t", tenants::key);
      try (Connection first = tenants.connect(key)) {
        balancer.retarget(standby.port());
        tenants.connect(key).close();
        assertThat(where(tenants, "t")).isEqualTo("replica");
        assertThat(first.isClosed()).isFalse();
      }
    }
  }

  @Test
  void readOnlyWorkCannotWriteOnThePrimaryEither() throws SQLException {
    Tenants tenants = tenants(directory(login -> null));
    assertThat(reads(tenants, "0")).isEqualTo("primary");
    assertFails(
        "25006", () -> tenants.call("0", () -> tenants.readOnly(() -> value(tenants, WRITE))));
    assertThat(tenants.call("0", () -> value(tenants, WRITE))).isEqualTo("1");
  }

  @Test
  void silentReplicaCostsOneWaitForAllItsTenantsAndIsUsedAgainLater() throws SQLException {
    try (Relay relay = Relay.to(standby);
        PoolRegistry impatient =
            PoolRegistry.builder().acquireTimeout(Duration.ofMillis(500)).build()) {
      Tenants tenants =
          tenants(
              directory(login -> login.via(relay)),
              (url, id) ->
                  (url.hosts().get(0).port() == relay.port() ? impatient : pools).dataSource(url));
      relay.stall();
      assertThat(reads(tenants, "0")).isEqualTo("primary");
      RegistryStats.Totals afterFirst = impatient.stats().totals();
      for (int i = 0; i < 10; i++) {
        assertThat(reads(tenants, String.valueOf(i % 2))).isEqualTo("primary");
      }
      assertThat(impatient.stats().totals()).isEqualTo(afterFirst);
      assertThat(logged).singleElement().asString().doesNotContain(logins.get(0).password());

      relay.pass();
      await()
          .atMost(PATIENCE)
          .pollInSameThread()
          .untilAsserted(
              () -> {
                pass(Backoff.PAUSE);
                assertThat(reads(tenants, "1")).isEqualTo("replica");
              });
    }
  }

  @Test
  void oneTenantsWrongReplicaPasswordIsItsOwn() throws SQLException {
    Tenants tenants =
        tenants(
            directory(
                login ->
                    (login.equals(logins.get(0)) ? login.withPassword("wrong") : login)
                        .withPort(standby.port())));
    for (int i = 0; i < 3; i++) {
      assertThat(reads(tenants, "0")).isEqualTo("primary");
      assertThat(reads(tenants, "1")).isEqualTo("replica");
    }
    assertThat(pools.stats().totals().failedLogins()).isOne();
  }

  @Test
  void offboardingDrainsTheReplicaToo() throws SQLException {
    Tenants tenants = tenants(directory(login -> login.withPort(standby.port())));
    assertThat(reads(tenants, "1")).isEqualTo("replica");
    tenants.offboard(
        "1",
        PATIENCE,
        () -> {
          assertThat(standby.sessions(logins.get(1))).isZero();
          assertFails("57P03", () -> reads(tenants, "1"));
        });
  }

  static String reads(Tenants tenants, String id) throws SQLException {
    return tenants.call(id, () -> tenants.readOnly(() -> value(tenants, WHERE)));
  }

  static String where(Tenants tenants, String id) throws SQLException {
    return tenants.call(id, () -> value(tenants, WHERE));
  }

  /** A tenant's id is the index of its login. */
  static TenantDirectory directory(UnaryOperator<Tenant> replicaOf) {
    return new TenantDirectory() {
      @Override
      public String url(String id) {
        return logins.get(Integer.parseInt(id)).url();
      }

      @Override
      public String replicaUrl(String id) {
        Tenant replica = replicaOf.apply(logins.get(Integer.parseInt(id)));
        return replica == null ? null : replica.url();
      }
    };
  }
}
